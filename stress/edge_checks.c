/* The oracle's checks of a single edge and its target. */
#include "oracle_internal.h"

#include "trace.h"

#include "runtime/heap.h"
#include "runtime/verify.h"

object_id get_expected_target(struct edge edge) {
    if (edge.holder)
        return graph_get_expected_value(graph_find_object(edge.holder), edge.slot);
    return edge.known_target ?: get_expected_register_value(edge.slot);
}

static bool is_valid_target(struct edge edge, object_id id) {
    return edge.holder ? graph_is_valid_value(graph_find_object(edge.holder), edge.slot, id)
                       : id == get_expected_target(edge);
}

static struct display_name format_edge_name(struct edge edge) {
    return format_slot_name(edge.holder, edge.slot);
}

void fail_edge(const char *kind, struct edge edge, const char *problem) {
    const object_id expected = get_expected_target(edge);
    const struct violation violation = make_edge_violation(expected ? kind : "edge-changed", edge, expected);
    stress_fail(&violation, "%s should refer to %s, but %s", format_edge_name(edge).text,
                format_object_name(expected).text, problem);
}

/* ---- The target ---- */

/* Returns the word offset of the target of a non-null `edge`, after checking that it is allocated and not
 * forwarded. */
static size_t resolve_target(struct edge edge) {
    if ((edge.address->bits & ~tri_heap_get_colour_mask(current_test.heap)) >= current_test.extent_words)
        fail_edge("edge-changed", edge, "points outside the heap");
    const size_t word = get_object_word(tri_ref_at(edge.address->bits));
    if (!tri_is_allocated(current_test.heap, tri_ref_at(word)))
        fail_edge("lost-object", edge, "points to memory that has been freed");
    if (current_test.objects.base[word].bits & TRI_STATE_MASK)
        fail_edge("stale-copy", edge, "points to a header that is still forwarded");
    return word;
}

/* Reads the id of the object at `word`, and returns the shadow object with that id, kind and length. */
static struct shadow_object *identify_target(struct edge edge, size_t word) {
    struct object_descriptor descriptor;
    if (!decode_test_header(&current_test.types, current_test.objects.base[word], &descriptor) ||
        word + get_size_words(descriptor) > current_test.extent_words)
        fail_edge("lost-object", edge, "points to memory that does not contain a test object");
    struct shadow_object *const object = graph_find_object(*get_id_address(descriptor, get_payload(word)));
    if (!object || object->descriptor.kind != descriptor.kind ||
        object->descriptor.length != descriptor.length)
        fail_edge("payload-changed", edge, "points to an object with a corrupt header or id");
    return object;
}

static void check_payload(struct edge edge, const struct shadow_object *object) {
    const struct object_descriptor descriptor = object->descriptor;
    const struct node *const node = get_payload(object->word);
    const uint64_t *const words = get_payload(object->word);
    bool is_intact = descriptor.kind != OBJECT_NODE || node->checksum == compute_node_checksum(descriptor.id);
    for (size_t i = 0; descriptor.kind == OBJECT_DATA && i < descriptor.length; i++)
        is_intact &= words[i] == compute_payload_word(descriptor.id, i);
    const struct violation violation = make_edge_violation("payload-changed", edge, descriptor.id);
    if (!is_intact)
        stress_fail(&violation, "the payload of %s has changed", format_object_name(descriptor.id).text);
    if (descriptor.kind == OBJECT_NODE && node->write_count != object->payload_write_count)
        stress_fail(&violation, "mutators incremented the write_count of %s %u times, but its value is %u",
                    format_object_name(descriptor.id).text, object->payload_write_count, node->write_count);
}

/* Records `object` in `heap_walk.word_owners`, and checks that it overlaps no other visited object. */
static void claim_object_words(const struct shadow_object *object) {
    const object_id id = object->descriptor.id;
    object_id *const owners = &heap_walk.word_owners.items[object->word];
    for (size_t i = 0, size_words = get_size_words(object->descriptor); i < size_words; i++) {
        if (owners[i])
            stress_fail(&(struct violation){.kind = "overlap", .object = id, .holder = owners[i]},
                        "%s and %s overlap in memory", format_object_name(id).text,
                        format_object_name(owners[i]).text);
        owners[i] = id;
    }
}

void release_object_words(const struct shadow_object *object) {
    memset(&heap_walk.word_owners.items[object->word], 0,
           get_size_words(object->descriptor) * sizeof(object_id));
}

enum tri_colour get_colour(size_t word) {
    const struct tri_collector *const collector = current_test.collector;
    return collector->colour ? collector->colour(current_test.collector_state, tri_ref_at(word))
                             : TRI_UNCOLOURED;
}

/* The first edge to an object defines its address for this inspection, and every later edge must agree. */
static void visit_object(struct edge edge, struct shadow_object *object, size_t word) {
    const object_id id = object->descriptor.id;
    if (object->inspection_id == heap_walk.inspection_id) {
        const struct violation violation = make_edge_violation("duplicate-copy", edge, id);
        if (object->word != word)
            stress_fail(&violation,
                        "%s has two copies: %s refers to a different copy than other references do",
                        format_object_name(id).text, format_edge_name(edge).text);
        return;
    }
    if (object->word != word && tri_range_contains(current_test.heap->pinned_space, object->word))
        stress_fail(&(struct violation){.kind = "pinned-moved", .object = id}, "%s is pinned, but has moved",
                    format_object_name(id).text);
    if (object->word != word)
        trace_object_address(object->descriptor, word);
    object->inspection_id = heap_walk.inspection_id;
    object->word = word;
    object->colour = get_colour(word);
    object->reachability = heap_walk.reachability;
    claim_object_words(object);
    check_payload(edge, object);
    LIST_ADD(heap_walk.visited) = id;
}

/* ---- Barrier invariants ---- */

static void check_remembered(struct edge edge, size_t target_word, object_id target_id) {
    const struct violation violation = make_edge_violation("unremembered-edge", edge, target_id);
    if (!tri_is_remembered(current_test.heap, edge.address, tri_ref_at(target_word)))
        stress_fail(&violation,
                    "%s refers to %s, but no card or remembered set records the edge, so a partial "
                    "collection would miss it",
                    format_edge_name(edge).text, format_object_name(target_id).text);
}

/* The strong tricolour invariant: an edge from a black object to a white one must be pending a rescan. */
static void check_incremental_update(struct edge edge, const struct shadow_object *target) {
    const struct shadow_object *const holder = graph_find_object(edge.holder);
    const struct violation violation = make_edge_violation("black-to-white", edge, target->descriptor.id);
    if ((current_test.collector->traits & TRI_INCREMENTAL_UPDATE) &&
        heap_walk.reachability == STRONGLY_REACHABLE && target->colour == TRI_WHITE &&
        holder->colour == TRI_BLACK && holder->descriptor.kind != OBJECT_INSTANCE &&
        !tri_range_contains(current_test.heap->pinned_space, holder->word) &&
        !current_test.collector->is_pending(current_test.collector_state, edge.address))
        stress_fail(&violation,
                    "%s is in a black object and refers to white %s, and no rescan of the slot is pending",
                    format_edge_name(edge).text, format_object_name(target->descriptor.id).text);
}

/* ---- Edges ---- */

void visit_edge(struct edge edge) {
    const size_t word = edge.address->bits ? resolve_target(edge) : 0;
    struct shadow_object *const target = word ? identify_target(edge, word) : nullptr;
    const object_id id = target ? target->descriptor.id : 0;
    if (!is_valid_target(edge, id)) {
        char problem[64];
        snprintf(problem, sizeof problem, "refers to %s", format_object_name(id).text);
        fail_edge("edge-changed", edge, problem);
    }
    if (edge.holder)
        graph_record_observed_value(graph_find_object(edge.holder), edge.slot, id);
    if (!target)
        return;
    visit_object(edge, target, word);
    if (edge.holder >= FIRST_OBJECT_ID) {
        check_remembered(edge, word, id);
        check_incremental_update(edge, target);
    }
}

const tri_slot *follow_runtime_edge(object_id holder, const tri_slot *address, uint32_t type) {
    const struct edge edge = {.holder = holder, .address = address};
    const size_t word = address->bits ? resolve_target(edge) : 0;
    if (!word || tri_get_header_type(current_test.objects.base[word]) != type)
        fail_edge("lost-object", edge,
                  "the reference object or class object that contains the slot has been freed");
    check_remembered(edge, word, holder);
    return get_payload(word);
}
