/* The marker's reference processing. As much as possible is done concurrently (precleaning), and the rest in
 * the final pause. */
#include "ephemerons.h"
#include "marker_private.h"

#include <tricolor/toolkit/pinned.h>

struct tracer_context {
    struct tri_marker *marker;
    struct tri_gang *gang;
};

static bool is_value_live(void *context, tri_ref value) {
    const struct tri_marker *const marker = ((struct tracer_context *)context)->marker;
    return !tri_is_white(
        marker, marker->handles || marker->colour_mask ? tri_heap_locate_object(marker->heap, value) : value);
}

static void keep_slot_alive(void *context, tri_slot *slot) {
    tri_mark_push_if_white(&((struct tracer_context *)context)->marker->workers[0], slot);
}

static void drain_kept_slots(void *context) {
    const struct tracer_context *const tracer_context = context;
    tri_mark_drain_stack(&tracer_context->marker->workers[0]);
    if (tracer_context->marker->pass.has_overflowed)
        tri_marker_trace(tracer_context->marker, tracer_context->gang, 1, nullptr, nullptr);
}

static struct tri_tracer make_tracer(struct tracer_context *tracer_context) {
    return (struct tri_tracer){&tracer_context->marker->workers[0].discovery, tracer_context, is_value_live,
                               keep_slot_alive, drain_kept_slots};
}

/* ---- Concurrent precleaning ---- */

/* Rescans every discovered reference object, which rediscovers only those whose referents are still white.
 * Returns how many ephemerons it rescanned. Each list is detached from its discovery first, because a pause
 * may occur between two of its objects and reset the discovery. */
static size_t rescan_references(struct tri_mark_worker *worker) {
    const struct tri_marker *const marker = worker->marker;
    size_t ephemeron_count = 0;
    for (unsigned i = 0; i < marker->pool.list_count && !worker->is_aborted; i++) {
        struct tri_discovery detached = marker->workers[i].discovery;
        marker->workers[i].discovery.references = (struct tri_vector){};
        for (size_t index = 0; index < detached.references.count && !worker->is_aborted; index++) {
            const tri_ref reference = tri_get_discovered_reference(&detached, index);
            ephemeron_count += tri_is_ephemeron(marker->objects, reference);
            tri_mark_rescan_object(worker, reference);
        }
        tri_vector_free(&detached.references, marker->heap);
    }
    return ephemeron_count;
}

/* Hashing the ephemerons by key lets one pass trace a chain of them, instead of one pass for each link. */
static void preclean_references(void *context, struct tri_mark_worker *worker) {
    const struct tri_tracer tracer = make_tracer(context);
    const size_t ephemeron_count = rescan_references(worker);
    struct tri_pending_ephemerons *const table = ephemeron_count && !worker->is_aborted
                                                     ? tri_pending_ephemerons_create(&tracer, ephemeron_count)
                                                     : nullptr;
    if (!table)
        return;
    rescan_references(worker);
    for (tri_ref ready; !worker->is_aborted && tri_mark_drain_stack(worker) &&
                        tri_pending_ephemerons_pop_ready(table, &ready);) {
        TRI_COVER("a chain of ephemerons is followed concurrently");
        tri_mark_rescan_object(worker, ready);
    }
    tri_pending_ephemerons_destroy(table);
    rescan_references(worker);
}

bool tri_marker_preclean_references(struct tri_marker *marker, struct tri_gang *gang) {
    return tri_marker_trace(marker, gang, 1, preclean_references, &(struct tracer_context){marker, gang});
}

/* ---- The final pause ---- */

static size_t count_marked_words(const struct tri_marker *marker) {
    size_t marked_words = 0;
    for (size_t word = 0; (word = tri_bitmap_find_first(
                               marker->marks, tri_range(word + 1, marker->end_word))) < marker->end_word;)
        if (tri_is_below_mark_limit(marker->mark_limits, marker->region_shift, tri_ref_at(word)))
            marked_words += tri_size_words(marker->objects, tri_header_at(marker->objects, tri_ref_at(word)));
    return marked_words;
}

void tri_marker_process_references(struct tri_marker *marker, struct tri_gang *gang) {
    struct tracer_context tracer_context = {marker, gang};
    const struct tri_tracer tracer = make_tracer(&tracer_context);
    (marker->options.is_sticky ? tri_process_references : tri_settle_heap)(&tracer);
    tri_work_pool_reset(&marker->pool);
    if (marker->was_concurrent && tri_should_measure_floating_garbage(marker->heap))
        tri_measure_floating_garbage(marker->heap, count_marked_words(marker));
    const struct tri_slots pinned = tri_get_pinned_objects(marker->heap);
    for (size_t i = 0; marker->options.compactor && i < pinned.count; i++)
        tri_compactor_pin_object(marker->options.compactor, tri_slot_read(&pinned.first[i]));
}
