#include <tricolor/toolkit/large_space.h>

/* The sweep uncommits the pages of a larger object instead of keeping them for zeroing, because much of it
 * may never have been touched. */
static constexpr size_t MAX_RETAINED_WORDS = TRI_BATCH(32 * TRI_MIB, 8 * TRI_KIB) / TRI_WORD_BYTES;

/* The largest page size of any supported system. */
static constexpr size_t MAX_SYSTEM_PAGE_WORDS = 64 * TRI_KIB / TRI_WORD_BYTES;

/* An epoch that is never current, because `space->epoch` is odd. */
static constexpr uint32_t OLD_EPOCH = 2;

static constexpr size_t NO_PAGE = SIZE_MAX;

static size_t count_pages(const struct tri_large_space *space) {
    return tri_range_words(space->words) / space->page_words;
}

static size_t get_page_address(const struct tri_large_space *space, size_t page) {
    return space->words.start + page * space->page_words;
}

static size_t get_page_index(const struct tri_large_space *space, size_t word) {
    return (word - space->words.start) / space->page_words;
}

static struct tri_range get_word_range(const struct tri_large_space *space, struct tri_range pages) {
    return tri_range(get_page_address(space, pages.start), get_page_address(space, pages.end));
}

static size_t count_step_pages(const struct tri_large_space *space) {
    return tri_divide_up(TRI_LARGE_STEP_WORDS, space->page_words);
}

/* The caller holds `lock`. To subtract, it passes a negated `page_count`. */
static void add_page_words(const struct tri_large_space *space, size_t *total_words, size_t page_count) {
    __atomic_store_n(total_words, *total_words + page_count * space->page_words, __ATOMIC_RELAXED);
}

static void free_reservations_in_child(void *context);

bool tri_large_space_init(struct tri_large_space *space, struct tri_heap *heap, struct tri_range words,
                          size_t page_words, struct tri_bitmap marks, struct tri_signal *sweep_event,
                          struct tri_error *error) {
    *space = (struct tri_large_space){.heap = heap,
                                      .words = words,
                                      .page_words = page_words,
                                      .marks = marks,
                                      .sweep_event = sweep_event,
                                      .epoch = 1};
    const size_t bitmap_word_count = tri_divide_up(count_pages(space), TRI_BITS_PER_BITMAP_WORD);
    tri_lock_init(&space->lock);
    space->allocated_pages.words = tri_heap_allocate_table(
        heap, 3 * bitmap_word_count * sizeof(uint64_t) + count_pages(space) * sizeof *space->page_table,
        error);
    if (!space->allocated_pages.words)
        return false;
    space->committed_free_pages.words = space->allocated_pages.words + bitmap_word_count;
    space->dirty_pages.words = space->committed_free_pages.words + bitmap_word_count;
    space->page_table = (struct tri_large_object *)(space->dirty_pages.words + bitmap_word_count);
    return tri_heap_add_fork_reset(heap, free_reservations_in_child, space, error);
}

/* ---- Allocation ---- */

/* Returns the first run of `page_count` committed free pages at or after `page`, or NO_PAGE. */
static size_t find_committed_run(const struct tri_large_space *space, size_t page, size_t page_count) {
    while ((page = tri_bitmap_find_first(space->committed_free_pages, tri_range(page, space->end_page))) +
               page_count <=
           space->end_page) {
        const size_t end =
            tri_bitmap_find_first_clear(space->committed_free_pages, tri_range(page, page + page_count));
        if (end == page + page_count)
            return page;
        page = end;
    }
    return NO_PAGE;
}

/* Returns the lowest run of `page_count` free pages, committed or not, or NO_PAGE. */
static size_t find_free_run(const struct tri_large_space *space, size_t page_count) {
    const size_t end = count_pages(space);
    for (size_t page = space->lowest_free_page;
         (page = tri_bitmap_find_first_clear(space->allocated_pages, tri_range(page, end))) + page_count <=
         end;) {
        const size_t last_allocated =
            tri_bitmap_find_last(space->allocated_pages, tri_range(page, page + page_count));
        if (last_allocated == page + page_count)
            return page;
        page = last_allocated;
    }
    return NO_PAGE;
}

/* Searches the committed pages by next fit. Each size order has a separate rover, so smaller objects fill the
 * gaps that larger ones have skipped. If that fails and `may_commit`, searches all free pages by first fit.
 */
static size_t choose_run(struct tri_large_space *space, size_t page_count, bool may_commit) {
    size_t *const rover = &space->rovers[tri_log2(page_count)];
    const bool has_committed = space->committed_words - space->used_words >= page_count * space->page_words;
    size_t page = has_committed ? find_committed_run(space, *rover, page_count) : NO_PAGE;
    if (page == NO_PAGE && has_committed && *rover)
        page = find_committed_run(space, 0, page_count);
    if (page != NO_PAGE)
        *rover = page + page_count;
    return page == NO_PAGE && may_commit ? find_free_run(space, page_count) : page;
}

static void allocate_pages(struct tri_large_space *space, size_t page, struct tri_large_object object) {
    const struct tri_range pages = tri_range(page, page + object.page_count);
    add_page_words(space, &space->used_words, object.page_count);
    /* Filling the bitmap counts the pages that were not committed. */
    add_page_words(space, &space->committed_words, tri_bitmap_fill(space->committed_free_pages, pages));
    tri_bitmap_clear(space->committed_free_pages, pages);
    tri_bitmap_fill(space->allocated_pages, pages);
    space->page_table[page] = object;
    space->end_page = tri_max(space->end_page, pages.end);
    if (page == space->lowest_free_page)
        space->lowest_free_page =
            tri_bitmap_find_first_clear(space->allocated_pages, tri_range(pages.end, count_pages(space)));
}

static void free_pages(struct tri_large_space *space, struct tri_range pages, bool stay_committed) {
    space->page_table[pages.start].page_count = 0;
    tri_bitmap_clear(space->allocated_pages, pages);
    space->lowest_free_page = tri_min(space->lowest_free_page, pages.start);
    add_page_words(space, &space->used_words, -tri_range_words(pages));
    if (stay_committed) {
        tri_bitmap_fill(space->committed_free_pages, pages);
        tri_bitmap_set_range(space->dirty_pages, pages, false);
    } else {
        add_page_words(space, &space->committed_words, -tri_range_words(pages));
    }
    memset(space->rovers, 0, sizeof space->rovers);
}

/* The threads that would have published these reservations do not exist in the child of a fork. */
static void free_reservations_in_child(void *context) {
    struct tri_large_space *const space = context;
    for (size_t page = 0; page < space->end_page; page++) {
        const struct tri_large_object object = space->page_table[page];
        if (object.page_count && !object.epoch)
            free_pages(space, tri_range(page, page + object.page_count), true);
    }
}

static bool should_stay_committed(const struct tri_large_space *space, struct tri_range pages) {
    return tri_range_words(get_word_range(space, pages)) <= MAX_RETAINED_WORDS;
}

/* Uncommitted pages are already zero. They are marked dirty anyway, so that tri_large_space_zero_and_publish
 * takes their page faults between polls. */
tri_ref tri_large_space_reserve(struct tri_large_space *space, size_t size_words, bool may_commit) {
    const size_t page_count = tri_divide_up(size_words, space->page_words);
    tri_lock(&space->lock);
    const size_t page = choose_run(space, page_count, may_commit);
    if (page != NO_PAGE) {
        struct tri_range uncommitted = tri_range(page, page + page_count);
        if (should_stay_committed(space, uncommitted))
            for (; (uncommitted.start = tri_bitmap_find_first_clear(space->committed_free_pages,
                                                                    uncommitted)) < uncommitted.end;
                 uncommitted.start++)
                tri_bitmap_claim(space->dirty_pages, uncommitted.start, false);
        allocate_pages(space, page, (struct tri_large_object){(uint32_t)page_count, 0});
    }
    tri_unlock(&space->lock);
    return page == NO_PAGE ? tri_null() : tri_ref_at(get_page_address(space, page));
}

/* Returns the first run of pages in `pages` that are dirty and not in `except`, limited to one step. Returns
 * an empty range if there is none. `except.words` may be null. */
static struct tri_range find_dirty_run(const struct tri_large_space *space, struct tri_bitmap except,
                                       struct tri_range pages) {
    const size_t start = except.words ? tri_bitmap_find_first_except(space->dirty_pages, except, pages)
                                      : tri_bitmap_find_first(space->dirty_pages, pages);
    pages = tri_range(start, tri_min(start + count_step_pages(space), pages.end));
    pages.end = except.words ? tri_bitmap_find_first(except, pages) : pages.end;
    return tri_range(start, tri_bitmap_find_first_clear(space->dirty_pages, pages));
}

static void zero_pages(const struct tri_large_space *space, struct tri_range pages) {
    const struct tri_range words = get_word_range(space, pages);
    tri_zero_words(&tri_heap_objects(space->heap).base[words.start].bits, tri_range_words(words));
}

static void publish_object(struct tri_large_space *space, size_t page, uint32_t epoch) {
    tri_lock(&space->lock);
    tri_bitmap_clear(space->dirty_pages, tri_range(page, page + space->page_table[page].page_count));
    space->page_table[page].epoch = epoch;
    tri_unlock(&space->lock);
}

void tri_large_space_publish(struct tri_large_space *space, tri_ref object) {
    publish_object(space, get_page_index(space, object.bits), OLD_EPOCH);
}

void tri_large_space_zero_and_publish(struct tri_large_space *space, tri_ref object, struct tri_mutator *m) {
    const size_t page = get_page_index(space, object.bits);
    const struct tri_range pages = tri_range(page, page + space->page_table[page].page_count);
    for (struct tri_range step = {page, page};;) {
        step = find_dirty_run(space, (struct tri_bitmap){}, tri_range(step.end, pages.end));
        if (step.start >= step.end)
            break;
        zero_pages(space, step);
        if (m)
            tri_poll(m);
    }
    publish_object(space, page, space->epoch);
}

bool tri_large_space_zero_free_pages(struct tri_large_space *space) {
    tri_lock(&space->lock);
    const struct tri_range pages =
        find_dirty_run(space, space->allocated_pages, tri_range(0, space->end_page));
    zero_pages(space, pages);
    tri_bitmap_clear(space->dirty_pages, pages);
    tri_unlock(&space->lock);
    return pages.start < pages.end;
}

bool tri_large_space_has_free_run(const struct tri_large_space *space, size_t size_words) {
    return find_free_run(space, tri_divide_up(size_words, space->page_words)) != NO_PAGE;
}

bool tri_large_space_has_committed_run(struct tri_large_space *space, size_t size_words) {
    tri_lock(&space->lock);
    const size_t page = find_committed_run(space, 0, tri_divide_up(size_words, space->page_words));
    tri_unlock(&space->lock);
    return page != NO_PAGE;
}

static bool is_uncommitted(const struct tri_large_space *space, size_t page) {
    return page < count_pages(space) && !tri_bitmap_test(space->allocated_pages, page) &&
           !tri_bitmap_test(space->committed_free_pages, page);
}

/* tri_heap_zero_range uncommits only whole system pages. Including adjacent uncommitted pages lets it release
 * the system pages at both ends of `pages`. */
static struct tri_range extend_over_uncommitted(const struct tri_large_space *space, struct tri_range pages) {
    const struct tri_range words = get_word_range(space, pages);
    while (get_page_address(space, pages.start) + MAX_SYSTEM_PAGE_WORDS > words.start &&
           is_uncommitted(space, pages.start - 1))
        pages.start--;
    while (get_page_address(space, pages.end) < words.end + MAX_SYSTEM_PAGE_WORDS &&
           is_uncommitted(space, pages.end))
        pages.end++;
    return pages;
}

bool tri_large_space_uncommit_free_pages(struct tri_large_space *space) {
    tri_lock(&space->lock);
    const size_t last = tri_bitmap_find_last(space->committed_free_pages, tri_range(0, space->end_page));
    const bool has_committed = last < space->end_page;
    if (has_committed) {
        struct tri_range pages = tri_range(last, last + 1);
        while (pages.start && tri_range_words(pages) < count_step_pages(space) &&
               tri_bitmap_test(space->committed_free_pages, pages.start - 1))
            pages.start--;
        tri_heap_zero_range(space->heap, get_word_range(space, extend_over_uncommitted(space, pages)));
        tri_bitmap_clear(space->dirty_pages, pages);
        tri_bitmap_clear(space->committed_free_pages, pages);
        add_page_words(space, &space->committed_words, -tri_range_words(pages));
    }
    tri_unlock(&space->lock);
    return has_committed;
}

/* ---- Iteration and collection ---- */

/* Returns the first page, at or after `page`, at which an object or reservation starts, and copies its entry
 * to `*object`. If there is none, `object->page_count` is 0. */
static size_t find_next_object(struct tri_large_space *space, size_t page, struct tri_large_object *object) {
    tri_lock(&space->lock);
    /* `page` may be inside an object that a mutator has allocated since the previous call. */
    while ((page = tri_bitmap_find_first(space->allocated_pages, tri_range(page, space->end_page))) <
               space->end_page &&
           !space->page_table[page].page_count)
        page++;
    *object = page < space->end_page ? space->page_table[page] : (struct tri_large_object){};
    tri_unlock(&space->lock);
    return page;
}

#define EACH_OBJECT(page, object, space)                                                          \
    for (size_t page = 0; (page) = find_next_object(space, page, &(object)), (object).page_count; \
         (page) += (object).page_count)

void tri_large_space_visit_objects(struct tri_large_space *space, tri_large_object_fn *visit, void *context) {
    size_t destination_page = 0;
    struct tri_large_object object;
    EACH_OBJECT (page, object, space) {
        if (object.epoch)
            visit(context, tri_ref_at(get_page_address(space, page)),
                  get_page_address(space, destination_page));
        destination_page = (object.epoch ? destination_page : page) + object.page_count;
    }
}

/* Uncommits the vacated pages after each step, so that the move needs little extra memory. */
static void move_object_down(const struct tri_large_space *space, struct tri_range source,
                             size_t destination) {
    tri_header *const base = tri_heap_objects(space->heap).base;
    const size_t end = destination + tri_range_words(source);
    while (source.start < source.end) {
        const size_t size_words = tri_min(tri_range_words(source), TRI_LARGE_STEP_WORDS);
        memmove(base + destination, base + source.start, size_words * TRI_WORD_BYTES);
        destination += size_words;
        source.start += size_words;
        if (source.start > end)
            tri_heap_zero_range(space->heap,
                                tri_range(tri_max(source.start - size_words, end), source.start));
    }
}

void tri_large_space_compact(struct tri_large_space *space) {
    TRI_COVER("large objects slide together");
    size_t destination_page = 0;
    struct tri_large_object object;
    EACH_OBJECT (page, object, space) {
        destination_page = object.epoch ? destination_page : page;
        if (page != destination_page) {
            const struct tri_range pages = tri_range(page, page + object.page_count);
            move_object_down(space, get_word_range(space, pages), get_page_address(space, destination_page));
            free_pages(space, pages, false);
            allocate_pages(space, destination_page, object);
            tri_bitmap_clear(space->dirty_pages,
                             tri_range(destination_page, destination_page + object.page_count));
        }
        destination_page += object.page_count;
    }
}

static void clear_mark(const struct tri_large_space *space, size_t page) {
    tri_bitmap_clear(space->marks,
                     tri_range(get_page_address(space, page), get_page_address(space, page) + 1));
}

void tri_large_space_clear_marks(struct tri_large_space *space) {
    struct tri_large_object object;
    EACH_OBJECT (page, object, space)
        clear_mark(space, page);
}

/* Returns false if `yields` and the cycle has been aborted. A partly zeroed object is still unreachable, so
 * the next sweep frees it. */
static bool free_object(struct tri_large_space *space, struct tri_range pages, bool yields) {
    const size_t step_words = yields ? TRI_COMMIT_STEP_WORDS : MAX_RETAINED_WORDS;
    for (struct tri_range words = get_word_range(space, pages);
         !should_stay_committed(space, pages) && words.start < words.end;) {
        const size_t end = tri_min(tri_round_up(words.start + 1, step_words), words.end);
        tri_heap_zero_range(space->heap, tri_range(words.start, end));
        if (yields && !tri_yield(space->heap))
            return false;
        words.start = end;
    }
    tri_lock(&space->lock);
    free_pages(space, pages, should_stay_committed(space, pages));
    tri_unlock(&space->lock);
    return !yields || tri_yield(space->heap);
}

bool tri_large_space_sweep(struct tri_large_space *space, bool yields) {
    struct tri_large_object object;
    EACH_OBJECT (page, object, space) {
        const bool is_new = object.epoch == space->epoch || !object.epoch;
        if (object.epoch == space->epoch && !TRI_FAULT("new-large-object-stays-old"))
            clear_mark(space, page);
        if (!is_new && !tri_bitmap_test(space->marks, get_page_address(space, page)) &&
            !free_object(space, tri_range(page, page + object.page_count), yields))
            return false;
    }
    if (space->sweep_event)
        tri_signal_raise(space->sweep_event);
    return true;
}

struct tri_range tri_large_space_get_span(const struct tri_large_space *space) {
    return get_word_range(space, tri_range(0, space->end_page));
}

bool tri_large_space_has_object(const struct tri_large_space *space, tri_ref object) {
    const size_t page = get_page_index(space, object.bits);
    return page < count_pages(space) && get_page_address(space, page) == object.bits &&
           space->page_table[page].page_count;
}

void tri_large_space_report_occupancy(struct tri_large_space *space, struct tri_surveyor *visitor) {
    struct tri_range words = tri_range(space->words.start, space->words.start);
    if (!tri_survey_has_map(visitor))
        words.end += tri_large_space_get_used_words(space);
    tri_survey_add_space(
        visitor, (struct tri_space){"large", TRI_SPACE_OLD, words, words.end, tri_range_words(words)});
    if (!tri_survey_has_map(visitor))
        return;
    struct tri_large_object object;
    EACH_OBJECT (page, object, space) {
        words = tri_range(get_page_address(space, page), get_page_address(space, page + object.page_count));
        tri_survey_add_space(
            visitor, (struct tri_space){"large", TRI_SPACE_OLD, words, words.end, tri_range_words(words)});
    }
}
