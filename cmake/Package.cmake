# The CMake package: the names by which other projects know the targets, and a copy of it in the build directory, so
# that they need no installation.

include(CMakePackageConfigHelpers)

set(exported_targets "")
function(tricolor_export_target target name)
    add_library(Tricolor::${name} ALIAS ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    set(exported_targets ${exported_targets} ${target} PARENT_SCOPE)
endfunction()

tricolor_export_target(libtricolor static)
tricolor_export_target(libtricolor-shared shared)
tricolor_export_target(libtricolor-debug debug)

# The other targets are dependencies of those three, or are used by Kit.cmake.
tricolor_export_target(tricolor-public-headers public-headers)
tricolor_export_target(libtricolor-settings headers)
tricolor_export_target(libtricolor-debug-settings debug-headers)
tricolor_export_target(libtricolor-checked instrumented)
tricolor_export_target(libtricolor-checked-settings checked-headers)
tricolor_export_target(libtricolor-checked-watched watched)
tricolor_export_target(tricolor-commands commands)
tricolor_export_target(tricolor-checked-commands checked-commands)
tricolor_export_target(tricolor-kit kit)
tricolor_export_target(tricolor-commands-workload workload)
tricolor_export_target(tricolor-checked-commands-workload checked-workload)
tricolor_export_target(tricolor-scenario scenario)

export(TARGETS ${exported_targets} NAMESPACE Tricolor:: FILE TricolorTargets.cmake)
write_basic_package_version_file(TricolorConfigVersion.cmake COMPATIBILITY SameMinorVersion)
set(package_kit ${PROJECT_SOURCE_DIR})
configure_file(cmake/TricolorConfig.cmake.in TricolorConfig.cmake @ONLY)
set_property(GLOBAL PROPERTY tricolor_package ${PROJECT_BINARY_DIR})
