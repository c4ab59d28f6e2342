#include "platform/rcu.h"
#include "runtime/heap.h"

/* This many detached mutators share one RCU grace period. A larger batch makes tri_detach cheaper, but
 * retains more memory. */
static constexpr uint64_t DETACHES_PER_GRACE_PERIOD = TRI_BATCH(64, 2);

/* With this many orphans, tri_attach detaches them, so that their root stacks are released even if no pause
 * occurs. */
static constexpr int MAX_ORPHAN_COUNT = 64;

/* Each mutator takes its identity hashes from a different segment, of this length, of one random sequence. */
static constexpr uint64_t HASHES_PER_MUTATOR = UINT64_C(1) << 40;

struct tri_mutator_thread *tri_get_first_mutator(const struct tri_heap *heap) {
    return __atomic_load_n(&heap->world.mutators, __ATOMIC_ACQUIRE);
}

struct tri_mutator_thread *tri_get_next_mutator(const struct tri_mutator_thread *thread) {
    return __atomic_load_n(&thread->next, __ATOMIC_ACQUIRE);
}

void tri_visit_mutators(struct tri_heap *heap, tri_handshake_fn *visit, void *context) {
    for (struct tri_mutator_thread *thread = tri_get_first_mutator(heap); thread;
         thread = tri_get_next_mutator(thread))
        visit(context, &thread->m);
}

struct tri_mutator_statistics tri_get_mutator_statistics(const struct tri_heap *heap) {
    struct tri_mutator_statistics statistics = {
        .allocated_words = __atomic_load_n(&heap->world.detached_allocated_words, __ATOMIC_ACQUIRE)};
    tri_rcu_read_begin();
    for (const struct tri_mutator_thread *thread = tri_get_first_mutator(heap); thread;
         thread = tri_get_next_mutator(thread)) {
        statistics.mutator_count += !__atomic_load_n(&thread->ownership.is_orphan, __ATOMIC_RELAXED);
        statistics.allocated_words += __atomic_load_n(&thread->tlab.allocated_words, __ATOMIC_RELAXED);
    }
    tri_rcu_read_end();
    return statistics;
}

static void free_mutators(struct tri_heap *heap, struct tri_mutator_thread *retired) {
    while (retired) {
        struct tri_mutator_thread *const next = retired->next_retired;
        tri_arena_free(heap->arena, retired->allocation);
        retired = next;
    }
}

/* Releases the world lock, and then frees the retired mutators if they fill a batch. */
static void unlock_world_and_free_retired(struct tri_heap *heap) {
    struct tri_world *const world = &heap->world;
    struct tri_mutator_thread *const batch =
        world->retired_count >= DETACHES_PER_GRACE_PERIOD ? world->retired : nullptr;
    if (batch) {
        world->retired = nullptr;
        world->retired_count = 0;
    }
    tri_world_unlock(heap);
    if (batch) {
        tri_rcu_synchronize();
        free_mutators(heap, batch);
    }
}

uint64_t tri_count_allocated_words(const struct tri_heap *heap) {
    uint64_t allocated_words = __atomic_load_n(&heap->world.detached_allocated_words, __ATOMIC_RELAXED);
    for (const struct tri_mutator_thread *thread = tri_get_first_mutator(heap); thread;
         thread = tri_get_next_mutator(thread))
        allocated_words += thread->tlab.allocated_words;
    return allocated_words;
}

/* ---- Attaching ---- */

static bool check_barrier(const struct tri_collector *collector, const char *barrier,
                          struct tri_error *error) {
    return strcmp(barrier, "generic") == 0 || strcmp(barrier, collector->barrier) == 0 ||
           tri_fail(error, TRI_BAD_INPUT,
                    "this code was compiled for the barrier '%s', but the collector %s needs '%s'", barrier,
                    collector->name, collector->barrier);
}

static struct tri_mutator_thread *create_mutator(struct tri_heap *heap, struct tri_error *error) {
    char *const allocation = tri_arena_allocate(
        heap->arena, TRI_INDIRECT_BIT + sizeof(struct tri_mutator_thread) + heap->collector->mutator_bytes);
    if (!allocation) {
        tri_fail_native_memory(error);
        return nullptr;
    }
    /* The struct starts at offset 0 or TRI_INDIRECT_BIT, whichever gives its address the correct bit. */
    const uintptr_t indirect_bit = heap->handles || tri_heap_get_colour_mask(heap) ? TRI_INDIRECT_BIT : 0;
    struct tri_mutator_thread *const thread =
        (void *)(allocation + (((uintptr_t)allocation ^ indirect_bit) & TRI_INDIRECT_BIT));
    thread->allocation = allocation;
    if (!tri_pages_reserve(&thread->root_stack, (heap->max_thread_roots + 1) * sizeof(tri_slot), 0,
                           "a thread's roots", error)) {
        tri_arena_free(heap->arena, allocation);
        return nullptr;
    }
    tri_slot *const roots = (tri_slot *)thread->root_stack.start;
    thread->m = (struct tri_mutator){.base = (char *)heap->objects.base,
                                     .root_top = roots,
                                     .root_end = roots + heap->max_thread_roots,
                                     .handles = heap->handles,
                                     .colours = tri_heap_get_colour_mask(heap),
                                     .hooks = heap->collector->store_hooks,
                                     .own = thread->collector_data,
                                     .heap_allocates_scoped = !heap->has_escape_analysis,
                                     .heap = heap};
#ifdef TRI_CHECKED
    thread->m.epoch = 1;
#endif
    return thread;
}

void tri_emit_attach_event(struct tri_heap *heap) {
    tri_stream_emit(
        &heap->stream,
        &(struct tri_event){.kind = TRI_EVENT_ATTACH, .time_ns = tri_now_ns(), .gc = tri_make_null_gc_id()});
}

/* The collector's `attach` hook runs in the same critical section that links the mutator. Otherwise a pause
 * between the two could change the barrier state of every listed mutator and miss this one. */
struct tri_mutator *tri_attach_with_barrier(struct tri_heap *heap, const char *barrier,
                                            struct tri_error *error) {
    struct tri_mutator_thread *const thread =
        check_barrier(heap->collector, barrier, error) ? create_mutator(heap, error) : nullptr;
    if (!thread)
        return nullptr;
    struct tri_world *const world = &heap->world;
    tri_metrics_attach_thread();
    tri_ownership_init(&thread->ownership);
    tri_emit_attach_event(heap);
    if (heap->collector->attach && TRI_FAULT("attach-stale-marking-flag"))
        heap->collector->attach(heap->collector_state, &thread->m);
    if (!TRI_FAULT("attach-during-pause"))
        tri_world_lock(heap);
    if (__atomic_load_n(&world->orphan_count, __ATOMIC_RELAXED) >= MAX_ORPHAN_COUNT)
        tri_detach_orphans(heap, false);
    thread->hash_generator.state = ++world->attach_count * HASHES_PER_MUTATOR * RANDOM_GAMMA;
    tri_tlab_init(thread, ++world->mutator_count);
    if (heap->collector->attach && !TRI_FAULT("attach-stale-marking-flag"))
        heap->collector->attach(heap->collector_state, &thread->m);
    thread->next = tri_get_first_mutator(heap);
    thread->previous_link = &world->mutators;
    if (thread->next)
        thread->next->previous_link = &thread->next;
    __atomic_store_n(&world->mutators, thread, __ATOMIC_RELEASE);
    if (!TRI_FAULT("attach-during-pause"))
        unlock_world_and_free_retired(heap);
    return &thread->m;
}

/* ---- Detaching ---- */

void tri_free_retired_mutators(struct tri_heap *heap) {
    free_mutators(heap, heap->world.retired);
}

/* Moves `thread` from the mutator list to the retired list. */
static void unlink_mutator(struct tri_world *world, struct tri_mutator_thread *thread) {
    if (thread->next)
        thread->next->previous_link = thread->previous_link;
    __atomic_store_n(thread->previous_link, thread->next, __ATOMIC_RELEASE);
    /* This follows the unlinking, so that tri_get_mutator_statistics never counts these words twice. */
    __atomic_fetch_add(&world->detached_allocated_words, thread->tlab.allocated_words, __ATOMIC_RELEASE);
    world->mutator_count--;

    thread->next_retired = world->retired;
    world->retired = thread;
    world->retired_count++;
}

void tri_retire_mutator(struct tri_mutator_thread *thread) {
    struct tri_heap *const heap = thread->m.heap;
    tri_tlab_retire(thread);
    if (heap->collector->detach)
        heap->collector->detach(heap->collector_state, &thread->m);
    unlink_mutator(&heap->world, thread);
}

void tri_detach(struct tri_mutator *m) {
    struct tri_heap *const heap = m->heap;
    struct tri_mutator_thread *const thread = tri_get_mutator_thread(m);
    const struct tri_pages root_stack = thread->root_stack;
    tri_world_lock_for_mutator(m);
    tri_retire_mutator(thread);
    unlock_world_and_free_retired(heap);
    tri_pages_release(root_stack);
    tri_release_exit_hook();
}

#ifdef TRI_CHECKED
/* This definition is weak because libtricolor-debug.a has one that also prints the caller's stack. */
[[gnu::weak]] void tri_report_precondition_failure(const char *message) {
    tri_fatal(__FILE__, __LINE__, "%s", message);
}
#endif
