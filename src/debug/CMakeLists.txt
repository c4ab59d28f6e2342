tricolor_add_layer(ARCHIVES libtricolor-debug libtricolor-checked USES runtime-api EXCLUDE "/probes\\.c$")
target_link_libraries(libtricolor-debug-debug PRIVATE PkgConfig::tricolor_dw)
target_link_libraries(libtricolor-checked-debug PRIVATE PkgConfig::tricolor_dw)

# The stress tool defines these probes itself.
target_sources(libtricolor-debug-debug PRIVATE probes.c)
target_compile_definitions(libtricolor-debug-debug PRIVATE TRI_LIBRARY_SOURCES="${PROJECT_SOURCE_DIR}/src/")
