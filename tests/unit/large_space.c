/* Seeded tests of the large space, against a model that records the state of each page and object. */
#include "support/each_collector.h"
#include "util/random.h"

#include <tricolor/toolkit/large_space.h>

#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(large_space, .timeout = TRI_TEST_SECONDS);

/* The pages span several bitmap words, and the longest object takes several steps to zero or move. */
static constexpr size_t PAGE_COUNT = 150;
static constexpr size_t STEP_PAGES = 8;
static constexpr size_t PAGE_WORDS = TRI_LARGE_STEP_WORDS / STEP_PAGES;
static constexpr uint32_t MAX_OBJECT_PAGES = 20;
static constexpr size_t NO_PAGE = SIZE_MAX;

/* Reports the seed with a failure. It is faster than a Criterion assertion. */
#define CHECK_MODEL(model, condition) TRI_CHECK(condition, "seed %" PRIu64 ": %s", (model)->seed, #condition)

/* Creates a space at the end of a heap in which nothing else allocates. */
static struct fixture *open_space(struct tri_large_space *space, size_t page_count) {
    const size_t size_words = page_count * PAGE_WORDS;
    struct fixture *const fixture = fixture_open("epsilon", size_words * TRI_WORD_BYTES + TRI_MIB, "");
    const size_t end = tri_heap_extent_words(fixture->heap);
    struct tri_bitmap marks;
    struct tri_error error;
    cr_assert(tri_bitmap_of_words(&marks, fixture->heap, &error) &&
                  tri_large_space_init(space, fixture->heap, tri_range(end - size_words, end), PAGE_WORDS,
                                       marks, nullptr, &error),
              "%s", error.message);
    return fixture;
}

enum page_state { UNCOMMITTED, COMMITTED_FREE, ALLOCATED };

struct object {
    size_t page_count; /* 0 if no object or reservation starts at this page. */
    uint64_t pattern; /* The contents of the first page; each later page has one more. 0 for a reservation. */
    bool is_new;      /* Published in the current epoch. */
    bool is_marked;
};

struct model {
    uint64_t seed;
    struct tri_random random;
    struct tri_large_space space;
    enum page_state pages[PAGE_COUNT];
    struct object objects[PAGE_COUNT]; /* Indexed by first page. */
};

static size_t get_address(const struct model *model, size_t page) {
    return model->space.words.start + page * PAGE_WORDS;
}

/* The tests read and write only the first and the last word of each page. */
static void write_page(const struct model *model, size_t page, uint64_t bits) {
    tri_header *const words = tri_heap_objects(model->space.heap).base + get_address(model, page);
    words[0].bits = words[PAGE_WORDS - 1].bits = bits;
}

static bool has_page_contents(const struct model *model, size_t page, uint64_t bits) {
    const tri_header *const words = tri_heap_objects(model->space.heap).base + get_address(model, page);
    return words[0].bits == bits && words[PAGE_WORDS - 1].bits == bits;
}

static void set_page_states(struct model *model, size_t first_page, size_t page_count,
                            enum page_state state) {
    for (size_t page = first_page; page < first_page + page_count; page++)
        model->pages[page] = state;
}

static bool is_free_run(const struct model *model, size_t first_page, size_t page_count,
                        bool must_be_committed) {
    for (size_t page = first_page; page < first_page + page_count; page++)
        if (page >= PAGE_COUNT || model->pages[page] == ALLOCATED ||
            (must_be_committed && model->pages[page] == UNCOMMITTED))
            return false;
    return true;
}

static size_t find_lowest_run(const struct model *model, size_t page_count, bool must_be_committed) {
    for (size_t page = 0; page < PAGE_COUNT; page++)
        if (is_free_run(model, page, page_count, must_be_committed))
            return page;
    return NO_PAGE;
}

/* Any committed run may be chosen. If there is none, the result must be the lowest free run. */
static void reserve_object(struct model *model) {
    const size_t page_count = tri_random_log_uniform(&model->random, 1, MAX_OBJECT_PAGES);
    const size_t size_words =
        page_count * PAGE_WORDS - (tri_random_one_in(&model->random, 2) ? 0 : PAGE_WORDS - 1);
    const bool may_commit = !tri_random_one_in(&model->random, 4);
    const size_t lowest_page = find_lowest_run(model, page_count, false);
    const bool has_committed_run = find_lowest_run(model, page_count, true) != NO_PAGE;
    CHECK_MODEL(model, tri_large_space_has_free_run(&model->space, size_words) == (lowest_page != NO_PAGE));

    const tri_ref object = tri_large_space_reserve(&model->space, size_words, may_commit);
    CHECK_MODEL(model, !tri_is_null(object) == (has_committed_run || (may_commit && lowest_page != NO_PAGE)));
    if (tri_is_null(object))
        return;
    const size_t page = (object.bits - model->space.words.start) / PAGE_WORDS;
    CHECK_MODEL(model, object.bits == get_address(model, page));
    CHECK_MODEL(model, has_committed_run ? is_free_run(model, page, page_count, true) : page == lowest_page);
    set_page_states(model, page, page_count, ALLOCATED);
    model->objects[page] = (struct object){.page_count = page_count};
}

static void publish_object(struct model *model, size_t first_page) {
    struct object *const object = &model->objects[first_page];
    const tri_ref reference = tri_ref_at(get_address(model, first_page));
    object->is_new = !tri_random_one_in(&model->random, 4);
    object->pattern = tri_random_between(&model->random, 1, UINT32_MAX);
    if (object->is_new)
        tri_large_space_zero_and_publish(&model->space, reference, nullptr);
    else
        tri_large_space_publish(&model->space, reference);
    for (size_t i = 0; i < object->page_count; i++) {
        CHECK_MODEL(model, !object->is_new || has_page_contents(model, first_page + i, 0));
        write_page(model, first_page + i, object->pattern + i);
    }
}

/* Some reservations stay unpublished across sweeps and compactions. */
static void publish_some_objects(struct model *model) {
    for (size_t page = 0; page < PAGE_COUNT; page++)
        if (model->objects[page].page_count && !model->objects[page].pattern &&
            !tri_random_one_in(&model->random, 4))
            publish_object(model, page);
}

static void clear_marks(struct model *model) {
    tri_large_space_clear_marks(&model->space);
    for (size_t page = 0; page < PAGE_COUNT; page++)
        model->objects[page].is_marked = false;
}

static void begin_epoch(struct model *model) {
    tri_large_space_begin_epoch(&model->space);
    for (size_t page = 0; page < PAGE_COUNT; page++)
        model->objects[page].is_new = false;
    clear_marks(model);
}

static void mark_some_objects_and_sweep(struct model *model) {
    for (size_t page = 0; page < PAGE_COUNT; page++)
        if (model->objects[page].pattern && tri_random_one_in(&model->random, 2)) {
            tri_bitmap_set(model->space.marks, get_address(model, page));
            model->objects[page].is_marked = true;
        }
    CHECK_MODEL(model, tri_large_space_sweep(&model->space, false));
    for (size_t page = 0; page < PAGE_COUNT; page++) {
        struct object *const object = &model->objects[page];
        if (object->is_new) {
            object->is_marked = false;
        } else if (object->pattern && !object->is_marked) {
            set_page_states(model, page, object->page_count, COMMITTED_FREE);
            *object = (struct object){};
        }
    }
}

/* The pages of a reservation may be dirty too, but only the thread that reserved them may write them. */
static void zero_all_free_pages(struct model *model) {
    const tri_header *const base = tri_heap_objects(model->space.heap).base;
    uint64_t expected_bits[PAGE_COUNT];
    for (size_t page = 0; page < PAGE_COUNT; page++)
        expected_bits[page] = model->pages[page] == ALLOCATED ? base[get_address(model, page)].bits : 0;
    for (size_t step_count = 0; tri_large_space_zero_free_pages(&model->space); step_count++)
        CHECK_MODEL(model, step_count < PAGE_COUNT);
    for (size_t page = 0; page < PAGE_COUNT; page++)
        CHECK_MODEL(model, has_page_contents(model, page, expected_bits[page]));
}

static void uncommit_highest_pages(struct model *model) {
    size_t end = PAGE_COUNT;
    while (end && model->pages[end - 1] != COMMITTED_FREE)
        end--;
    CHECK_MODEL(model, tri_large_space_uncommit_free_pages(&model->space) == (end != 0));
    for (size_t i = 0; i < STEP_PAGES && end && model->pages[end - 1] == COMMITTED_FREE; i++)
        model->pages[--end] = UNCOMMITTED;
}

struct moves {
    size_t count;
    struct {
        size_t old_address;
        size_t new_address;
    } entries[PAGE_COUNT];
};

static void record_move(void *context, tri_ref object, size_t new_address) {
    struct moves *const moves = context;
    moves->entries[moves->count].old_address = object.bits;
    moves->entries[moves->count++].new_address = new_address;
}

/* The addresses that tri_large_space_visit_objects predicts must be those that the compaction uses. */
static void compact_objects(struct model *model) {
    struct moves moves = {};
    clear_marks(model);
    tri_large_space_visit_objects(&model->space, record_move, &moves);
    tri_large_space_compact(&model->space);

    size_t move_index = 0;
    for (size_t page = 0, destination_page = 0; page < PAGE_COUNT; page++) {
        const struct object object = model->objects[page];
        if (object.pattern) {
            CHECK_MODEL(model, moves.entries[move_index].old_address == get_address(model, page));
            CHECK_MODEL(model, moves.entries[move_index].new_address == get_address(model, destination_page));
            move_index++;
            model->objects[page] = (struct object){};
            model->objects[destination_page] = object;
            set_page_states(model, page, object.page_count, UNCOMMITTED);
            set_page_states(model, destination_page, object.page_count, ALLOCATED);
            destination_page += object.page_count;
        } else if (object.page_count) {
            destination_page = page + object.page_count;
        }
    }
    CHECK_MODEL(model, move_index == moves.count);
}

static void check_objects(const struct model *model) {
    const struct tri_large_space *const space = &model->space;
    for (size_t page = 0; page < PAGE_COUNT; page++) {
        const struct object *const object = &model->objects[page];
        const size_t address = get_address(model, page);
        CHECK_MODEL(model,
                    tri_large_space_has_object(space, tri_ref_at(address)) == (object->page_count != 0));
        CHECK_MODEL(model, !tri_large_space_has_object(space, tri_ref_at(address + 1)));
        CHECK_MODEL(model, tri_bitmap_test(space->marks, address) == object->is_marked);
        for (size_t i = 0; object->pattern && i < object->page_count; i++)
            CHECK_MODEL(model, has_page_contents(model, page + i, object->pattern + i));
    }
}

static void check_pages(const struct model *model) {
    const struct tri_large_space *const space = &model->space;
    size_t used_words = 0;
    size_t committed_words = 0;
    for (size_t page = 0; page < PAGE_COUNT; page++) {
        const enum page_state state = model->pages[page];
        used_words += state == ALLOCATED ? PAGE_WORDS : 0;
        committed_words += state != UNCOMMITTED ? PAGE_WORDS : 0;
        CHECK_MODEL(model, state != UNCOMMITTED || has_page_contents(model, page, 0));
        CHECK_MODEL(model, state != ALLOCATED ||
                               tri_range_contains(tri_large_space_get_span(space), get_address(model, page)));
    }
    CHECK_MODEL(model, tri_large_space_get_used_words(space) == used_words);
    CHECK_MODEL(model, tri_large_space_get_committed_words(space) == committed_words);
}

static void run_random_operation(struct model *model) {
    const uint32_t percent = tri_random_below(&model->random, 100);
    if (percent < 60)
        reserve_object(model);
    else if (percent < 75)
        publish_some_objects(model);
    else if (percent < 82)
        begin_epoch(model);
    else if (percent < 88)
        mark_some_objects_and_sweep(model);
    else if (percent < 91)
        zero_all_free_pages(model);
    else if (percent < 98)
        uncommit_highest_pages(model);
    else
        compact_objects(model);
}

Test(large_space, random_operations_match_a_model) {
    static struct model model;
    for (uint64_t seed = 0; seed < 10; seed++) {
        model = (struct model){.seed = seed, .random = {seed}};
        struct fixture *const fixture = open_space(&model.space, PAGE_COUNT);
        for (unsigned i = 0; i < 1000; i++) {
            run_random_operation(&model);
            check_objects(&model);
            check_pages(&model);
        }
        fixture_close(fixture);
    }
}

Test(large_space, the_sweep_uncommits_an_object_of_more_than_32_mib) {
    constexpr size_t SIZE_WORDS = 32 * TRI_MIB / TRI_WORD_BYTES + PAGE_WORDS;
    struct tri_large_space space;
    struct fixture *const fixture = open_space(&space, SIZE_WORDS / PAGE_WORDS);
    const tri_ref object = tri_large_space_reserve(&space, SIZE_WORDS, true);
    cr_assert_not(tri_is_null(object));
    tri_large_space_zero_and_publish(&space, object, nullptr);
    tri_header *const words = tri_heap_objects(fixture->heap).base + object.bits;
    words[0].bits = words[SIZE_WORDS - 1].bits = 1;

    tri_large_space_begin_epoch(&space);
    cr_assert(tri_large_space_sweep(&space, false));
    cr_assert_eq(tri_large_space_get_committed_words(&space), 0);
    cr_assert(words[0].bits == 0 && words[SIZE_WORDS - 1].bits == 0);
    fixture_close(fixture);
}

Test(large_space, the_child_of_a_fork_frees_reservations_and_keeps_objects) {
    struct tri_large_space space;
    struct fixture *const fixture = open_space(&space, PAGE_COUNT);
    const tri_ref published = tri_large_space_reserve(&space, 2 * PAGE_WORDS, true);
    const tri_ref reserved = tri_large_space_reserve(&space, 3 * PAGE_WORDS, true);
    cr_assert(!tri_is_null(published) && !tri_is_null(reserved));
    tri_large_space_zero_and_publish(&space, published, nullptr);

    const pid_t pid = fork();
    if (pid == 0)
        _exit(tri_large_space_get_used_words(&space) == 2 * PAGE_WORDS ? 0 : 1);
    int status = -1;
    cr_assert_eq(waitpid(pid, &status, 0), pid);
    cr_expect_eq(status, 0);
    cr_expect_eq(tri_large_space_get_used_words(&space), 5 * PAGE_WORDS);
    fixture_close(fixture);
}
