tricolor_add_layer(ARCHIVES ${library_archives} API include/tricolor/base.h include/tricolor/toolkit/average.h)
