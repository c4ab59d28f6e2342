/* An inspection applies the mutators' logs to the shadow graph, compares the heap with the graph, and then
 * checks the invariant that belongs to the current point of the collection cycle. */
#include "oracle_internal.h"

/* Under a snapshot collector: the objects that were strongly reachable, and subject to marking, when marking
 * began. */
static LIST(struct shadow_object) snapshot;

void oracle_reset(void) {
    snapshot.count = 0;
    LIST_EXTEND(heap_walk.word_owners, current_test.extent_words);
    graph_reset();
}

static void apply_operation_logs(void) {
    struct log_entry entry;
    if (graph_apply_logs(current_test.logs, LOG_COUNT, &entry))
        return;
    if (entry.kind == LOG_LIFE_CYCLE_EVENT)
        stress_fail(&(struct violation){.kind = "told-twice", .object = entry.object}, "%s has been %s twice",
                    format_object_name(entry.object).text,
                    entry.life_cycle_flag == WAS_FINALIZED ? "finalized" : "dequeued");
    stress_fail(&(struct violation){.kind = "edge-changed",
                                    .object = entry.access.value,
                                    .holder = entry.object,
                                    .slot = entry.access.slot},
                "a mutator read %s from %s, but no thread stored that value there",
                format_object_name(entry.access.value).text,
                format_slot_name(entry.object, entry.access.slot).text);
}

/* An object that has a colour does not move until marking ends, so the recorded `word` stays valid. */
static void take_snapshot(void) {
    snapshot.count = 0;
    for (size_t i = 0; (current_test.collector->traits & TRI_SNAPSHOT) && i < heap_walk.visited.count; i++) {
        const struct shadow_object *const object = get_visited_object(i);
        if (object->reachability == STRONGLY_REACHABLE && object->colour != TRI_UNCOLOURED)
            LIST_ADD(snapshot) = *object;
    }
}

static void check_marking_is_complete(void) {
    for (size_t i = 0; i < heap_walk.visited.count; i++) {
        const struct shadow_object *const object = get_visited_object(i);
        if (object->reachability == STRONGLY_REACHABLE && object->colour == TRI_WHITE)
            stress_fail(&(struct violation){.kind = "lost-object", .object = object->descriptor.id},
                        "marking has ended, but %s is reachable and still white, so it is about to be freed",
                        format_object_name(object->descriptor.id).text);
    }
    for (const struct shadow_object *object = snapshot.items; object < snapshot.items + snapshot.count;
         object++)
        if (get_colour(object->word) == TRI_WHITE)
            stress_fail(&(struct violation){.kind = "snapshot-unmarked", .object = object->descriptor.id},
                        "%s was reachable when marking began, but is white at its end",
                        format_object_name(object->descriptor.id).text);
}

static void run_collector_check(void) {
    struct tri_error error;
    if (current_test.collector->check && !current_test.collector->check(current_test.collector_state, &error))
        stress_fail(&(struct violation){.kind = "collector-check"}, "%s", error.message);
}

void oracle_inspect_heap(enum inspection_kind kind) {
    sim_suspend_instrumentation();
    current_test.is_inspecting = true;
    log_pending_copies();
    apply_operation_logs();
    walk_heap(kind);
    graph_commit();
    if (kind == INSPECT_MARKING_BEGAN)
        take_snapshot();
    else if (kind == INSPECT_MARKING_ENDED)
        check_marking_is_complete();
    else
        run_collector_check();
    current_test.is_inspecting = false;
    sim_resume_instrumentation();
}

void oracle_expect_flag(unsigned precondition_flags, enum life_cycle_flag expected_flag,
                        const char *description) {
    for (object_id id = FIRST_OBJECT_ID; id < graph_get_id_limit(); id++) {
        const struct shadow_object *const object = graph_find_object(id);
        if (object && (object->life_cycle_flags & (precondition_flags | expected_flag)) == precondition_flags)
            stress_fail(&(struct violation){.kind = "never-told", .object = id}, "%s %s",
                        format_object_name(id).text, description);
    }
}
