# One Criterion program holds every test. CTest runs each of its suites, labelled with the suite's directory.

add_subdirectory(soak)
add_subdirectory(fuzz)
if(NOT TRICOLOR_TESTS)
    return()
endif()
add_subdirectory(programs)

pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
file(GLOB test_sources CONFIGURE_DEPENDS unit/*.c collectors/*.c cli/*.c package/*.c soak/*_test.c fuzz/*_test.c)
add_executable(tricolor-tests ${test_sources} ${support_sources} soak/trend.c ${PROJECT_SOURCE_DIR}/workloads/profile.c)
target_include_directories(tricolor-tests PRIVATE .)
target_compile_options(tricolor-tests PRIVATE -Wno-missing-prototypes)
target_link_libraries(tricolor-tests PRIVATE PkgConfig::criterion tricolor-tools tricolor-layer-toolkit
    tricolor-layer-collectors)
# This test replaces a heap's hooks and reads its mutators' private state.
set_source_files_properties(collectors/large_objects.c PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src)

# All tests have one timeout, because Criterion's sandbox loses and leaks a pending deadline that is later than a new
# one. BARRIER_BUILD is for the profile workload, which the tests run one step at a time.
target_compile_definitions(tricolor-tests PRIVATE
    BARRIER_BUILD=generic
    TRI_TEST_SECONDS=300
    TRI_HAS_SIMULATOR=${has_simulator}
    TRI_IS_CROSS_COMPILED=$<BOOL:${CMAKE_CROSSCOMPILING}>
    TRI_TEST_BUILD_DIR="${PROJECT_BINARY_DIR}"
    TRI_TEST_CLI="$<TARGET_FILE:tricolor>"
    TRI_TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
foreach(program IN ITEMS micro jemalloc boehm)
    if(TARGET tricolor-${program})
        string(TOUPPER ${program} name)
        target_compile_definitions(tricolor-tests PRIVATE TRI_TEST_HAS_${name})
    endif()
endforeach()

foreach(source IN LISTS test_sources)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME label)
    file(STRINGS ${source} suites REGEX "^Test(Suite)?\\(")
    list(TRANSFORM suites REPLACE "^Test(Suite)?\\(([a-z0-9_]+).*" "\\2")
    list(FILTER suites INCLUDE REGEX "^[a-z0-9_]+$")
    list(REMOVE_DUPLICATES suites)
    foreach(suite IN LISTS suites)
        add_test(NAME ${suite} COMMAND tricolor-tests --filter ${suite}/*)
        set_tests_properties(${suite} PROPERTIES LABELS ${label} ENVIRONMENT_MODIFICATION JAVA_TOOL_OPTIONS=unset:)
    endforeach()
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${test_sources})
