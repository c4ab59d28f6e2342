# The programs that tests run.

add_executable(tricolor-mistakes mistakes.c)
target_link_libraries(tricolor-mistakes PRIVATE libtricolor-debug)

# This one makes the library's requests to the system fail. It intercepts jemalloc's functions.
if(has_jemalloc)
    file(GLOB resource_fault_sources CONFIGURE_DEPENDS resource_faults/*.c)
    add_executable(tricolor-resource-faults ${resource_fault_sources})
    set(wrapped_functions mallocx rallocx dallocx mallctl mmap munmap madvise pthread_create pthread_join)
    list(TRANSFORM wrapped_functions PREPEND LINKER:--wrap=)
    target_link_options(tricolor-resource-faults PRIVATE ${wrapped_functions})
    target_link_libraries(tricolor-resource-faults PRIVATE libtricolor PkgConfig::tricolor_jemalloc)
endif()

# These are projects of their own, each with a `tricolor`. The examples' tests need the simulator.
set(Tricolor_DIR ${PROJECT_BINARY_DIR})
add_subdirectory(broken)
if(has_simulator)
    foreach(example IN ITEMS tutorial g1-barrier)
        add_subdirectory(${PROJECT_SOURCE_DIR}/examples/${example} ${PROJECT_BINARY_DIR}/examples/${example})
    endforeach()
endif()
