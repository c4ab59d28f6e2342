# The stress tool's checker, which is part of tricolor-checked. It is not instrumented, except for the calls that test
# mutators make on the heap (api.c) and the scenarios.
set(archive tricolor-checked-commands)
set(wrapped_functions tri_fatal)
if(has_simulator)
    set(excluded "no_sim\\.c")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sim/system.c)
    file(STRINGS sim/system.c simulated_functions REGEX "^DEFINE_WRAPPER\\(")
    list(TRANSFORM simulated_functions REPLACE "^DEFINE_WRAPPER\\([^,]+, ([a-z_]+).*" "\\1")
    list(APPEND wrapped_functions ${simulated_functions})
else()
    set(excluded "sim/[^/]+")
endif()

tricolor_add_layer(ARCHIVES ${archive} USES runtime toolkit-api debug LIBRARIES PkgConfig::tricolor_jansson
    EXCLUDE "/stress/(api\\.c|scenarios/[^/]+|${excluded})$")
list(TRANSFORM wrapped_functions PREPEND LINKER:--wrap=)
target_link_options(${archive} INTERFACE ${wrapped_functions})
target_link_libraries(${archive} PRIVATE atomic) # for 16-byte atomics on real threads

tricolor_compile_for_barriers(${archive} api BARRIERS ${shipped_barriers} generic SOURCES api.c
    USES libtricolor-checked-watched)

tricolor_add_kit_settings(tricolor-scenario stress)
file(GLOB scenario_sources CONFIGURE_DEPENDS scenarios/*.c)
tricolor_compile_into(${archive} scenarios SOURCES ${scenario_sources}
    USES libtricolor-checked-watched tricolor-scenario)
