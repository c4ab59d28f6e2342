# The compiler's flags for every target.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "")
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes)
add_compile_options($<$<C_COMPILER_ID:GNU>:-Wno-tsan>) # GCC warns about every fence that it instruments.
if(TRICOLOR_WERROR)
    add_compile_options(-Werror)
endif()

# Another project's collector gets these too, so that it is timed on equal terms. Reports need the -g.
set(code_options -D_GNU_SOURCE -g $<$<NOT:$<CONFIG:Debug>>:-O2>)

# Compaction counts the bits of the mark bitmap, and needs popcnt to do it quickly.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    list(APPEND code_options -march=x86-64-v2)
endif()

set(sanitizer_link_options "")
if(TRICOLOR_SANITIZE)
    set(sanitizer_link_options -fsanitize=${TRICOLOR_SANITIZE})
    list(APPEND code_options -fsanitize=${TRICOLOR_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    # A GCC outside the system's prefix would otherwise run with the system's older sanitizer libraries.
    find_library(sanitizer_library asan PATHS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH NO_CACHE)
    if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND sanitizer_library)
        cmake_path(GET sanitizer_library PARENT_PATH sanitizer_directory)
        list(APPEND sanitizer_link_options LINKER:-rpath,${sanitizer_directory})
    endif()
    if(TRICOLOR_SANITIZE MATCHES thread)
        list(APPEND code_options -DTRI_THREAD_SANITIZER)
    endif()
endif()

add_compile_options(${code_options})
add_link_options(${sanitizer_link_options} LINKER:--build-id=sha1)
