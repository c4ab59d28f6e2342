# skeleton.c embeds the tutorial by paths relative to the project directory.
tricolor_add_layer(ARCHIVES ${command_archives} USES compare conformance profile recording report demos scheme
    EXCLUDE "/cli/stress\\.c$" OPTIONS --embed-dir=${PROJECT_SOURCE_DIR})

# stress.c only executes tricolor-checked, which has the real command from tools/campaign.
target_sources(tricolor-commands-cli PRIVATE stress.c)
