/* Seeded tests of the segregated free lists, against a model that records which set contains each chunk. */
#include "util/random.h"

#include <tricolor/toolkit/bins.h>

#include <criterion/criterion.h>
#include <inttypes.h>

TestSuite(bins, .timeout = TRI_TEST_SECONDS);

static constexpr size_t CHUNK_COUNT = 300;
static constexpr uint32_t MAX_CHUNK_WORDS = 3000;
static constexpr unsigned SET_COUNT = 2;
static constexpr unsigned UNLISTED = SET_COUNT;

/* Reports the seed with a failure. It is faster than a Criterion assertion. */
#define CHECK_MODEL(model, condition) TRI_CHECK(condition, "seed %" PRIu64 ": %s", (model)->seed, #condition)

struct chunk {
    struct tri_range words;
    unsigned set_index; /* The set that contains the chunk, or UNLISTED. */
};

struct model {
    uint64_t seed;
    struct tri_random random;
    struct tri_objects objects;
    struct tri_bins sets[SET_COUNT];
    struct chunk chunks[CHUNK_COUNT];
};

/* The size classes as a table: one for each size below 32, then 32, 48, 64, 96 and so on. */
static size_t get_min_class_words(unsigned bin_index) {
    return bin_index < 32 ? bin_index : (size_t)(bin_index % 2 ? 48 : 32) << (bin_index - 32) / 2;
}

static bool is_in_class(size_t size_words, unsigned bin_index) {
    return size_words >= get_min_class_words(bin_index) &&
           (bin_index == TRI_BIN_COUNT - 1 || size_words < get_min_class_words(bin_index + 1));
}

Test(bins, each_size_maps_to_its_size_class) {
    for (size_t size_words = 0; size_words < 5000; size_words++)
        TRI_CHECK(is_in_class(size_words, tri_get_bin_index(size_words)), "size_words %zu", size_words);
    for (unsigned bin_index = 1; bin_index < TRI_BIN_COUNT; bin_index++) {
        cr_assert_eq(tri_get_bin_index(get_min_class_words(bin_index)), bin_index);
        cr_assert_eq(tri_get_bin_index(get_min_class_words(bin_index) - 1), bin_index - 1);
    }
    cr_assert_eq(tri_get_bin_index(SIZE_MAX), TRI_BIN_COUNT - 1);
}

static size_t draw_size_words(struct model *model) {
    return tri_random_log_uniform(&model->random, TRI_MIN_CHUNK_WORDS, MAX_CHUNK_WORDS);
}

/* The chunks are adjacent, so a link that is written outside a chunk damages the next header. */
static void init_model(struct model *model, uint64_t seed) {
    static tri_header memory[1 + CHUNK_COUNT * MAX_CHUNK_WORDS];
    *model = (struct model){.seed = seed, .random = {seed}, .objects.base = memory};
    for (size_t i = 0, start = 1; i < CHUNK_COUNT; start = model->chunks[i++].words.end) {
        model->chunks[i] = (struct chunk){tri_range(start, start + draw_size_words(model)), UNLISTED};
        CHECK_MODEL(model,
                    start < model->chunks[i].words.end && model->chunks[i].words.end <= TRI_COUNT(memory));
        tri_write_filler(model->objects, model->chunks[i].words);
    }
}

static void add_chunk(struct model *model, unsigned set_index, struct chunk *chunk) {
    tri_bins_add(&model->sets[set_index], model->objects, chunk->words);
    chunk->set_index = set_index;
}

/* Checks that `words` is a whole chunk of the set `set_index`, and records that it has been removed. */
static struct chunk *record_removal(struct model *model, unsigned set_index, struct tri_range words) {
    size_t i = 0;
    while (i < CHUNK_COUNT - 1 && model->chunks[i].words.start != words.start)
        i++;
    struct chunk *const chunk = &model->chunks[i];
    CHECK_MODEL(model, chunk->words.start == words.start && chunk->words.end == words.end);
    CHECK_MODEL(model, chunk->set_index == set_index);
    chunk->set_index = UNLISTED;
    return chunk;
}

/* Returns the size of the largest chunk of one set and size class, or 0 if there is none. */
static size_t find_max_words(const struct model *model, unsigned set_index, unsigned bin_index) {
    size_t max_words = 0;
    for (const struct chunk *chunk = model->chunks; chunk < model->chunks + CHUNK_COUNT; chunk++)
        if (chunk->set_index == set_index && is_in_class(tri_range_words(chunk->words), bin_index))
            max_words = tri_max(max_words, tri_range_words(chunk->words));
    return max_words;
}

/* Returns the result of tri_bins_find_fit, after comparing it with the model's. */
static unsigned check_find_fit(const struct model *model, unsigned set_index, size_t size_words) {
    unsigned expected_index = 0;
    while (expected_index < TRI_NO_BIN && !(get_min_class_words(expected_index) >= size_words &&
                                            find_max_words(model, set_index, expected_index)))
        expected_index++;
    CHECK_MODEL(model, tri_bins_find_fit(&model->sets[set_index], size_words) == expected_index);
    return expected_index;
}

static void pop_fitting_chunk(struct model *model, unsigned set_index) {
    const unsigned bin_index = check_find_fit(model, set_index, draw_size_words(model));
    if (bin_index == TRI_NO_BIN)
        return;
    const struct tri_range words = tri_bins_pop(&model->sets[set_index], model->objects, bin_index);
    CHECK_MODEL(model, is_in_class(tri_range_words(words), bin_index));
    record_removal(model, set_index, words);
}

/* Half of the requests are for the exact size of a chunk. */
static void search_for_chunk(struct model *model, unsigned set_index) {
    const size_t size_words =
        tri_random_one_in(&model->random, 2)
            ? draw_size_words(model)
            : tri_range_words(model->chunks[tri_random_below(&model->random, CHUNK_COUNT)].words);
    const bool has_fit = find_max_words(model, set_index, tri_get_bin_index(size_words)) >= size_words;
    const struct tri_range words = tri_bins_search(&model->sets[set_index], model->objects, size_words);
    CHECK_MODEL(model, has_fit ? tri_range_words(words) >= size_words : !tri_range_words(words));
    if (has_fit)
        record_removal(model, set_index, words);
}

/* Moves one batch to an empty set to find out which chunks it has, and then adds those to the other set. */
static void move_batch(struct model *model, unsigned set_index) {
    const unsigned bin_index = check_find_fit(model, set_index, draw_size_words(model));
    if (bin_index == TRI_NO_BIN)
        return;
    struct tri_bins batch = {};
    tri_bins_move_batch(&batch, &model->sets[set_index], model->objects, bin_index);
    CHECK_MODEL(model, tri_bins_find_fit(&batch, 1) == bin_index);
    while (tri_bins_find_fit(&batch, 1) != TRI_NO_BIN)
        add_chunk(model, !set_index,
                  record_removal(model, set_index, tri_bins_pop(&batch, model->objects, bin_index)));
}

static void reassign_chunks(struct model *model, unsigned old_set_index, unsigned new_set_index) {
    for (struct chunk *chunk = model->chunks; chunk < model->chunks + CHUNK_COUNT; chunk++)
        if (chunk->set_index == old_set_index)
            chunk->set_index = new_set_index;
}

static void run_random_operation(struct model *model) {
    const unsigned set_index = tri_random_below(&model->random, SET_COUNT);
    const uint32_t per_mille = tri_random_below(&model->random, 1000);
    if (per_mille < 700) {
        struct chunk *const chunk = &model->chunks[tri_random_below(&model->random, CHUNK_COUNT)];
        if (chunk->set_index == UNLISTED)
            add_chunk(model, set_index, chunk);
    } else if (per_mille < 820) {
        pop_fitting_chunk(model, set_index);
    } else if (per_mille < 940) {
        search_for_chunk(model, set_index);
    } else if (per_mille < 989) {
        move_batch(model, set_index);
    } else if (per_mille < 999) {
        tri_bins_move_all(&model->sets[!set_index], &model->sets[set_index], model->objects);
        reassign_chunks(model, set_index, !set_index);
    } else {
        tri_bins_clear(&model->sets[set_index]);
        reassign_chunks(model, set_index, UNLISTED);
    }
}

Test(bins, random_operations_match_a_model) {
    static struct model model;
    for (uint64_t seed = 0; seed < 30; seed++) {
        init_model(&model, seed);
        for (unsigned i = 0; i < 3000; i++)
            run_random_operation(&model);
        for (unsigned set_index = 0; set_index < SET_COUNT; set_index++)
            for (unsigned bin_index; (bin_index = check_find_fit(&model, set_index, 1)) != TRI_NO_BIN;)
                record_removal(&model, set_index,
                               tri_bins_pop(&model.sets[set_index], model.objects, bin_index));
    }
}

Test(bins, a_full_batch_has_the_batch_size) {
    constexpr size_t CHUNK_WORDS = 8;
    constexpr size_t CHUNKS_PER_BATCH = TRI_BIN_BATCH_WORDS / CHUNK_WORDS;
    constexpr size_t REMAINDER_COUNT = 5;
    static tri_header memory[1 + (2 * CHUNKS_PER_BATCH + REMAINDER_COUNT) * CHUNK_WORDS];
    const struct tri_objects objects = {.base = memory};
    struct tri_bins source = {};
    for (size_t start = 1; start + CHUNK_WORDS <= TRI_COUNT(memory); start += CHUNK_WORDS) {
        tri_write_filler(objects, tri_range(start, start + CHUNK_WORDS));
        tri_bins_add(&source, objects, tri_range(start, start + CHUNK_WORDS));
    }
    const unsigned bin_index = tri_get_bin_index(CHUNK_WORDS);
    const size_t expected_counts[] = {CHUNKS_PER_BATCH, CHUNKS_PER_BATCH, REMAINDER_COUNT};
    for (size_t i = 0; i < TRI_COUNT(expected_counts); i++) {
        struct tri_bins batch = {};
        tri_bins_move_batch(&batch, &source, objects, bin_index);
        size_t chunk_count = 0;
        for (; tri_bins_find_fit(&batch, 1) != TRI_NO_BIN; chunk_count++)
            tri_bins_pop(&batch, objects, bin_index);
        cr_assert_eq(chunk_count, expected_counts[i], "batch %zu has %zu chunks", i, chunk_count);
    }
    cr_assert_eq(tri_bins_find_fit(&source, 1), TRI_NO_BIN);
}
