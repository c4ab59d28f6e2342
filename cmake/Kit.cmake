# How a project gets a `tricolor` with its own collectors, workloads and scenarios in it. See docs/prototyping.md.
#
# Tricolor's commands and its own parts are in archives. A program links those archives, the project's parts, and
# generated tables that list both. Tricolor's own program is built in the same way, with no added parts.

include(${CMAKE_CURRENT_LIST_DIR}/Parts.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Registry.cmake)

# tricolor_add_collector(NAME SOURCES file... [BARRIER header] [LIBRARIES library...])
function(tricolor_add_collector name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" BARRIER "SOURCES;LIBRARIES")
    tricolor_record_sources(collector)
    tricolor_record_name(collector "${name}")
    if(arg_BARRIER)
        tricolor_record_files(headers ${arg_BARRIER})
    endif()
endfunction()

# tricolor_add_workload(NAME SOURCES file... [LIBRARIES library...])
function(tricolor_add_workload name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    tricolor_record_sources(workload)
    tricolor_record_name(workload "${name}")
endfunction()

# tricolor_add_scenarios(SOURCES file... [LIBRARIES library...])
function(tricolor_add_scenarios)
    cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "SOURCES;LIBRARIES")
    tricolor_record_sources(scenario)
endfunction()

# ---- The calls above only record their arguments, in properties of the project's directory ----

function(tricolor_record_values list)
    set_property(DIRECTORY ${PROJECT_SOURCE_DIR} APPEND PROPERTY tricolor_${list} ${ARGN})
endfunction()

function(tricolor_record_files list)
    foreach(file IN LISTS ARGN)
        cmake_path(ABSOLUTE_PATH file NORMALIZE)
        tricolor_record_values(${list} ${file})
    endforeach()
endfunction()

# Reads the caller's arg_ variables. The first call defers adding the programs until the project's directory has been
# processed.
function(tricolor_record_sources kind)
    if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
        message(FATAL_ERROR "A ${kind} takes SOURCES, and may take LIBRARIES or, if it is a collector, a BARRIER. "
            "Each needs a value. Not understood: ${arg_UNPARSED_ARGUMENTS} ${arg_KEYWORDS_MISSING_VALUES}")
    endif()
    get_property(is_deferred DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTY tricolor_is_deferred)
    if(NOT is_deferred)
        tricolor_record_values(is_deferred ON)
        cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL tricolor_add_project_programs)
    endif()
    tricolor_record_files(${kind}_sources ${arg_SOURCES})
    tricolor_record_values(libraries ${arg_LIBRARIES})
endfunction()

function(tricolor_record_name kind name)
    if(NOT name MATCHES "^[a-z][a-z0-9_-]*$")
        message(FATAL_ERROR "'${name}' cannot name a ${kind}: start with a lower-case letter, and continue with "
            "lower-case letters, digits, '-' and '_'")
    endif()
    string(MAKE_C_IDENTIFIER ${name} id)
    tricolor_find_shipped()
    get_property(recorded DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTY tricolor_${kind}s)
    if(id IN_LIST recorded OR id IN_LIST shipped_${kind}s)
        message(FATAL_ERROR "There is already a ${kind} called '${name}'")
    endif()
    tricolor_record_values(${kind}s ${id})
endfunction()

# ---- The programs ----

function(tricolor_add_project_programs)
    tricolor_add_programs(${PROJECT_NAME}-tricolor)

    # A project that this program's `new` writes looks for the package beside the program.
    get_property(package GLOBAL PROPERTY tricolor_package)
    foreach(file IN ITEMS TricolorConfig.cmake TricolorConfigVersion.cmake)
        file(CONFIGURE OUTPUT ${file} @ONLY CONTENT "include([==[@package@/@file@]==])\n")
    endforeach()
endfunction()

# The archives are linked whole, for two reasons. Scenarios are found through a section and not by symbol. And a global
# symbol in a copy of a shipped collector must cause a duplicate-symbol error, instead of replacing the original.
function(tricolor_add_program target file archives)
    add_executable(${target} ${ARGN})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    target_link_libraries(${target} PRIVATE -Wl,--whole-archive ${archives} -Wl,--no-whole-archive Tricolor::kit)
    target_link_options(${target} PRIVATE LINKER:--build-id=sha1) # Results identify their build by this hash.
endfunction()

function(tricolor_compile_into target label)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;USES")
    if(arg_SOURCES)
        add_library(${target}-${label} OBJECT ${arg_SOURCES})
        target_link_libraries(${target}-${label} PRIVATE ${arg_USES})
        target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}-${label}>)
    endif()
endfunction()

function(tricolor_write_workloads path workloads barriers)
    set(symbols "")
    foreach(workload IN LISTS workloads)
        list(TRANSFORM barriers PREPEND workload_${workload}_ OUTPUT_VARIABLE builds)
        list(APPEND symbols ${builds})
    endforeach()
    tricolor_write_registry(${path} TABLE workloads TYPE workload HEADER ${kit}/workloads/driver.h
        SYMBOLS ${symbols})
endfunction()

# The prefixes that the stress tool strips from source paths: Tricolor's source directory, its installed directory, and
# the project's directory.
function(tricolor_write_source_roots path)
    get_target_property(built Tricolor::kit tricolor_source_directory)
    cmake_path(SET prefix NORMALIZE ${kit}/../../)
    file(CONFIGURE OUTPUT ${path} @ONLY CONTENT [[
/* Written by cmake/Kit.cmake. */
const char *const source_roots[] = {"@built@/", "@kit@/", "@PROJECT_SOURCE_DIR@/", "@prefix@", 0};
]])
endfunction()

# Adds the targets `target` and `target`-checked, which make `tricolor` and `tricolor-checked`.
function(tricolor_add_programs target)
    foreach(list IN ITEMS collectors collector_sources headers workloads workload_sources scenario_sources libraries)
        get_property(project_${list} DIRECTORY PROPERTY tricolor_${list})
    endforeach()
    tricolor_find_shipped()
    tricolor_register_barriers(project_barriers ${project_headers})
    list(REMOVE_ITEM project_barriers ${shipped_barriers})
    set(collectors ${shipped_collectors} ${project_collectors})
    set(barriers ${shipped_barriers} ${project_barriers} generic)
    set(workloads ${shipped_workloads} ${project_workloads})
    set(uses Tricolor::kit ${project_libraries})

    set(tables ${PROJECT_BINARY_DIR}/tricolor-tables)
    tricolor_write_collectors(${tables}/collectors.c "${collectors}")
    tricolor_write_workloads(${tables}/workloads.c "${workloads}" "${barriers}")
    tricolor_add_program(${target} tricolor "Tricolor::commands;Tricolor::static"
        ${tables}/collectors.c ${tables}/workloads.c)
    tricolor_compile_into(${target} collectors SOURCES ${project_collector_sources} USES Tricolor::headers ${uses})
    tricolor_compile_for_barriers(${target} workloads BARRIERS ${project_barriers} SOURCES ${shipped_workload_sources}
        USES Tricolor::workload)
    tricolor_compile_for_barriers(${target} project BARRIERS ${barriers} SOURCES ${project_workload_sources}
        USES Tricolor::workload ${project_libraries})

    # Nothing is timed in the checked program, so its workloads are compiled once, for the generic barrier.
    set(checked ${target}-checked)
    list(TRANSFORM barriers PREPEND api_ OUTPUT_VARIABLE apis)
    tricolor_write_registry(${tables}/apis.c TABLE apis TYPE api HEADER ${kit}/stress/api.h SYMBOLS ${apis})
    tricolor_write_workloads(${tables}/checked_workloads.c "${workloads}" generic)
    tricolor_write_source_roots(${tables}/source_roots.c)
    tricolor_add_program(${checked} tricolor-checked "Tricolor::checked-commands;Tricolor::instrumented"
        ${tables}/collectors.c ${tables}/checked_workloads.c ${tables}/apis.c ${tables}/source_roots.c)
    tricolor_compile_into(${checked} collectors SOURCES ${project_collector_sources} USES Tricolor::watched ${uses})
    tricolor_compile_into(${checked} scenarios SOURCES ${project_scenario_sources}
        USES Tricolor::watched Tricolor::scenario ${project_libraries})
    tricolor_compile_for_barriers(${checked} api BARRIERS ${project_barriers} SOURCES ${kit}/stress/api.c
        USES Tricolor::watched Tricolor::kit)
    tricolor_compile_for_barriers(${checked} project BARRIERS generic SOURCES ${project_workload_sources}
        USES Tricolor::checked-workload ${project_libraries})

    target_link_libraries(${target} PRIVATE ${project_libraries})
    target_link_libraries(${checked} PRIVATE ${project_libraries})
endfunction()
