tricolor_add_layer(ARCHIVES ${command_archives} USES runtime-api options platform LIBRARIES PkgConfig::tricolor_jansson)
