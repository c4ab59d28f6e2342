/* Copying objects out of the relocation set. Three kinds of thread copy: mutators in the load barrier, the
 * cycle thread in the flip pause, and the concurrent GC workers. All follow the protocol of forwarding.h. */
#include "relocate.h"

static const struct tri_counter MUTATOR_COPIES = {"mutator-copies", "objects",
                                                  "Objects that mutators copied in the load barrier."};
static const struct tri_counter FAILED_REGIONS = {
    "regions-stayed", "regions",
    "Regions of the relocation set that were not freed, because a copy could not be allocated."};

const struct tri_counter *const tri_relocate_counters[] = {&MUTATOR_COPIES, &FAILED_REGIONS, nullptr};

/* Smaller copy buffers waste less memory in each thread, but acquire `paced.lock` more often. */
constexpr size_t BUFFERS_PER_REGION = 16;

/* A mutator updates the heap's shared counters once for this many heals. */
constexpr size_t HEALS_PER_FLUSH = 1024;

/* Reading the clock costs about as much as copying a small object, so a mutator times only one such copy in
 * COPY_SAMPLE_PERIOD. The period is prime, so that it does not follow the shape of a data structure. */
constexpr size_t COPY_SAMPLE_PERIOD = TRI_BATCH(31, 2);
constexpr size_t MAX_SAMPLED_WORDS = 256;

/* A GC worker yields to a pending safepoint after evacuating this many blocks of a forwarding table. */
constexpr size_t BLOCKS_PER_YIELD = TRI_BATCH(32, 1);

/* ---- Copying ---- */

/* Refills `buffer` if it has fewer than `size_words`, extending it if the new words are adjacent. Returns
 * false on failure. Mutators leave the last free region to the GC workers, which need it to free other
 * regions. */
static bool ensure_buffer_space(struct relocate *gc, struct tri_range *buffer, size_t size_words,
                                bool is_mutator) {
    if (size_words <= tri_range_words(*buffer))
        return true;
    const size_t buffer_words = tri_regions_get_region_words(&gc->paced.regions) / BUFFERS_PER_REGION;
    tri_lock(&gc->paced.lock);
    const struct tri_range allocated =
        TRI_FAILPOINT() ? tri_range(0, 0)
                        : tri_relocate_allocate_words(gc, &gc->copy_region, size_words,
                                                      tri_max(buffer_words, size_words), is_mutator);
    tri_unlock(&gc->paced.lock);
    if (!allocated.start)
        return false;
    const bool is_adjacent =
        allocated.start == buffer->end &&
        relocate_get_region_index(gc, buffer->start) == relocate_get_region_index(gc, allocated.start);
    *buffer = tri_range(is_adjacent ? buffer->start : allocated.start, allocated.end);
    return true;
}

static size_t get_size_words(const struct relocate *gc, size_t address) {
    return tri_size_words(gc->paced.objects, tri_header_at(gc->paced.objects, tri_ref_at(address)));
}

/* Returns the object's new address, or 0 if no copy can be allocated. The caller must retain the table that
 * contains `entry`. */
TRI_INLINE size_t copy_object(struct relocate *gc, size_t old_address, size_t size_words, tri_bits *entry,
                              struct tri_range *buffer, size_t *copied_words, bool is_mutator) {
    const struct tri_objects objects = gc->paced.objects;
    if (!ensure_buffer_space(gc, buffer, size_words, is_mutator))
        return 0;
    memcpy(objects.base + buffer->start, objects.base + old_address, size_words * TRI_WORD_BYTES);
    const size_t existing_address = forwarding_install_entry(entry, buffer->start);
    if (existing_address) {
        TRI_COVER("a thread loses the race to copy an object");
        return existing_address;
    }
    *copied_words += size_words;
    buffer->start += size_words;
    return buffer->start - size_words;
}

/* ---- The load barrier ---- */

/* Returns the number of copies that a timing of this one represents, or 0 if it is not to be timed. A copy
 * that refills the buffer may wait for the lock, so it is always timed. */
static size_t choose_sample_period(struct relocate_thread *thread, size_t size_words) {
    if (thread->is_flip)
        return 0;
    if (size_words > tri_min(MAX_SAMPLED_WORDS, tri_range_words(thread->copy_buffer)))
        return 1;
    return ++thread->small_copy_count % COPY_SAMPLE_PERIOD == 0 ? COPY_SAMPLE_PERIOD : 0;
}

/* Like copy_object, but also releases `forwarding`, and reports the copy as an assist. */
static size_t copy_and_release(struct relocate *gc, struct relocate_thread *thread,
                               struct forwarding *forwarding, size_t old_address, tri_bits *entry) {
    const size_t size_words = get_size_words(gc, old_address);
    const size_t sample_period = choose_sample_period(thread, size_words);
    const uint64_t start_ns = sample_period ? tri_begin_assist() : 0;
    thread->copy_count++;
    const size_t new_address =
        copy_object(gc, old_address, size_words, entry, &thread->copy_buffer, &thread->copied_words, true);
    tri_relocate_release_forwarding(forwarding);
    if (sample_period)
        tri_report_sampled_assist(gc->paced.heap, "copy", start_ns, sample_period);
    return new_address;
}

/* Closing waits for the threads that are copying from the region, which is a stall for a mutator. */
static void close_forwarding(const struct relocate *gc, const struct relocate_thread *thread,
                             struct forwarding *forwarding) {
    const bool is_mutator = thread && !thread->is_flip;
    const uint64_t start_ns = is_mutator ? tri_now_ns() : 0;
    tri_relocate_close_forwarding(forwarding);
    if (is_mutator)
        tri_report_stall(gc->paced.heap, "forwarding", start_ns);
}

/* Returns the address at which the object stays until the next flip: that of its copy, or `old_address` if
 * the table was closed before any thread copied it. */
static size_t relocate_object(struct relocate *gc, struct relocate_thread *thread,
                              struct forwarding *forwarding, size_t old_address) {
    tri_bits *const entry = forwarding_get_entry(forwarding, old_address);
    size_t new_address = forwarding_read_entry(entry);
    if (new_address)
        return new_address;
    if (thread && tri_relocate_retain_forwarding(forwarding))
        new_address = copy_and_release(gc, thread, forwarding, old_address, entry);
    if (new_address || (thread && TRI_FAULT("evac-oom-stale-ref")))
        return new_address ? new_address : old_address;
    TRI_COVER("a thread cannot copy an object, and closes its forwarding table");
    close_forwarding(gc, thread, forwarding);
    new_address = forwarding_read_entry(entry);
    return new_address ? new_address : old_address;
}

/* `thread` is null for the marker. It never copies, because every table is closed before marking starts. */
static size_t get_final_address(struct relocate *gc, struct relocate_thread *thread, size_t address) {
    struct forwarding *const forwarding = gc->regions[relocate_get_region_index(gc, address)].forwarding;
    return forwarding ? relocate_object(gc, thread, forwarding, address) : address;
}

void tri_relocate_flush_counters(const struct relocate *gc, struct relocate_thread *thread) {
    tri_count(gc->paced.heap, &TRI_BARRIER_SLOW_PATHS, thread->heal_count);
    tri_count(gc->paced.heap, &MUTATOR_COPIES, thread->copy_count);
    tri_count(gc->paced.heap, &TRI_COPIED, thread->copied_words * TRI_WORD_BYTES);
    thread->heal_count = thread->copy_count = thread->copied_words = 0;
}

/* The compare-and-swap fails only if another thread has healed or overwritten the slot, so it is not retried.
 * Its release pairs with the acquire in tri_load_slot, so a mutator that reads the healed slot sees the
 * copy's contents. */
tri_ref tri_relocate_heal_slot(void *self, struct tri_mutator *m, tri_slot *slot, tri_ref value) {
    struct relocate *const gc = self;
    struct relocate_thread *const thread = m ? m->own : nullptr;
    const tri_ref object =
        tri_ref_at(get_final_address(gc, thread, value.bits & ~gc->paced.marker.colour_mask));
    __atomic_compare_exchange_n(&slot->bits, &value.bits, object.bits | gc->colour, false, __ATOMIC_RELEASE,
                                __ATOMIC_RELAXED);
    if (thread && ++thread->heal_count == HEALS_PER_FLUSH)
        tri_relocate_flush_counters(gc, thread);
    return object;
}

tri_ref tri_relocate_locate_object(const void *self, tri_ref value) {
    const struct relocate *const gc = self;
    const size_t address = value.bits & ~gc->paced.marker.colour_mask;
    const struct forwarding *const forwarding =
        value.bits & gc->stale_colour ? gc->regions[relocate_get_region_index(gc, address)].forwarding
                                      : nullptr;
    const size_t new_address =
        forwarding ? forwarding_read_entry(forwarding_get_entry(forwarding, address)) : 0;
    return tri_ref_at(new_address ? new_address : address);
}

/* ---- The flip ---- */

struct flip {
    struct relocate *gc;
    struct relocate_thread thread;
};

static void relocate_root(void *context, tri_slot *slot) {
    struct flip *const flip = context;
    tri_slot_write(slot, tri_ref_at(get_final_address(flip->gc, &flip->thread, tri_slot_read(slot).bits)));
}

/* Roots have no colour, so the pause must relocate their targets. The slots of pinned objects are coloured,
 * and are healed like all other slots. */
void tri_relocate_flip_colours(void *self) {
    struct relocate *const gc = self;
    struct flip flip = {.gc = gc, .thread.is_flip = true};
    gc->stale_colour = gc->colour;
    gc->colour ^= gc->paced.marker.colour_mask;
    tri_visit_mutators(gc->paced.heap, tri_relocate_set_barrier, gc);
    tri_scan_roots(gc->paced.heap, &(struct tri_root_cursor){.scope = TRI_ROOTS_AND_TYPES}, relocate_root,
                   &flip);
    tri_count(gc->paced.heap, &TRI_COPIED, flip.thread.copied_words * TRI_WORD_BYTES);
}

/* ---- Concurrent evacuation ---- */

/* Returns whether every object that starts in `blocks` now has a copy. */
static bool evacuate_blocks(struct relocate *gc, struct forwarding *forwarding, struct tri_range blocks,
                            struct tri_range *buffer, size_t *copied_words) {
    if (!tri_relocate_retain_forwarding(forwarding))
        return false;
    bool is_evacuated = true;
    for (size_t block = blocks.start; is_evacuated && block < blocks.end; block++) {
        tri_bits *entry = &forwarding->entries[forwarding->blocks[block].rank];
        for (uint64_t marks = forwarding->blocks[block].marks; is_evacuated && marks; entry++) {
            const size_t old_address =
                forwarding->words.start + block * TRI_BITS_PER_BITMAP_WORD + tri_pop_bit(&marks);
            is_evacuated =
                forwarding_read_entry(entry) || copy_object(gc, old_address, get_size_words(gc, old_address),
                                                            entry, buffer, copied_words, false);
        }
    }
    tri_relocate_release_forwarding(forwarding);
    return is_evacuated;
}

/* Frees the region unless a copy fails. Returns false if the cycle has been aborted. */
static bool evacuate_region(struct relocate *gc, struct forwarding *forwarding, struct tri_range *buffer) {
    struct tri_dispenser all_blocks = tri_dispenser(tri_range(0, forwarding_count_blocks(forwarding)));
    size_t copied_words = 0;
    bool is_evacuated = true;
    for (struct tri_range blocks; is_evacuated && tri_dispense(&all_blocks, BLOCKS_PER_YIELD, &blocks);) {
        is_evacuated = evacuate_blocks(gc, forwarding, blocks, buffer, &copied_words);
        if (!tri_yield(gc->paced.heap))
            return false;
    }
    tri_relocate_close_forwarding(forwarding);
    if (is_evacuated)
        tri_relocate_free_region(gc, relocate_get_region_index(gc, forwarding->words.start));
    tri_count(gc->paced.heap, &FAILED_REGIONS, !is_evacuated);
    tri_count(gc->paced.heap, &TRI_COPIED, copied_words * TRI_WORD_BYTES);
    return true;
}

static void evacuate_regions(void *self, unsigned) {
    struct relocate *const gc = self;
    struct tri_range buffer = {};
    for (struct tri_range next; tri_dispense(&gc->unevacuated, 1, &next) &&
                                evacuate_region(gc, gc->relocation_set[next.start], &buffer);)
        continue;
}

void tri_relocate_evacuate_relocation_set(void *self) {
    struct relocate *const gc = self;
    gc->unevacuated = tri_dispenser(tri_range(0, gc->relocation_set_count));
    tri_gang_run(&gc->paced.concurrent_gang, gc->paced.concurrent_gang.size, evacuate_regions, gc);
}
