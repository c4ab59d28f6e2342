tricolor_add_layer(ARCHIVES ${library_archives} USES platform
    API include/tricolor/events.h include/tricolor/histogram.h include/tricolor/statistics.h)
