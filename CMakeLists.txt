cmake_minimum_required(VERSION 4.4)
project(Tricolor VERSION 0.1.0 DESCRIPTION "A garbage-collector laboratory" LANGUAGES C)

include(cmake/Toolchain.cmake)
option(TRICOLOR_JEMALLOC "Keep metadata in jemalloc's arenas. Without it the host keeps its malloc, and can dlopen" ON)
include(cmake/Dependencies.cmake)
if(PROJECT_IS_TOP_LEVEL)
    pkg_check_modules(criterion QUIET IMPORTED_TARGET criterion)
endif()

option(TRICOLOR_TESTS "Build the tests, which need Criterion" ${criterion_FOUND})
option(TRICOLOR_WERROR "Treat warnings as errors" OFF)
option(TRICOLOR_WIDE_SLOTS "Use 64-bit references, for heaps beyond 32 GiB" OFF)
set(TRICOLOR_SANITIZE "" CACHE STRING "What follows -fsanitize=, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Flags.cmake)
include(cmake/Kit.cmake)
include(cmake/Archives.cmake)
include(cmake/Layers.cmake)

# The layers, lowest first. Each may include only earlier ones.
add_subdirectory(src)
add_subdirectory(collectors)
add_subdirectory(workloads)
add_subdirectory(stress)
add_subdirectory(tools)

include(cmake/Package.cmake)

if(NOT PROJECT_IS_TOP_LEVEL)
    set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON) # The parent project builds only what it links.
    return()
endif()

tricolor_add_programs(tricolor)
include(cmake/Install.cmake)

add_subdirectory(examples)
add_subdirectory(benchmarks)
enable_testing()
add_subdirectory(tests)
