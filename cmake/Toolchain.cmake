# Rejects a CMake or a C compiler that is too old. The installed package reads this too, and scripts/setup makes the
# same check before it installs anything.

if(CMAKE_VERSION VERSION_LESS 4.4)
    message(FATAL_ERROR "Tricolor needs CMake 4.4 or later, but ${CMAKE_COMMAND} is version ${CMAKE_VERSION}.")
endif()

if(CMAKE_C_COMPILER_LOADED
   AND NOT (CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
   AND NOT (CMAKE_C_COMPILER_ID STREQUAL "Clang" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
    message(FATAL_ERROR "Tricolor needs GCC 16 or Clang 22, or later, but ${CMAKE_C_COMPILER} is "
        "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}. Set CC to a newer compiler, and delete "
        "${CMAKE_BINARY_DIR}/CMakeCache.txt, which records the old one.")
endif()
