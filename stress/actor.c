/* Attaches and detaches actors, runs the operations that change a thread's state, and dispatches all others.
 */
#include "actor_internal.h"

#include "coverage.h"
#include "delay.h"
#include "oracle.h"
#include "trace.h"

#include "runtime/world.h"

constexpr unsigned MAX_AWAITED_PHASES = 6;

static void attach_mutator(struct actor *actor) {
    struct tri_error error;
    actor->m = current_test.api->attach(current_test.heap, &error);
    TRI_CHECK(actor->m, "%s", error.message);
    check_not_in_pause();
    push_registers(actor);
}

void actor_attach(struct actor *actor, uint32_t number) {
    *actor = (struct actor){.number = number, .log = &current_test.logs[number]};
    attach_mutator(actor);
}

void actor_detach(struct actor *actor) {
    pop_registers(actor);
    tri_detach(actor->m);
}

static void inspect_at_checkpoint(void *) {
    oracle_inspect_heap(INSPECT_DEFAULT);
}

/* Polls until no request is pending, as a compute loop would. A request that polling fails to serve is then
 * reported as a livelock. */
static void poll_until_served(struct actor *actor) {
    do
        current_test.api->poll(actor->m);
    while (tri_has_handshake_request(actor->m));
}

static void block_for_phases(struct actor *actor, unsigned phase_count) {
    tri_block(actor->m);
    trace_thread_event("blocks");
    for (unsigned i = 0; i < phase_count; i++)
        sim_wait_unordered(&current_test.concurrent_phase);
    tri_unblock(actor->m);
    trace_thread_event("unblocks");
}

static void run_thread_operation(struct actor *actor, struct operation operation) {
    switch (operation.code) {
    case OP_POLL:
        poll_until_served(actor);
        TRI_CHECK(operation.n % 2 == 0 || tri_heap_info(current_test.heap).mutators > 0,
                  "tri_heap_info reports 0 mutators while actor %u is attached", actor->number);
        break;
    case OP_BLOCK:
        block_for_phases(actor, 0);
        break;
    case OP_AWAIT:
        block_for_phases(actor, 1 + operation.n % MAX_AWAITED_PHASES);
        break;
    case OP_REATTACH:
        actor_detach(actor);
        trace_thread_event("has detached");
        attach_mutator(actor);
        trace_thread_event("has attached");
        break;
    case OP_COLLECT:
        tri_collect(actor->m);
        break;
    case OP_START_CYCLE:
        tri_cycle_request(current_test.heap, "System.gc()");
        break;
    default:
        tri_stop_world_for_request(&(struct tri_request){.mutator = actor->m}, "Checkpoint",
                                   inspect_at_checkpoint, nullptr);
    }
    check_not_in_pause();
}

static operation_fn *const handlers[OPCODE_COUNT] = {
    [OP_NEW_NODE] = run_new_holder,
    [OP_NEW_ARRAY] = run_new_holder,
    [OP_NEW_DATA] = run_new_data,
    [OP_NEW_WEAK] = run_new_box,
    [OP_CLONE] = run_clone,
    [OP_LOAD] = run_slot_access,
    [OP_WEAK_LOAD] = run_weak_load,
    [OP_STORE] = run_slot_access,
    [OP_CLEAR] = run_slot_access,
    [OP_EXCHANGE] = run_slot_access,
    [OP_SWAP] = run_slot_access,
    [OP_MOVE_EDGE] = run_slot_access,
    [OP_COPY] = run_array_copy,
    [OP_WRITE_PAYLOAD] = run_write_payload,
    [OP_PUBLISH] = run_publish,
    [OP_FETCH] = run_fetch,
    [OP_DROP] = run_drop,
    [OP_ALLOCATE_GARBAGE] = run_allocate_garbage,
    [OP_EXHAUST_HEAP] = run_exhaust_heap,
    [OP_POLL] = run_thread_operation,
    [OP_BLOCK] = run_thread_operation,
    [OP_AWAIT] = run_thread_operation,
    [OP_REATTACH] = run_thread_operation,
    [OP_COLLECT] = run_thread_operation,
    [OP_START_CYCLE] = run_thread_operation,
    [OP_CHECKPOINT] = run_thread_operation,
    [OP_NEW_QUEUED] = run_new_box,
    [OP_NEW_SOFT] = run_new_box,
    [OP_NEW_PHANTOM] = run_new_box,
    [OP_NEW_EPHEMERON] = run_new_box,
    [OP_NEW_FINALIZABLE] = run_new_finalizable,
    [OP_NEW_PINNED] = run_new_pinned,
    [OP_NEW_INSTANCE] = run_new_instance,
    [OP_DEQUEUE] = run_dequeue,
    [OP_AWAIT_FINALIZERS] = run_await_finalizers,
    [OP_INTERN] = run_intern,
    [OP_SCOPE] = run_scope,
};

void actor_run_operation(struct actor *actor, struct operation operation) {
    maybe_inject_delay();
    coverage_record_operation(operation.code,
                              __atomic_load_n(&current_test.concurrent_phase, __ATOMIC_RELAXED));
    handlers[operation.code](actor, operation);
    actor->log->operation_count++;
    sim_record_progress();
    coverage_record_progress();
}
