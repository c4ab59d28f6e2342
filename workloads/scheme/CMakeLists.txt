# The Scheme interpreter, and the adapter that runs a program of it as the workload scheme:FILE.
tricolor_add_layer(ARCHIVES ${command_archives} USES workloads)
