tricolor_add_layer(ARCHIVES ${command_archives} USES runtime-api workloads)
