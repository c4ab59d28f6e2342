# Makes a source directory a layer: a target that can include only its own headers and those of the layers it names.
#
# Neither src/, tools/ nor include/ is on a layer's include path, because that would expose every sibling. The build
# directory has an include directory for each layer instead, with a one-line file for each of the layer's headers.
# Those files include the real headers by absolute path, so diagnostics and debugging information name the sources.

# Adds the interface target `target`. It exposes the headers that follow by their paths relative to `base_directory`.
function(tricolor_expose_headers target base_directory)
    set(directory ${PROJECT_BINARY_DIR}/layers/${target})
    file(GLOB_RECURSE stale_files ${directory}/*)
    foreach(header IN LISTS ARGN)
        cmake_path(RELATIVE_PATH header BASE_DIRECTORY ${base_directory} OUTPUT_VARIABLE name)
        file(CONFIGURE OUTPUT ${directory}/${name} @ONLY CONTENT "#include \"@header@\"\n")
        list(REMOVE_ITEM stale_files ${directory}/${name})
    endforeach()
    if(stale_files)
        file(REMOVE ${stale_files})
    endif()
    add_library(${target} INTERFACE)
    target_include_directories(${target} INTERFACE ${directory})
endfunction()

# tricolor_add_layer(ARCHIVES archive... [USES layer...] [API pattern...] [SOURCES file...] [EXCLUDE regex]
#                    [INSTRUMENTED] [OPTIONS option...] [LIBRARIES library...])
#
# Compiles the sources under the current directory, NAME, into each of ARCHIVES, as the object library ARCHIVE-NAME.
#
#   USES          The layers that it may include, with all that those may include. LAYER-api gives only the layer's
#                 public headers.
#   API           The public headers that the layer owns, as patterns relative to the project's directory.
#   SOURCES       The sources, if they are not all those under the directory.
#   EXCLUDE       Matches the paths of sources to leave out.
#   INSTRUMENTED  The stress tool's simulator sees the layer's memory accesses.
function(tricolor_add_layer)
    cmake_parse_arguments(PARSE_ARGV 0 arg INSTRUMENTED EXCLUDE "ARCHIVES;USES;API;SOURCES;OPTIONS;LIBRARIES")
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH parent_directory)

    set(api_headers "")
    if(arg_API)
        list(TRANSFORM arg_API PREPEND ${PROJECT_SOURCE_DIR}/)
        file(GLOB api_headers CONFIGURE_DEPENDS ${arg_API})
    endif()
    tricolor_expose_headers(tricolor-layer-${name}-api ${PROJECT_SOURCE_DIR}/include ${api_headers})
    file(GLOB_RECURSE private_headers CONFIGURE_DEPENDS *.h)
    tricolor_expose_headers(tricolor-layer-${name} ${parent_directory} ${private_headers})
    target_link_libraries(tricolor-layer-${name} INTERFACE tricolor-layer-${name}-api ${arg_LIBRARIES})
    foreach(layer IN LISTS arg_USES)
        string(REGEX REPLACE "-api$" "" owner ${layer})
        if(NOT TARGET tricolor-layer-${layer})
            message(FATAL_ERROR "The layer '${name}' cannot use '${owner}', which is not an earlier layer")
        endif()
        target_link_libraries(tricolor-layer-${name} INTERFACE tricolor-layer-${layer})
        target_link_libraries(tricolor-layer-${name}-api INTERFACE tricolor-layer-${owner}-api)
    endforeach()

    set(sources ${arg_SOURCES})
    if(NOT sources)
        file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    endif()
    if(arg_EXCLUDE)
        list(FILTER sources EXCLUDE REGEX "${arg_EXCLUDE}")
    endif()
    foreach(archive IN LISTS arg_ARCHIVES)
        get_target_property(library ${archive} tricolor_library)
        set(settings ${library}-$<IF:$<BOOL:${arg_INSTRUMENTED}>,watched,settings>)
        set(objects ${archive}-${name})
        add_library(${objects} OBJECT ${sources})
        target_link_libraries(${objects} PRIVATE tricolor-layer-${name})

        # Linking the settings would put all of include/ on the path.
        target_compile_definitions(${objects} PRIVATE $<TARGET_PROPERTY:${settings},INTERFACE_COMPILE_DEFINITIONS>)
        target_compile_options(${objects} PRIVATE $<TARGET_PROPERTY:${settings},INTERFACE_COMPILE_OPTIONS>
            ${arg_OPTIONS})
        target_sources(${archive} PRIVATE $<TARGET_OBJECTS:${objects}>)

        # The static and shared libraries have the same objects. No call between those goes through the PLT.
        if(archive STREQUAL "libtricolor")
            set_target_properties(${objects} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
            target_compile_options(${objects} PRIVATE -fno-semantic-interposition)
            target_sources(libtricolor-shared PRIVATE $<TARGET_OBJECTS:${objects}>)
        endif()
    endforeach()
endfunction()
