/* The addresses and capacities of the spaces of the contiguous generations. */
#include "generations_private.h"

void tri_generations_set_young_bounds(struct tri_generations *generations, size_t survivor_0_start,
                                      size_t survivor_1_start) {
    const size_t start = generations->old.reserved.end;
    const size_t bounds[] = {start, survivor_0_start, survivor_1_start,
                             start + generations->sizes.young.max_words};
    for (size_t i = 0; i < TRI_YOUNG_SPACE_COUNT; i++)
        tri_bump_space_set_bounds(&generations->young[i], tri_range(bounds[i], bounds[i + 1]));
}

static void set_young_capacity(struct tri_generations *generations, size_t young_words) {
    const size_t survivor_words = tri_compute_survivor_words(&generations->sizes, young_words);
    tri_bump_space_resize(&generations->young[TRI_EDEN], young_words - 2 * survivor_words);
    tri_bump_space_resize(&generations->young[TRI_SURVIVOR_0], survivor_words);
    tri_bump_space_resize(&generations->young[TRI_SURVIVOR_1], survivor_words);
}

void tri_generations_resize_young(struct tri_generations *generations) {
    set_young_capacity(
        generations,
        tri_compute_young_words(&generations->sizes, tri_free_space_capacity_words(&generations->old)));
}

static size_t compute_old_capacity_words(const struct tri_generations *generations) {
    const struct tri_free_space *const old = &generations->old;
    return tri_capacity_for(generations->sizes.free_ratios, tri_free_space_used_words(old),
                            tri_free_space_capacity_words(old), generations->sizes.old);
}

void tri_generations_resize_old(struct tri_generations *generations) {
    tri_free_space_resize(&generations->old, compute_old_capacity_words(generations));
}

bool tri_generations_resize_old_yielding(struct tri_generations *generations) {
    const size_t target_words = compute_old_capacity_words(generations);
    for (size_t words = tri_free_space_capacity_words(&generations->old); words != target_words;) {
        words = tri_clamp(target_words, tri_saturating_sub(words, TRI_COMMIT_STEP_WORDS),
                          words + TRI_COMMIT_STEP_WORDS);
        tri_free_space_resize(&generations->old, words);
        if (!tri_yield(generations->heap))
            return false;
    }
    return true;
}

/* If both survivor spaces are empty and larger than SurvivorRatio requires, eden first takes the excess. */
void tri_generations_maximize_eden(struct tri_generations *generations) {
    struct tri_bump_space *const eden = &generations->young[TRI_EDEN];
    const size_t end = generations->young[TRI_SURVIVOR_1].reserved.end;
    const size_t survivor_words =
        tri_compute_survivor_words(&generations->sizes, generations->sizes.young.max_words);
    if (get_young_used_words(generations) == tri_bump_space_get_used_words(eden) &&
        end - 2 * survivor_words > eden->reserved.end)
        tri_generations_set_young_bounds(generations, end - 2 * survivor_words, end - survivor_words);
    tri_bump_space_resize(eden, tri_range_words(eden->reserved));
}

bool tri_generations_init_spaces(struct tri_generations *generations, struct tri_error *error) {
    struct tri_heap *const heap = generations->heap;
    const struct tri_generation_sizes *const sizes = &generations->sizes;
    struct tri_range words;
    if (!tri_heap_reserve(heap, (sizes->old.max_words + sizes->young.max_words) * TRI_WORD_BYTES,
                          sizes->unit_words * TRI_WORD_BYTES, &words, error) ||
        !tri_bitmap_of_words(&generations->starts, heap, error) ||
        !tri_bitmap_of_words(&generations->marks, heap, error))
        return false;
    generations->objects = tri_heap_objects(heap);

    /* Each young space is created with the whole young range, so that its bounds can move anywhere within it.
     */
    const size_t survivor_words = tri_compute_survivor_words(sizes, sizes->young.max_words);
    const struct tri_range young = tri_range(words.start + sizes->old.max_words, words.end);
    for (size_t i = 0; i < TRI_YOUNG_SPACE_COUNT; i++)
        if (!tri_bump_space_init(&generations->young[i], heap, young, error))
            return false;
    tri_free_space_init(&generations->old, heap, tri_range(words.start, young.start), generations->starts,
                        generations->marks, sizes->unit_words);
    tri_generations_set_young_bounds(generations, words.end - 2 * survivor_words, words.end - survivor_words);
    tri_free_space_resize(&generations->old, sizes->old.initial_words);
    set_young_capacity(generations, sizes->young.initial_words);
    return true;
}
