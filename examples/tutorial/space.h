/* ---- One space with free lists, and a collection of it that stops the world ---- */
#include <tricolor/toolkit/free_space.h>
#include <tricolor/toolkit/whole_heap.h>

/* This is the first member of the collector's state, so every hook can cast `self` to it. */
struct space {
    struct tri_whole_heap whole; /* the heap's sizes, and a marker for pauses */
    struct tri_free_space lists;
};

static const struct tri_phase FULL_SWEEP = {.name = "sweep", .title = "Phase 2: Sweep"};

static void resize_space(void *self, size_t capacity_words, bool is_pressed) {
    (void)is_pressed;
    tri_free_space_resize(&((struct space *)self)->lists, capacity_words);
}

/* `collect_all` runs in a pause when an allocation fails. */
static bool init_space(struct space *space, struct tri_heap *heap, tri_phase_fn *collect_all,
                       struct tri_error *error) {
    struct tri_whole_heap *const whole = &space->whole;
    struct tri_range words;
    struct tri_bitmap starts;
    struct tri_bitmap marks;
    *whole = (struct tri_whole_heap){.heap = heap, .resize = resize_space, .collect = collect_all};
    if (!tri_whole_heap_read_sizes(whole, 1, error) ||
        !tri_heap_reserve(heap, whole->bounds.max_words * TRI_WORD_BYTES, TRI_CARD_WORDS * TRI_WORD_BYTES,
                          &words, error) ||
        !tri_bitmap_of_words(&starts, heap, error) || !tri_bitmap_of_words(&marks, heap, error))
        return false;
    whole->objects = tri_heap_objects(heap);
    tri_free_space_init(&space->lists, heap, words, starts, marks, TRI_CARD_WORDS);
    resize_space(space, whole->bounds.initial_words, false);
    return tri_whole_heap_use_marker(whole, marks, error);
}

static struct tri_range space_refill(void *self, size_t min_words, size_t max_words) {
    return tri_free_space_allocate_run(&((struct space *)self)->lists, min_words, max_words,
                                       TRI_WITHIN_CAPACITY);
}

/* Records the bounds of the marked objects in `cards`, which the sweep needs. Allocation records in
 * lists.starts only where each TLAB starts. */
static void outline(const struct space *space, struct tri_range cards, bool mutators_run) {
    const struct tri_objects objects = space->whole.objects;
    const size_t top = tri_free_space_span(&space->lists).end;
    for (size_t card = cards.start; card < cards.end; card++)
        for (uint64_t marks = tri_bitmap_cell(space->lists.marks, card); marks;) {
            const size_t start = card * TRI_CARD_WORDS + tri_pop_bit(&marks);
            const size_t end = start + tri_size_words(objects, tri_header_at(objects, tri_ref_at(start)));
            tri_bitmap_claim(space->lists.starts, start, mutators_run);
            if (end < top)
                tri_bitmap_claim(space->lists.starts, end, mutators_run);
        }
}

static void sweep_all(void *self) {
    struct space *const space = self;
    const struct tri_range span = tri_free_space_span(&space->lists);
    outline(space, tri_cards_over(span), false);
    tri_free_space_sweep_all(&space->lists);
    tri_bitmap_wipe(space->lists.marks, span);
}

static void mark_and_sweep(void *self) {
    struct space *const space = self;
    tri_whole_heap_mark(&space->whole);
    tri_step(space->whole.heap, &FULL_SWEEP, sweep_all, space);
}

/* An object that is too large for a TLAB gets a dedicated range of words. */
static tri_ref allocate_object(void *self, size_t size_words) {
    const struct tri_collector *const collector = tri_heap_collector(((struct space *)self)->whole.heap);
    return tri_ref_at(collector->refill(self, size_words, size_words).start);
}

static struct tri_usage get_usage(const void *self) {
    const struct tri_free_space *const lists = &((const struct space *)self)->lists;
    return (struct tri_usage){tri_free_space_used_words(lists) * TRI_WORD_BYTES,
                              tri_free_space_capacity_words(lists) * TRI_WORD_BYTES};
}

static void visit_spaces(void *self, struct tri_surveyor *surveyor) {
    tri_free_space_survey(&((const struct space *)self)->lists, "heap", surveyor);
}

static bool is_allocated(const void *self, tri_ref object) {
    return tri_free_space_has_in_use(&((const struct space *)self)->lists, object);
}

#define SPACE_HOOKS                                                                                        \
    .allocate = allocate_object, .usage = get_usage, .survey = visit_spaces, .is_allocated = is_allocated, \
    .nursery_words = tri_whole_heap_nursery_words
