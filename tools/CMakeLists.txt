# The commands of `tricolor`, lowest layer first.

set(build_type $<IF:$<BOOL:$<CONFIG>>,$<CONFIG>,Release>)
if(TRICOLOR_SANITIZE)
    string(APPEND build_type " with sanitizers")
endif()
add_compile_definitions(TRI_VERSION="${PROJECT_VERSION}" TRI_BUILD_TYPE="${build_type}"
    TRI_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}" TRI_HAS_SIMULATOR=${has_simulator})
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)

set(reusable_layers common analysis profile recording conformance compare report)
foreach(layer IN LISTS reusable_layers ITEMS cli campaign)
    add_subdirectory(${layer})
endforeach()

# The tests, the fuzzers and the benchmarks link this archive, and so get only the objects that they call.
add_library(tricolor-tools STATIC EXCLUDE_FROM_ALL)
target_link_libraries(tricolor-tools PUBLIC libtricolor m)
foreach(layer IN LISTS reusable_layers ITEMS scheme)
    target_sources(tricolor-tools PRIVATE $<TARGET_OBJECTS:tricolor-commands-${layer}>)
    target_link_libraries(tricolor-tools INTERFACE tricolor-layer-${layer})
endforeach()
