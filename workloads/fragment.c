/* Allocates arrays of 16 B to 4 MiB. Each phase fills one size class and then drops seven in eight of its
 * arrays, so that scattered survivors fragment the memory that the next class needs. */
#include "worker.h"

static constexpr int CLASS_COUNT = 4;
static constexpr int STEPS = 9;
static constexpr int STRIDE_WORDS = 512;
static constexpr int DROP_BATCH = 1024;

static const struct size_class {
    size_t slot_count;
    size_t min_words;
    size_t max_words;
    size_t batch_size;
} classes[CLASS_COUNT] = {
    {262144, 0, 30, 64},
    {32768, 32, 512, 16},
    {512, 2048, 32768, 1},
    {32, 65536, 524288, 1},
};

static const size_t phase_order[CLASS_COUNT] = {0, 2, 1, 3};

static uint64_t fold_strides(const struct tri_mutator *m, uint64_t hash, tri_ref array) {
    const uint64_t *const words = tri_payload(m, array);
    const size_t length = tri_length(m, array);
    hash = fold(hash, length);
    for (size_t i = 0; i < length; i += STRIDE_WORDS)
        hash = fold(hash, words[i]);
    return hash;
}

static void replace_random_array(struct worker *w, tri_root pool, const struct size_class *class) {
    struct tri_mutator *const m = w->m;
    const size_t slot = below(w, tri_length(m, tri_get(pool)));
    const tri_ref old = element(m, pool, slot);
    if (!tri_is_null(old))
        w->hash = fold_strides(m, w->hash, old);

    const size_t length = between(w, class->min_words, class->max_words);
    const tri_ref array = new_words(w, length);
    uint64_t *const words = tri_payload(m, array);
    const uint64_t stamp = next(w);
    for (size_t i = 0; i < length; i += STRIDE_WORDS)
        words[i] = stamp + i;
    set_element(m, pool, slot, array);
    w->ops++;
}

static void replace_arrays(struct worker *w, tri_root pool, const struct size_class *class) {
    const size_t total = 3 * tri_length(w->m, tri_get(pool));
    for (size_t done = 0; done < total; done += class->batch_size) {
        for (size_t i = tri_min(total - done, class->batch_size); i > 0; i--)
            replace_random_array(w, pool, class);
        tick(w);
    }
}

static void drop_most_arrays(struct worker *w, tri_root pool) {
    for (size_t i = 0, n = tri_length(w->m, tri_get(pool)); i < n; i++) {
        if (below(w, 8) != 0)
            set_element(w->m, pool, i, tri_null());
        if (i % DROP_BATCH == DROP_BATCH - 1)
            tick(w);
    }
}

static uint64_t run_fragment(struct worker *w) {
    tri_root pools[CLASS_COUNT];
    for (size_t class_index = 0; class_index < CLASS_COUNT; class_index++)
        pools[class_index] = tri_push(w->m, new_refs(w, share(w, classes[class_index].slot_count)));

    while (next_step(w, STEPS)) {
        for (size_t phase = 0; phase < CLASS_COUNT; phase++) {
            const size_t class_index = phase_order[phase];
            replace_arrays(w, pools[class_index], &classes[class_index]);
            drop_most_arrays(w, pools[class_index]);
        }
    }

    for (size_t class_index = 0; class_index < CLASS_COUNT; class_index++)
        fold_arrays(w, pools[class_index]);
    return w->hash;
}

DEFINE_WORKLOAD(fragment, .summary = "arrays of 16 B to 4 MiB that leave scattered survivors",
                .standard_heap_mib = 288, .run = run_fragment);
