# A program for each file of targets/. Under the preset `fuzz` its main is libFuzzer's, and otherwise it runs seeded
# mutations for the tests.

if(TRICOLOR_SANITIZE MATCHES fuzzer)
    add_library(tricolor-fuzzing STATIC libfuzzer.c)
    target_link_options(tricolor-fuzzing INTERFACE -fsanitize=fuzzer)

    # Tracing the comparisons in the search for the nearest spelling would take nearly all the time.
    target_compile_options(libtricolor-util PRIVATE -fno-sanitize-coverage=trace-cmp)
elseif(TRICOLOR_TESTS)
    add_library(tricolor-fuzzing STATIC seeded.c)
else()
    return()
endif()

# The stress tool is built only against the checked library, so its parser of saved failures is compiled again.
target_sources(tricolor-fuzzing PRIVATE harness.c mutate.c
    ${PROJECT_SOURCE_DIR}/stress/failure_file.c ${PROJECT_SOURCE_DIR}/stress/test_case.c ${PROJECT_SOURCE_DIR}/stress/program.c)
target_include_directories(tricolor-fuzzing PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(tricolor-fuzzing PUBLIC tricolor-tools tricolor-layer-stress)

file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
foreach(source IN LISTS targets)
    cmake_path(GET source STEM name)
    add_executable(tricolor-fuzz-${name} ${source})
    set_target_properties(tricolor-fuzz-${name} PROPERTIES OUTPUT_NAME ${name}
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
    target_link_libraries(tricolor-fuzz-${name} PRIVATE tricolor-fuzzing)
endforeach()
