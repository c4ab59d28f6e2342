# Collectors, barriers and workloads: which ones Tricolor has, and how each workload is compiled for a barrier.
#
# The package installs the files that this looks for, laid out as they are in the source tree.

# Sets `kit` to the top of that tree, and lists in `shipped_collectors`, `shipped_barriers` and `shipped_workloads`.
function(tricolor_find_shipped)
    cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH kit)
    file(GLOB headers CONFIGURE_DEPENDS ${kit}/collectors/*/barrier.h)
    list(TRANSFORM headers REPLACE "^.*/([^/]+)/barrier\\.h$" "\\1" OUTPUT_VARIABLE collectors)
    tricolor_register_barriers(barriers ${headers})
    file(GLOB sources CONFIGURE_DEPENDS ${kit}/workloads/*.c)
    list(FILTER sources EXCLUDE REGEX "/driver\\.c$")
    list(TRANSFORM sources REPLACE "^.*/([^/]+)\\.c$" "\\1" OUTPUT_VARIABLE workloads)

    set(kit ${kit} PARENT_SCOPE)
    set(shipped_collectors ${collectors} PARENT_SCOPE)
    set(shipped_barriers ${barriers} PARENT_SCOPE)
    set(shipped_workloads ${workloads} PARENT_SCOPE)
    set(shipped_workload_sources ${sources} PARENT_SCOPE)
endfunction()

# Sets `code` to a header's text without its comments and white space.
function(tricolor_read_code code header)
    file(READ ${header} text)
    string(REGEX REPLACE "/\\*([^*]|\\*+[^*/])*\\*+/|//[^\n]*|[ \t\r\n\\]" "" text "${text}")
    set(${code} "${text}" PARENT_SCOPE)
endfunction()

# Sets `names` to the distinct barriers of the headers that follow, and records a header for each.
function(tricolor_register_barriers names)
    set(found "")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
    foreach(header IN LISTS ARGN)
        tricolor_read_code(code ${header})
        if(NOT code MATCHES "#defineTRI_BARRIER_NAME\"([^\"]+)\"" OR CMAKE_MATCH_1 STREQUAL "generic")
            message(FATAL_ERROR "${header} must define TRI_BARRIER_NAME as a string, other than \"generic\"")
        endif()
        set(name ${CMAKE_MATCH_1})
        string(MAKE_C_IDENTIFIER ${name} barrier)
        get_property(first GLOBAL PROPERTY tricolor_header_of_${barrier})
        if(first)
            # Otherwise a collector that began as a copy would be timed under the barrier that it was copied from.
            tricolor_read_code(first_code ${first})
            if(NOT code STREQUAL first_code)
                message(FATAL_ERROR "${header} and ${first} differ, but both call their barrier \"${name}\". "
                    "Give yours a TRI_BARRIER_NAME of its own.")
            endif()
        else()
            set_property(GLOBAL PROPERTY tricolor_header_of_${barrier} ${header})
        endif()
        list(APPEND found ${barrier})
    endforeach()
    list(REMOVE_DUPLICATES found)
    set(${names} "${found}" PARENT_SCOPE)
endfunction()

# Compiles SOURCES into `target` once for each of BARRIERS, with the settings of USES. Either list may be empty.
function(tricolor_compile_for_barriers target label)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "BARRIERS;SOURCES;USES")
    if(NOT arg_SOURCES)
        return()
    endif()
    foreach(barrier IN LISTS arg_BARRIERS)
        set(objects ${target}-${label}-${barrier})
        get_property(header GLOBAL PROPERTY tricolor_header_of_${barrier})
        add_library(${objects} OBJECT ${arg_SOURCES})
        target_compile_definitions(${objects} PRIVATE BARRIER_BUILD=${barrier})
        if(header)
            target_compile_definitions(${objects} PRIVATE TRI_BARRIER="${header}")
        endif()
        target_link_libraries(${objects} PRIVATE ${arg_USES})
        target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
    endforeach()
endfunction()
