# The programs of docs/benchmarks.md.

set(barriers ${shipped_barriers} generic)
list(TRANSFORM barriers PREPEND inline_suite_ OUTPUT_VARIABLE inline_suites)
set(suite_table ${CMAKE_CURRENT_BINARY_DIR}/inline_suites.c)
tricolor_write_registry(${suite_table} TABLE inline_suites TYPE suite HEADER ${CMAKE_CURRENT_SOURCE_DIR}/micro/micro.h
    SYMBOLS ${inline_suites})

file(GLOB micro_sources CONFIGURE_DEPENDS micro/*.c)
list(FILTER micro_sources EXCLUDE REGEX "/inline\\.c$")
add_executable(tricolor-micro ${micro_sources} ${suite_table})
target_link_libraries(tricolor-micro PRIVATE tricolor-tools)
tricolor_compile_for_barriers(tricolor-micro inline BARRIERS ${barriers} SOURCES micro/inline.c
    USES libtricolor-settings)

file(GLOB plain_sources CONFIGURE_DEPENDS plain/*.c)
list(FILTER plain_sources EXCLUDE REGEX "/(boehm|jemalloc)\\.c$")

# Adds tricolor-`allocator`, which links the libraries that follow. It is optimised as Tricolor's workloads are.
function(tricolor_add_plain_peer allocator)
    add_executable(tricolor-${allocator} ${plain_sources} plain/${allocator}.c)
    target_compile_definitions(tricolor-${allocator} PRIVATE ALLOCATOR_HEADER="${allocator}.h")
    target_compile_options(tricolor-${allocator} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
    target_link_libraries(tricolor-${allocator} PRIVATE tricolor-tools ${ARGN})
endfunction()

# A sanitizer replaces malloc, and hides stacks from a conservative collector.
if(has_jemalloc)
    tricolor_add_plain_peer(jemalloc PkgConfig::tricolor_jemalloc)
endif()
if(NOT TRICOLOR_SANITIZE)
    pkg_check_modules(boehm QUIET IMPORTED_TARGET bdw-gc)
    if(boehm_FOUND)
        tricolor_add_plain_peer(boehm PkgConfig::boehm)
    endif()
endif()
