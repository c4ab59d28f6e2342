tricolor_add_layer(ARCHIVES ${library_archives} USES runtime-api util INSTRUMENTED API include/tricolor/toolkit/*.h)
