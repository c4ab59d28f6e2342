# A collector sees only the public headers, as one outside this tree does.
tricolor_add_layer(ARCHIVES ${library_archives} USES toolkit-api INSTRUMENTED)

# The table is weak, so that a program with collectors of its own can replace it.
set(table ${CMAKE_CURRENT_BINARY_DIR}/collector_table.c)
tricolor_write_collectors(${table} "${shipped_collectors}" ATTRIBUTE "[[gnu::weak]]")
foreach(archive IN LISTS library_archives)
    target_sources(${archive}-collectors PRIVATE ${table})
endforeach()
