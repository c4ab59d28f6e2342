# What `cmake --install` and `cpack` deliver. Every path in it is relative, so a prefix can be moved.

install(TARGETS tricolor tricolor-checked)

# Only these libraries are for embedding. The programs' archives go into a directory that the linker does not search.
set(libraries libtricolor libtricolor-shared libtricolor-debug)
list(REMOVE_ITEM exported_targets ${libraries})
install(TARGETS ${libraries} EXPORT Tricolor)
install(TARGETS ${exported_targets} EXPORT Tricolor ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/tricolor FILE_SET HEADERS)

# The sources that Kit.cmake compiles for another project's barrier, and those that are there to be read and copied.
install(FILES cmake/Dependencies.cmake cmake/Kit.cmake cmake/Parts.cmake cmake/Registry.cmake cmake/Toolchain.cmake
    DESTINATION ${kit_directory}/cmake)
install(DIRECTORY stress DESTINATION ${kit_directory} FILES_MATCHING REGEX "\\.h$|/api\\.c$|/scenarios/[^/]*\\.c$")
install(DIRECTORY collectors workloads DESTINATION ${kit_directory} PATTERN CMakeLists.txt EXCLUDE)
install(DIRECTORY examples profiles DESTINATION ${kit_directory} PATTERN build EXCLUDE
    REGEX "/examples/CMakeLists\\.txt$" EXCLUDE)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/Tricolor)
cmake_path(RELATIVE_PATH kit_directory BASE_DIRECTORY ${package_directory} OUTPUT_VARIABLE package_kit)
string(PREPEND package_kit "\${CMAKE_CURRENT_LIST_DIR}/")
configure_file(cmake/TricolorConfig.cmake.in installed/TricolorConfig.cmake @ONLY)
install(EXPORT Tricolor NAMESPACE Tricolor:: FILE TricolorTargets.cmake DESTINATION ${package_directory})
install(FILES ${PROJECT_BINARY_DIR}/installed/TricolorConfig.cmake ${PROJECT_BINARY_DIR}/TricolorConfigVersion.cmake
    DESTINATION ${package_directory})

string(REGEX REPLACE "[^/]+" ".." prefix_from_pkgconfig ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
if(TRICOLOR_WIDE_SLOTS)
    set(slot_option -DTRI_WIDE_SLOTS)
endif()
function(tricolor_install_pc name options requires libraries)
    configure_file(cmake/tricolor.pc.in installed/${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/installed/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
if(has_jemalloc)
    set(allocator_package jemalloc)
endif()
tricolor_install_pc(tricolor "" "${allocator_package}" "")
tricolor_install_pc(tricolor-debug "-DTRI_CHECKED -g -fno-optimize-sibling-calls" "" -ldw)

install(FILES docs/tricolor.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
set(doc_directory ${CMAKE_INSTALL_DATAROOTDIR}/doc/tricolor)
install(DIRECTORY docs/ DESTINATION ${doc_directory} FILES_MATCHING PATTERN *.md)
install(FILES LICENSE DESTINATION ${doc_directory} RENAME copyright)

# Nothing is stripped: the stress tool's reports take their source lines from the debugging information.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tricolor)
set(CPACK_PACKAGE_CONTACT "The Tricolor project")
set(CPACK_PACKAGE_DESCRIPTION
    "Many collectors on one small runtime, with workloads, a stress tool, and the\nlibraries and CMake package to write another or to embed a heap.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Debian 12 packages neither GCC 16 nor CMake 4.4, so TricolorConfig.cmake checks those when a project uses them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6-dev, make, pkgconf, liburcu-dev, libjemalloc-dev, libjansson-dev, libdw-dev")
include(CPack)
