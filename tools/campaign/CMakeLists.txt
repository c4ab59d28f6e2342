tricolor_add_layer(ARCHIVES tricolor-checked-commands USES cli stress)
