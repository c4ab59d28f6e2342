# Options are resolved against the collectors' descriptors, whose hooks are declared with the object model's types.
tricolor_add_layer(ARCHIVES ${library_archives} USES telemetry
    API include/tricolor/options.h include/tricolor/flags.h include/tricolor/toolkit/descriptor.h
        include/tricolor/object.h include/tricolor/toolkit/layout.h include/tricolor/checked.h
        include/tricolor/toolkit/object_header.h)
