tricolor_add_layer(ARCHIVES ${command_archives} USES common analysis workloads options)
