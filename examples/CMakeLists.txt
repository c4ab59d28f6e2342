# The programs that show how to embed a heap. The example collectors are projects of their own, which the tests build.

add_executable(tricolor-first first.c)
target_link_libraries(tricolor-first PRIVATE libtricolor)

# The checked program's objects of the interpreter are not instrumented, so they suit the debug library too.
function(tricolor_add_scheme_program name archive library)
    add_executable(${name} scheme/main.c
        "$<FILTER:$<TARGET_OBJECTS:${archive}-scheme>,EXCLUDE,/workload\\.c\\.o$>")
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/workloads/scheme)
    target_link_libraries(${name} PRIVATE ${library})
    add_dependencies(${name} ${archive}-scheme)
endfunction()

tricolor_add_scheme_program(tricolor-scheme tricolor-commands libtricolor)
tricolor_add_scheme_program(tricolor-scheme-debug tricolor-checked-commands libtricolor-debug)
