/* The declarations that the source files of the contiguous generations share. */
#ifndef TRICOLOR_TOOLKIT_GENERATIONS_PRIVATE_H
#define TRICOLOR_TOOLKIT_GENERATIONS_PRIVATE_H

#include <tricolor/toolkit/generations.h>

static inline enum tri_young_space get_to_space(const struct tri_generations *generations) {
    return generations->from_space == TRI_SURVIVOR_0 ? TRI_SURVIVOR_1 : TRI_SURVIVOR_0;
}

static inline size_t get_young_used_words(const struct tri_generations *generations) {
    size_t used_words = 0;
    for (size_t i = 0; i < TRI_YOUNG_SPACE_COUNT; i++)
        used_words += tri_bump_space_get_used_words(&generations->young[i]);
    return used_words;
}

/* Counts only one survivor space, because the to-space is unavailable between scavenges. */
static inline size_t get_young_capacity_words(const struct tri_generations *generations) {
    return tri_bump_space_get_capacity_words(&generations->young[TRI_EDEN]) +
           tri_max(tri_bump_space_get_capacity_words(&generations->young[TRI_SURVIVOR_0]),
                   tri_bump_space_get_capacity_words(&generations->young[TRI_SURVIVOR_1]));
}

/* Reserves the heap and commits the initial spaces. `sizes` must be set. */
[[nodiscard]] bool tri_generations_init_spaces(struct tri_generations *generations, struct tri_error *error);

/* Initialises `evacuator` and `chunk_caches`. */
[[nodiscard]] bool tri_generations_init_evacuator(struct tri_generations *generations,
                                                  struct tri_error *error);

/* The default of `config.compaction_steps`. */
extern const struct tri_phase tri_serial_old_steps[TRI_COMPACTION_STEP_COUNT];

/* The default of `config.collect_full`. */
bool tri_generations_compact_and_resize(void *self, struct tri_full_options options);

#endif
