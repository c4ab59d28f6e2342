/* Reference processing, in descending order of strength. Each step examines all discovered references before
 * any more objects are traced. References of one strength to one object are therefore cleared together, and
 * the finalizers of objects that refer to each other are all scheduled. */
#include "ephemerons.h"

#include <tricolor/toolkit/pinned.h>
#include <tricolor/toolkit/reference_objects.h>

struct processing_state {
    const struct tri_tracer *tracer;
    struct tri_heap *heap;
    size_t counts[TRI_BUILTIN_TYPES]; /* By type: the references cleared, or the finalizers scheduled. */
};

/* Processes a reference object whose referent is not null. Returns true to remove it from the discovery list.
 */
typedef bool step_fn(struct processing_state *state, tri_ref reference, uint32_t type, tri_slot *referent);

static void run_step(struct processing_state *state, step_fn *step) {
    const struct tri_objects objects = state->tracer->discovery->objects;
    TRI_EACH_DISCOVERY (discovery, state->tracer->discovery) {
        struct tri_vector *const list = &discovery->references;
        size_t remaining_count = 0;
        for (size_t i = 0; i < list->count; i++) {
            const tri_ref reference = tri_get_discovered_reference(discovery, i);
            tri_slot *const referent = tri_get_first_slot(objects, reference);
            if (!tri_is_null(tri_slot_read(referent)) &&
                !step(state, reference, tri_get_header_type(tri_header_at(objects, reference)), referent))
                list->items[remaining_count++] = reference.bits;
        }
        list->count = remaining_count;
    }
}

static bool is_referent_live(const struct processing_state *state, const tri_slot *slot) {
    return state->tracer->is_live(state->tracer->context, tri_slot_read(slot));
}

static bool keep_or_clear_referent(struct processing_state *state, tri_ref reference, uint32_t type,
                                   tri_slot *referent) {
    if (is_referent_live(state, referent)) {
        state->tracer->keep_alive(state->tracer->context, referent);
        return true;
    }
    state->counts[type]++;
    tri_slot_write(referent, tri_null());
    if (type == TRI_TYPE_EPHEMERON) {
        TRI_COVER("an ephemeron is broken");
        tri_slot_write(referent + 1, tri_null());
    } else if (type == TRI_TYPE_INTERN_ENTRY) {
        TRI_COVER("an interned string dies");
    } else if (!tri_is_null(tri_slot_read(&((struct tri_reference *)referent)->queue))) {
        TRI_COVER("a reference is queued");
        tri_add_pending_reference(state->heap, reference);
    }
    return true;
}

/* A mutator may have used the soft reference after a concurrent trace discovered it. */
static bool keep_soft_referent(struct processing_state *state, tri_ref reference, uint32_t type,
                               tri_slot *referent) {
    const bool is_kept = type == TRI_TYPE_SOFT &&
                         tri_is_referent_strong(state->heap, state->tracer->discovery->objects, reference);
    if (is_kept)
        state->tracer->keep_alive(state->tracer->context, referent);
    return is_kept;
}

static bool process_weak_reference(struct processing_state *state, tri_ref reference, uint32_t type,
                                   tri_slot *referent) {
    return type != TRI_TYPE_FINALIZER && type != TRI_TYPE_PHANTOM && type != TRI_TYPE_INTERN_ENTRY &&
           keep_or_clear_referent(state, reference, type, referent);
}

static bool schedule_finalizer(struct processing_state *state, tri_ref reference, uint32_t type,
                               tri_slot *referent) {
    struct tri_finalizer *const finalizer = (struct tri_finalizer *)referent;
    if (type == TRI_TYPE_FINALIZER && !finalizer->is_scheduled && !is_referent_live(state, referent)) {
        TRI_COVER("a finalizer is scheduled");
        finalizer->is_scheduled = true;
        state->counts[type]++;
        tri_add_pending_reference(state->heap, reference);
    }
    return false;
}

static bool keep_finalizable_object(struct processing_state *state, tri_ref, uint32_t type,
                                    tri_slot *referent) {
    if (type == TRI_TYPE_FINALIZER)
        state->tracer->keep_alive(state->tracer->context, referent);
    return type == TRI_TYPE_FINALIZER;
}

/* Intern table entries are processed last, with phantom references, because a string that a finalizer
 * resurrects must still be the canonical instance. */
void tri_process_references(const struct tri_tracer *tracer) {
    if (!tri_has_discovered_references(tracer->discovery))
        return;
    struct processing_state state = {.tracer = tracer, .heap = tracer->discovery->heap};
    const size_t *const counts = state.counts;
    size_t scheduled_count;
    if (tri_heap_has_soft_references(state.heap)) {
        run_step(&state, keep_soft_referent);
        tracer->drain_work(tracer->context);
    }
    /* The loop repeats because an object that is kept for a finalizer may lead to more reference objects. */
    do {
        scheduled_count = counts[TRI_TYPE_FINALIZER];
        tri_trace_ephemerons(tracer);
        run_step(&state, process_weak_reference);
        run_step(&state, schedule_finalizer);
        run_step(&state, keep_finalizable_object);
        tracer->drain_work(tracer->context);
    } while (counts[TRI_TYPE_FINALIZER] != scheduled_count);
    run_step(&state, keep_or_clear_referent);
    tracer->drain_work(tracer->context);
    tri_discovery_reset(tracer->discovery);
    tri_record_processed_references(state.heap, counts[TRI_TYPE_FINALIZER], counts[TRI_TYPE_INTERN_ENTRY]);
    tri_log(state.heap, tri_get_pause_id(state.heap), TRI_LOG_DEBUG, "gc,ref",
            "Cleared: %zu soft, %zu weak, %zu ephemerons, %zu phantom, %zu interned. Finalizers due: %zu",
            counts[TRI_TYPE_SOFT], counts[TRI_TYPE_WEAK], counts[TRI_TYPE_EPHEMERON],
            counts[TRI_TYPE_PHANTOM], counts[TRI_TYPE_INTERN_ENTRY], counts[TRI_TYPE_FINALIZER]);
}

void tri_settle_heap(const struct tri_tracer *tracer) {
    tri_process_references(tracer);
    tri_sweep_pinned_space(tracer->discovery->heap, tracer->is_live, tracer->context);
    tri_unload_types(tracer->discovery->heap, tracer->is_live, tracer->keep_alive, tracer->context);
    tracer->drain_work(tracer->context);
}
