/* Traverses the heap and the shadow graph together, starting at the roots. The walk associates each object id
 * with one address, so the collector does not have to report which objects it has moved or freed.
 *
 * The walk computes one transitive closure for each enum reachability, strongest first. The results determine
 * which references the collector was allowed to clear, and which objects it was allowed to finalize. */
#include "oracle_internal.h"

#include "runtime/heap.h"
#include "runtime/verify.h"

struct heap_walk heap_walk;

/* Locates a modelled slot in the heap. The slots of a box are in its reference object, and the slot of an
 * instance is in the statics of its class object. */
static struct edge get_edge(const struct shadow_object *object, uint32_t slot) {
    static const uint32_t reference_types[OBJECT_KIND_COUNT] = {[OBJECT_WEAK_BOX] = TRI_TYPE_WEAK,
                                                                [OBJECT_SOFT_BOX] = TRI_TYPE_SOFT,
                                                                [OBJECT_PHANTOM_BOX] = TRI_TYPE_PHANTOM,
                                                                [OBJECT_EPHEMERON_BOX] = TRI_TYPE_EPHEMERON};
    const struct object_descriptor descriptor = object->descriptor;
    const void *slots = get_payload(object->word);
    if (is_box_kind(descriptor.kind)) {
        slots = follow_runtime_edge(descriptor.id, slots, reference_types[descriptor.kind]);
    } else if (descriptor.kind == OBJECT_INSTANCE) {
        const uint32_t type = tri_get_header_type(current_test.objects.base[object->word]);
        const tri_slot *const class_root = &current_test.heap->roots.tables[TRI_CLASS_ROOTS].first[type];
        const tri_slot *const class_slots = follow_runtime_edge(descriptor.id, class_root, TRI_TYPE_REFS);
        slots = follow_runtime_edge(descriptor.id, class_slots + TRI_CLASS_STATICS, TRI_TYPE_REFS);
    }
    return (struct edge){
        .holder = descriptor.id,
        .slot = slot,
        .address = (const void *)((const char *)slots + get_slot_field(descriptor, slot).offset_bytes)};
}

static void scan_object(const struct shadow_object *object) {
    for (uint32_t slot = 0; slot < get_slot_count(object->descriptor); slot++)
        visit_edge(get_edge(object, slot));
}

static enum reachability get_reachability(object_id id) {
    return id && graph_find_object(id)->inspection_id == heap_walk.inspection_id
               ? graph_find_object(id)->reachability
               : UNREACHABLE;
}

/* The closures after the strong one follow soft references, and ephemerons whose keys have been visited. The
 * weak closure follows every reference that is not cleared. */
static bool should_scan_box(const struct shadow_object *box) {
    const struct edge edge = get_edge(box, 0);
    return edge.address->bits &&
           (heap_walk.reachability == WEAKLY_REACHABLE || box->descriptor.kind == OBJECT_SOFT_BOX ||
            (box->descriptor.kind == OBJECT_EPHEMERON_BOX &&
             get_reachability(get_expected_target(edge)) != UNREACHABLE));
}

/* Iterates to a fixed point, because the value of one ephemeron can make the key of another reachable. */
static void compute_closure(enum reachability reachability) {
    heap_walk.reachability = reachability;
    do {
        for (; heap_walk.scanned_count < heap_walk.visited.count; heap_walk.scanned_count++) {
            const struct shadow_object *const object = get_visited_object(heap_walk.scanned_count);
            if (!is_box_kind(object->descriptor.kind))
                scan_object(object);
        }
        for (size_t i = 0; reachability != STRONGLY_REACHABLE && i < heap_walk.scanned_count; i++) {
            const struct shadow_object *const object = get_visited_object(i);
            if (is_box_kind(object->descriptor.kind) && should_scan_box(object))
                scan_object(object);
        }
    } while (heap_walk.scanned_count < heap_walk.visited.count);
}

/* Checks that the reference in `box` was cleared neither too early nor too late.
 *
 * A reference must stay set while its referent is at least as reachable as `retaining`. If the box itself is
 * only finalizer-reachable, the collector may process it after it has marked the referent on behalf of a
 * finalizer. A complete collection therefore need only clear a referent that is less reachable than both
 * `retaining` and the box. */
static void check_reference_clearing(struct shadow_object *box, enum inspection_kind kind) {
    const object_id id = box->descriptor.id;
    const struct edge edge = get_edge(box, 0);
    const object_id referent = get_expected_target(edge);
    const enum reachability retaining =
        box->descriptor.kind == OBJECT_PHANTOM_BOX ? FINALIZER_REACHABLE : SOFTLY_REACHABLE;
    const struct violation violation =
        make_edge_violation(edge.address->bits ? "immortal-garbage" : "weak-cleared", edge, referent);
    if (edge.address->bits) {
        if (kind == INSPECT_AFTER_COMPLETE_COLLECTION &&
            get_reachability(referent) > tri_max(retaining, box->reachability))
            stress_fail(&violation, "a full collection did not clear %s, although its referent %s is garbage",
                        format_object_name(id).text, format_object_name(referent).text);
        return;
    }
    if (get_reachability(referent) <= retaining)
        stress_fail(&violation, "%s has been cleared, although its referent %s is still reachable",
                    format_object_name(id).text, format_object_name(referent).text);
    box->life_cycle_flags |= referent ? WAS_CLEARED : 0;
    for (uint32_t slot = 0; slot < box->descriptor.length; slot++) {
        if (get_edge(box, slot).address->bits)
            fail_edge("edge-changed", get_edge(box, slot),
                      "is still set after the ephemeron's key was cleared");
        graph_record_observed_value(box, slot, 0);
    }
}

/* Visits the referents of the runtime's finalizer entries. An entry that was already scheduled at the
 * previous inspection is a strong root, and is visited in the strong closure. The other entries are visited
 * in the finalizer closure, when the strong and soft closures show whether the collector was right to
 * schedule them or not. */
static void visit_finalizer_entries(enum inspection_kind kind) {
    const struct tri_finalizer *entry;
    for (const tri_slot *link = &current_test.heap->roots.runtime_roots[TRI_FINALIZERS].slot; link->bits;
         link = &entry->older) {
        entry = (const void *)follow_runtime_edge(GLOBALS_ID, link, TRI_TYPE_FINALIZER);
        const object_id id = (object_id)(uintptr_t)entry->context;
        struct shadow_object *const object = graph_find_object(id);
        const bool is_strong_root = object->life_cycle_flags & WAS_SCHEDULED_FOR_FINALIZATION;
        if (is_strong_root != (heap_walk.reachability == STRONGLY_REACHABLE))
            continue;
        const struct violation violation = {
            .kind = entry->is_scheduled ? "finalized-early" : "immortal-garbage", .object = id};
        if (heap_walk.reachability == FINALIZER_REACHABLE && entry->is_scheduled &&
            get_reachability(id) <= SOFTLY_REACHABLE)
            stress_fail(&violation, "%s has been scheduled for finalization, although it is still reachable",
                        format_object_name(id).text);
        if (kind == INSPECT_AFTER_COMPLETE_COLLECTION && !entry->is_scheduled &&
            get_reachability(id) > SOFTLY_REACHABLE)
            stress_fail(&violation,
                        "a full collection did not schedule %s for finalization, although it is garbage",
                        format_object_name(id).text);
        object->life_cycle_flags |= entry->is_scheduled ? WAS_SCHEDULED_FOR_FINALIZATION : 0;
        visit_edge((struct edge){
            .slot = get_register_index(LOG_COUNT, 0), .address = &entry->referent, .known_target = id});
    }
}

static void visit_roots(void) {
    for (uint32_t global = 0; global < GLOBAL_COUNT; global++)
        if (current_test.globals[global])
            visit_edge((struct edge){.holder = GLOBALS_ID,
                                     .slot = global,
                                     .address = (const tri_slot *)current_test.globals[global]});
    for (uint32_t actor = 0; actor < LOG_COUNT; actor++) {
        const tri_slot *const slots = current_test.logs[actor].register_slots;
        for (uint32_t i = 0; slots && i < REGISTER_COUNT; i++)
            visit_edge((struct edge){.slot = get_register_index(actor, i), .address = &slots[i]});
    }
}

/* The shadow graph does not model the runtime's objects, such as the reference queue and interned strings. If
 * the program uses them, the heap verifier checks them and measures the live data instead. */
static size_t measure_live_words(enum inspection_kind kind, size_t visited_words) {
    struct tri_error error;
    struct tri_reachability result = {.reachable_words = visited_words};
    if (current_test.reference_queue && kind <= INSPECT_AFTER_COMPLETE_COLLECTION &&
        !tri_verify_reachable_objects(current_test.heap, &result, &error))
        stress_fail(&(struct violation){.kind = "verification"}, "%s", error.message);
    return result.reachable_words;
}

void walk_heap(enum inspection_kind kind) {
    heap_walk.inspection_id++;
    heap_walk.visited.count = heap_walk.scanned_count = 0;

    heap_walk.reachability = STRONGLY_REACHABLE;
    visit_roots();
    visit_partial_clones();
    visit_finalizer_entries(kind);
    compute_closure(STRONGLY_REACHABLE);
    compute_closure(SOFTLY_REACHABLE);
    heap_walk.reachability = FINALIZER_REACHABLE;
    visit_finalizer_entries(kind);
    compute_closure(FINALIZER_REACHABLE);
    compute_closure(WEAKLY_REACHABLE);

    for (size_t i = 0; i < heap_walk.visited.count; i++)
        if (is_box_kind(get_visited_object(i)->descriptor.kind))
            check_reference_clearing(get_visited_object(i), kind);
    size_t visited_words = count_unmodelled_words();
    for (size_t i = 0; i < heap_walk.visited.count; i++) {
        const struct shadow_object *const object = get_visited_object(i);
        release_object_words(object);
        visited_words += get_size_words(object->descriptor);
    }
    __atomic_store_n(&current_test.live_bytes, measure_live_words(kind, visited_words) * TRI_WORD_BYTES,
                     __ATOMIC_RELAXED);
}
