# The libraries and archives that the layers' objects go into, and the compiler settings of each.
#
#   libtricolor                 the library, also linked as libtricolor-shared
#   libtricolor-debug           the same sources with the API's precondition checks, for embedders
#   libtricolor-checked         the same sources with checks, faults and instrumentation, for the stress tool
#   tricolor-commands           all of the program `tricolor` except the library and the tables of Kit.cmake
#   tricolor-checked-commands   the same for `tricolor-checked`

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(library_archives libtricolor libtricolor-debug libtricolor-checked)
set(command_archives tricolor-commands tricolor-checked-commands)
set(kit_directory ${CMAKE_INSTALL_DATADIR}/tricolor)
string(COMPARE EQUAL "${TRICOLOR_SANITIZE}" "" has_simulator)
set(has_jemalloc OFF) # A sanitizer replaces malloc.
if(TRICOLOR_JEMALLOC AND NOT TRICOLOR_SANITIZE)
    set(has_jemalloc ON)
endif()
tricolor_find_shipped()

file(GLOB_RECURSE public_headers CONFIGURE_DEPENDS include/*.h)
add_library(tricolor-public-headers INTERFACE)
target_sources(tricolor-public-headers INTERFACE FILE_SET HEADERS BASE_DIRS include FILES ${public_headers})
set_target_properties(tricolor-public-headers PROPERTIES VERIFY_INTERFACE_HEADER_SETS ON)

# ---- The libraries ----

# NAME-settings applies to the library's sources and to all its users. NAME-watched adds what applies only to code
# that the stress tool instruments.
set(library_dependencies Threads::Threads PkgConfig::tricolor_urcu m)
foreach(name IN LISTS library_archives)
    add_library(${name}-settings INTERFACE)
    target_link_libraries(${name}-settings INTERFACE tricolor-public-headers)
    target_compile_definitions(${name}-settings INTERFACE $<$<BOOL:${TRICOLOR_WIDE_SLOTS}>:TRI_WIDE_SLOTS>)
    target_link_options(${name}-settings INTERFACE ${sanitizer_link_options})
    add_library(${name}-watched INTERFACE)
    target_link_libraries(${name}-watched INTERFACE ${name}-settings)

    add_library(${name} STATIC)
    set_target_properties(${name} PROPERTIES PREFIX "" tricolor_library ${name})
    target_link_libraries(${name} PUBLIC ${name}-settings PRIVATE ${library_dependencies})
endforeach()

# The inline fast paths read the runtime's structs, so each minor version has a new soname.
add_library(libtricolor-shared SHARED)
set_target_properties(libtricolor-shared PROPERTIES OUTPUT_NAME tricolor VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
# liburcu's thread-exit destructor must stay mapped after a dlclose, so the library is never unloaded.
target_link_options(libtricolor-shared PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
target_link_libraries(libtricolor-shared PUBLIC libtricolor-settings PRIVATE ${library_dependencies})

if(has_jemalloc)
    target_link_libraries(libtricolor PRIVATE PkgConfig::tricolor_jemalloc)
    target_link_libraries(libtricolor-shared PRIVATE PkgConfig::tricolor_jemalloc)
else()
    target_compile_definitions(libtricolor-settings INTERFACE TRI_PLAIN_MALLOC)
endif()

# A sibling call would drop its caller from the stack traces in reports.
foreach(name IN ITEMS libtricolor-debug libtricolor-checked)
    target_compile_definitions(${name}-settings INTERFACE TRI_CHECKED)
    target_compile_options(${name}-settings INTERFACE -g -fno-optimize-sibling-calls)
    target_link_libraries(${name} PRIVATE PkgConfig::tricolor_dw)
endforeach()
target_compile_definitions(libtricolor-checked-settings INTERFACE TRI_PLAIN_MALLOC)

# ThreadSanitizer's instrumentation is linked to the simulator in place of the sanitizer's runtime, so that the
# simulator sees every access. A build with a real sanitizer has no simulator.
if(has_simulator)
    target_compile_options(libtricolor-checked-watched INTERFACE -fsanitize=thread -fno-builtin -U_FORTIFY_SOURCE
        "$<$<C_COMPILER_ID:GNU>:-Wno-tsan;--param=tsan-instrument-func-entry-exit=0>"
        "$<$<C_COMPILER_ID:Clang>:SHELL:-mllvm -tsan-instrument-func-entry-exit=0>")
    target_compile_definitions(libtricolor-checked-watched INTERFACE
        memcpy=__tsan_memcpy memmove=__tsan_memmove memset=__tsan_memset)
endif()

# ---- The programs' archives ----

function(tricolor_add_command_archive name library)
    add_library(${name} STATIC)
    set_target_properties(${name} PROPERTIES tricolor_library ${library})
    target_link_libraries(${name} PUBLIC ${library} PRIVATE PkgConfig::tricolor_jansson)
endfunction()

tricolor_add_command_archive(tricolor-commands libtricolor)
tricolor_add_command_archive(tricolor-checked-commands libtricolor-checked)

# Adds the settings `name` for sources that a project adds to the programs. The arguments that follow are compiler
# options. If `directory` is not empty, those sources may include its headers.
function(tricolor_add_kit_settings name directory)
    add_library(${name} INTERFACE)
    target_compile_options(${name} INTERFACE ${code_options} ${ARGN})
    target_compile_features(${name} INTERFACE c_std_23)
    if(directory)
        target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${directory}>
            $<INSTALL_INTERFACE:${kit_directory}/${directory}>)
    endif()
endfunction()

tricolor_add_kit_settings(tricolor-kit "")
set_target_properties(tricolor-kit PROPERTIES tricolor_source_directory ${PROJECT_SOURCE_DIR}
    EXPORT_PROPERTIES tricolor_source_directory)
