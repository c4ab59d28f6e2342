tricolor_add_layer(ARCHIVES ${command_archives} USES runtime-api)

file(GLOB symbols CONFIGURE_DEPENDS *.c)
list(TRANSFORM symbols REPLACE "^.*/([^/]+)\\.c$" "demo_\\1")
set(table ${CMAKE_CURRENT_BINARY_DIR}/demo_table.c)
tricolor_write_registry(${table} TABLE demos TYPE demo HEADER demos/demo.h SYMBOLS ${symbols})
foreach(archive IN LISTS command_archives)
    target_sources(${archive}-demos PRIVATE ${table})
endforeach()
