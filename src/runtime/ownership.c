/* A thread may pass a mutator to another without telling the runtime. The runtime sees the receiver at its
 * first blocking region, handshake or allocation slow path, and then records it in `owner_id`.
 *
 * When the owner exits, the mutator becomes an orphan. It is blocked, so no pause waits for it, and it is not
 * counted as attached. It is not freed at once, because a receiver may not have been seen yet:
 *
 *     thread A: attaches m, blocks it, returns m        thread B: joins A, unblocks m
 *
 * An orphan's allocation limit is 0, so a receiver's first poll or allocation claims it. The next pause
 * detaches an unclaimed orphan, unless its creator still exists and may expect it back. `ownership_lock`
 * orders each claim, exit and detachment of one mutator. */
#include "platform/process_events.h"
#include "platform/rcu.h"
#include "runtime/heap.h"

static void set_owner(struct tri_ownership *ownership, int thread_id) {
    __atomic_store_n(&ownership->owner_id, thread_id, __ATOMIC_RELAXED);
}

/* Keeps the world's `orphan_count` equal to the number of listed orphans. */
static void set_orphan(struct tri_mutator_thread *thread, bool is_orphan) {
    if (thread->ownership.is_orphan != is_orphan)
        __atomic_fetch_add(&thread->m.heap->world.orphan_count, is_orphan ? 1 : -1, __ATOMIC_RELAXED);
    __atomic_store_n(&thread->ownership.is_orphan, is_orphan, __ATOMIC_RELAXED);
}

void tri_ownership_init(struct tri_ownership *ownership) {
    ownership->owner_id = ownership->creator_id = tri_thread_id();
    tri_retain_exit_hook();
}

void tri_claim_mutator_slow(struct tri_mutator_thread *thread, bool is_unblocking) {
    struct tri_ownership *const ownership = &thread->ownership;
    struct tri_lock *const lock = &thread->m.heap->world.ownership_lock;
    tri_retain_exit_hook();
    tri_lock(lock);
    TRI_CHECK(!ownership->is_detached, "the mutator was detached, because its thread exited");
    const bool should_unblock = ownership->is_forcibly_blocked && !is_unblocking;
    ownership->is_forcibly_blocked = false;
    ownership->was_claimed_running = !is_unblocking;
    set_orphan(thread, false);
    set_owner(ownership, tri_thread_id());
    tri_unlock(lock);
    if (should_unblock)
        tri_unblock(&thread->m);
}

void tri_disown_mutator(struct tri_mutator_thread *thread) {
    tri_lock(&thread->m.heap->world.ownership_lock);
    set_owner(&thread->ownership, 0);
    thread->ownership.creator_id = 0;
    tri_unlock(&thread->m.heap->world.ownership_lock);
}

static void make_orphan(struct tri_mutator_thread *thread) {
    if (tri_is_mutator_running(thread)) {
        thread->ownership.is_forcibly_blocked = true;
        tri_enter_blocked_state(thread);
    }
    __atomic_store_n(&thread->m.limit, 0, __ATOMIC_RELAXED);
    set_orphan(thread, true);
    set_owner(&thread->ownership, 0);
}

/* A mutator that was received running, and is left running, returns to its creator as it is. The creator may
 * go on using it without any call that the runtime could see. */
static void release_mutator(struct tri_mutator_thread *thread, int thread_id) {
    struct tri_ownership *const ownership = &thread->ownership;
    if (ownership->creator_id == thread_id)
        ownership->creator_id = 0;
    if (ownership->owner_id != thread_id)
        return;
    if (ownership->creator_id && ownership->was_claimed_running && tri_is_mutator_running(thread))
        set_owner(ownership, ownership->creator_id);
    else
        make_orphan(thread);
}

void tri_orphan_own_mutators(struct tri_heap *heap) {
    const int thread_id = tri_thread_id();
    tri_lock(&heap->world.ownership_lock);
    tri_rcu_read_begin();
    for (struct tri_mutator_thread *thread = tri_get_first_mutator(heap); thread;
         thread = tri_get_next_mutator(thread))
        release_mutator(thread, thread_id);
    tri_rcu_read_end();
    tri_unlock(&heap->world.ownership_lock);
}

void tri_reset_ownership_in_child(struct tri_mutator_thread *thread, int parent_thread_id) {
    struct tri_ownership *const ownership = &thread->ownership;
    const bool is_owned = ownership->owner_id == parent_thread_id;
    const bool keeps_creator =
        ownership->creator_id == parent_thread_id && (is_owned || ownership->is_orphan);
    ownership->creator_id = keeps_creator ? tri_thread_id() : 0;
    if (is_owned)
        set_owner(ownership, tri_thread_id());
    else
        make_orphan(thread);
}

void tri_detach_orphans(struct tri_heap *heap, bool is_destroying) {
    if (!__atomic_load_n(&heap->world.orphan_count, __ATOMIC_RELAXED))
        return;
    tri_lock(&heap->world.ownership_lock);
    for (struct tri_mutator_thread *thread = tri_get_first_mutator(heap); thread;
         thread = tri_get_next_mutator(thread))
        if (thread->ownership.is_orphan && (is_destroying || !thread->ownership.creator_id)) {
            thread->ownership.is_detached = true;
            __atomic_fetch_sub(&heap->world.orphan_count, 1, __ATOMIC_RELAXED);
            tri_retire_mutator(thread);
            tri_pages_release(thread->root_stack);
        }
    tri_unlock(&heap->world.ownership_lock);
}
