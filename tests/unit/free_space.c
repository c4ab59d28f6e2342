/* A seeded test of the free-list space against a model of its allocated words. */
#include "conformance/fixture.h"
#include "util/random.h"

#include <tricolor/toolkit/free_space.h>

#include <criterion/criterion.h>

TestSuite(free_space, .timeout = TRI_TEST_SECONDS);

static constexpr size_t SPACE_WORDS = 65536;
static constexpr size_t OBJECT_COUNT = 600;

/* A space in a heap in which nothing else allocates, and the words that the test has allocated from it. */
struct space_model {
    struct tri_free_space space;
    struct tri_range objects[OBJECT_COUNT];
    bool is_allocated[2 * SPACE_WORDS];
    struct tri_random random;
};

static void set_allocated(struct space_model *model, struct tri_range words, bool is_allocated) {
    for (size_t word = words.start; word < words.end; word++) {
        TRI_CHECK(model->is_allocated[word] != is_allocated &&
                      tri_range_contains(model->space.reserved, word),
                  "word %zu is allocated twice, freed twice, or outside the space", word);
        model->is_allocated[word] = is_allocated;
    }
}

static size_t find_longest_free_run(const struct space_model *model) {
    size_t longest_run_words = 0;
    for (size_t word = model->space.reserved.start, run_words = 0; word < model->space.reserved.end; word++) {
        run_words = model->is_allocated[word] ? 0 : run_words + 1;
        longest_run_words = tri_max(longest_run_words, run_words);
    }
    return longest_run_words;
}

static void fill_space(struct space_model *model) {
    struct tri_chunk_cache cache = {};
    for (struct tri_range *object = model->objects; object < model->objects + OBJECT_COUNT; object++) {
        if (object->start)
            continue;
        const size_t size_words =
            1 + tri_random_next(&model->random) % (tri_random_next(&model->random) % 16 ? 40 : 3000);
        const struct tri_range buffer = tri_free_space_allocate_buffer(
            &model->space, &cache, size_words, size_words + tri_random_next(&model->random) % 100);
        if (!buffer.start)
            continue;
        *object = tri_range(buffer.start, buffer.start + size_words);
        set_allocated(model, *object, true);
        tri_bitmap_set(model->space.starts, buffer.start);
        tri_free_space_retire_buffer(&model->space, &cache, tri_range(object->end, buffer.end));
    }
    tri_free_space_flush_cache(&model->space, &cache);
}

static void free_random_objects_and_begin_sweep(struct space_model *model) {
    tri_bitmap_wipe(model->space.marks, model->space.reserved);
    for (struct tri_range *object = model->objects; object < model->objects + OBJECT_COUNT; object++)
        if (tri_random_next(&model->random) % 2) {
            set_allocated(model, *object, false);
            *object = tri_range(0, 0);
        } else if (object->start) {
            tri_bitmap_set(model->space.marks, object->start);
        }
    tri_free_space_begin_sweep(&model->space);
}

Test(free_space, allocations_never_overlap_and_a_sweep_coalesces_fully) {
    static struct space_model model;
    for (uint64_t seed = 0; seed < 10; seed++) {
        struct fixture *const fixture = fixture_open("epsilon", 2 * SPACE_WORDS * TRI_WORD_BYTES, "");
        struct tri_bitmap starts;
        struct tri_bitmap marks;
        struct tri_error error;
        cr_assert(tri_bitmap_of_words(&starts, fixture->heap, &error) &&
                  tri_bitmap_of_words(&marks, fixture->heap, &error));
        model = (struct space_model){.random = {seed}};
        tri_free_space_init(&model.space, fixture->heap, tri_range(64, 64 + SPACE_WORDS), starts, marks, 64);
        for (unsigned round = 0; round < 40; round++) {
            fill_space(&model);
            while (tri_free_space_sweep(&model.space))
                continue;
            free_random_objects_and_begin_sweep(&model);
            if (round % 2)
                continue; /* In odd rounds, the next allocations sweep lazily. */
            const size_t longest_run_words = find_longest_free_run(&model);
            cr_assert(tri_is_null(tri_free_space_allocate(&model.space, longest_run_words + 1, TRI_MAY_GROW)),
                      "seed %zu", (size_t)seed);
            cr_assert_not(tri_is_null(tri_free_space_allocate(&model.space, longest_run_words, TRI_MAY_GROW)),
                          "seed %zu", (size_t)seed);
            size_t allocated_words = longest_run_words;
            for (size_t i = 0; i < OBJECT_COUNT; i++)
                allocated_words += tri_range_words(model.objects[i]);
            const size_t used_words = tri_free_space_used_words(&model.space);
            cr_assert(used_words >= allocated_words && used_words < allocated_words + OBJECT_COUNT / 10,
                      "seed %zu", (size_t)seed);
        }
        fixture_close(fixture);
    }
}
