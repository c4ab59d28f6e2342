# The layer itself is the driver. Every other source here is a workload, compiled once for each distinct barrier.
tricolor_add_layer(ARCHIVES ${command_archives} USES runtime-api SOURCES driver.c)

# Adds the workloads to `archive` for the barriers that follow, and their settings as `archive`-workload.
function(tricolor_add_shipped_workloads archive optimisation)
    get_target_property(library ${archive} tricolor_library)
    tricolor_add_kit_settings(${archive}-workload workloads $<$<NOT:$<CONFIG:Debug>>:${optimisation}>)
    target_link_libraries(${archive}-workload INTERFACE ${library}-settings)
    tricolor_compile_for_barriers(${archive} workloads BARRIERS ${ARGN} SOURCES ${shipped_workload_sources}
        USES ${archive}-workload)
endfunction()

tricolor_add_shipped_workloads(tricolor-commands -O3 ${shipped_barriers} generic)
tricolor_add_shipped_workloads(tricolor-checked-commands -O1 generic)

add_subdirectory(demos)
add_subdirectory(scheme)
