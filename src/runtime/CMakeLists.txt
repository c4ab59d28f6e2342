# The runtime implements the embedding API and these collector interfaces.
set(collector_api class_roots memory mutator_state phases pinned reference_objects reporting roots)

# The pinned space is a free-list space, so free_list/ is in this layer. Collectors use the same code.
list(APPEND collector_api bins bitmap free_space)

list(TRANSFORM collector_api REPLACE ".+" "include/tricolor/toolkit/\\0.h")
tricolor_add_layer(ARCHIVES ${library_archives} USES options INSTRUMENTED
    API include/tricolor/*.h include/tricolor/internal/*.h ${collector_api})
