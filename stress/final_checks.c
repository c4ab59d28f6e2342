#include "final_checks.h"

#include "life_cycle.h"
#include "probes.h"
#include "test_result.h"

#include "runtime/heap.h"

/* The check is valid only if no collection has cleared a reference since the queue was drained. Sets
 * `*context`, a bool, to whether that is so. */
static void check_drained_queue(void *context) {
    bool *const is_drained = context;
    const tri_slot *const queue_root = (const tri_slot *)current_test.reference_queue;
    const tri_slot *const head =
        (tri_slot *)(current_test.objects.base + get_object_word(tri_ref_at(queue_root->bits)) + 1);
    run_inspection(INSPECT_DEFAULT);
    *is_drained = !current_test.heap->roots.tables[TRI_PENDING_REFERENCES].count && !head->bits;
    if (*is_drained)
        oracle_expect_flag(HAS_QUEUE | WAS_CLEARED, WAS_DEQUEUED, "has been cleared, but was never enqueued");
}

void check_references_are_enqueued(struct actor *main) {
    for (bool is_drained = !current_test.reference_queue; !is_drained;) {
        actor_run_operation(main, (struct operation){.code = OP_DEQUEUE});
        tri_stop_world_for_request(&(struct tri_request){.mutator = main->m}, "Checkpoint",
                                   check_drained_queue, &is_drained);
    }
}

static void clear_roots(struct actor *actor) {
    for (uint8_t i = 0; i < (uint8_t)REGISTER_COUNT; i++)
        actor_run_operation(actor, (struct operation){.code = OP_DROP, .a = i});
    for (uint16_t i = 0; i < (uint16_t)GLOBAL_COUNT; i++)
        actor_run_operation(actor, (struct operation){.code = OP_PUBLISH, .n = i});
}

void check_garbage_is_reclaimed(struct actor *main, size_t permanent_bytes) {
    const bool has_life_cycle = current_test.reference_queue;
    if (!(current_test.collector->traits & TRI_COLLECTS) ||
        tri_flag_bool(tri_heap_settings(current_test.heap), "DisableExplicitGC"))
        return;
    if (has_life_cycle)
        clear_life_cycle_roots(main);

    /* An object that is retained for the reference queue or the intern table survives for a second
     * garbage_lifetime. A finalizer can resurrect objects, so the count restarts whenever one has run. */
    const size_t max_collections =
        tri_max(current_test.collector->garbage_lifetime, 1) * (has_life_cycle ? 2 : 1);
    for (size_t collection_count = 0;; collection_count++) {
        tri_await_finalizers(main->m);
        clear_roots(main);
        if (__atomic_exchange_n(&current_test.finalized_count, 0, __ATOMIC_RELAXED))
            collection_count = 0;
        const struct tri_heap_info info = tri_heap_info(current_test.heap);
        const size_t used_bytes =
            info.usage.used_bytes + info.pinned_bytes + info.metaspace_bytes - permanent_bytes;
        if (!used_bytes)
            break;
        if (collection_count == max_collections)
            stress_fail(&(struct violation){.kind = "immortal-garbage"},
                        "nothing is reachable, but %zu bytes are still in use after %zu collections",
                        used_bytes, max_collections);
        actor_run_operation(main, (struct operation){.code = OP_COLLECT});
    }
    if (has_life_cycle)
        actor_run_operation(main, (struct operation){.code = OP_CHECKPOINT});
    oracle_expect_flag(HAS_FINALIZER, WAS_FINALIZED, "has been freed, but its finalizer never ran");
}
