/* Runs a user's profile: builds structures, and keeps each for the lifetime that the compiled profile
 * specifies.
 *
 * The checksum is the sum of the hashes of all structures, each computed when the structure is dropped. A
 * structure is always referenced by exactly one slot or one thread's `spare`, and no thread's random sequence
 * depends on the contents of the heap. The schedule therefore decides which thread drops a structure, but
 * does not affect the sum.
 *
 * Threads do not synchronise between phases, so one may remove an entry from its live set just as another is
 * about to use it. The owner first sets the entry's `structure` to null, and no thread stores into an entry
 * whose `structure` is null. */
#include "structure.h"

struct entry {
    tri_slot structure;
    uint32_t version; /* The phase's `live_version`. Fixed at creation. */
};

#define STRUCTURE TRI_FIELD(struct entry, structure)

enum { entry_type = node_type + 1 };
static constexpr int LEAK_CHUNK_LENGTH = 256;

struct ring {
    tri_root slots;
    size_t length;
    size_t oldest;
};

struct thread_state {
    struct worker *w;
    const struct compiled_profile *profile;
    const struct compiled_phase *phase;
    uint64_t pending_mutations;
    bool is_timed;

    tri_root table;  /* Array of entries: this thread's part of the live set. */
    tri_root tables; /* Array of every thread's `table`. Null before this thread's first step. */
    tri_root spare;  /* The one structure of this thread's live set that is not in an entry. */
    struct ring rings[PROFILE_MAX_LIFETIMES];
    tri_root leak; /* List of arrays of leaked structures, linked through element 0. */
    size_t leak_chunk_used;
};

/* The phase in which every thread starts and ends. It keeps no structure. */
static const struct compiled_phase empty_phase;

static bool define_types(struct tri_heap *heap, tri_type types[WORKLOAD_MAX_TYPES], struct tri_error *error) {
    return DEFINE_TYPE(heap, types, error, node, LEFT, RIGHT, DATA) &&
           DEFINE_TYPE(heap, types, error, entry, STRUCTURE);
}

static struct entry *get_entry_payload(const struct tri_mutator *m, tri_ref entry) {
    return tri_payload(m, entry);
}

/* This is a safepoint. */
TRI_INLINE void drop_structure(struct worker *w, tri_ref structure) {
    if (!tri_is_null(structure))
        w->hash += hash_structure(w->m, structure);
}

static void drop_elements(struct worker *w, tri_root array, size_t from, size_t to) {
    for (size_t i = from; i < to; i++, tri_poll(w->m))
        drop_structure(w, element(w->m, array, i));
}

TRI_INLINE tri_ref choose_element(struct tri_mutator *m, tri_ref table, uint64_t bits) {
    return tri_load(m, table, tri_element(scale_to_range(bits, tri_length(m, table))));
}

/* Another thread's entry is skipped if its `version` differs: exchanging structures of different sizes could
 * grow the live set without bound. */
TRI_INLINE tri_ref choose_entry(struct thread_state *thread) {
    struct worker *const w = thread->w;
    struct tri_mutator *const m = w->m;
    const uint64_t bits = next(w);
    if ((uint32_t)bits < thread->phase->sharing) {
        const uint64_t thread_count = w->plan->threads;
        const tri_ref table =
            element(m, thread->tables, (w->index + 1 + below(w, thread_count - 1)) % thread_count);
        if (!tri_is_null(table)) {
            const tri_ref entry = choose_element(m, table, bits);
            if (get_entry_payload(m, entry)->version == thread->phase->live_version)
                return entry;
        }
    }
    return choose_element(m, tri_get(thread->table), bits);
}

/* Stores `incoming` in the live set and returns the structure that it replaced, or `incoming` if the entry
 * was removed. */
TRI_INLINE tri_ref exchange_live_structure(struct thread_state *thread, tri_ref incoming) {
    struct tri_mutator *const m = thread->w->m;
    const tri_ref entry = choose_entry(thread);
    tri_ref outgoing = tri_load(m, entry, STRUCTURE);
    if (!thread->profile->has_sharing) {
        tri_store(m, entry, STRUCTURE, incoming);
        return outgoing;
    }
    while (!tri_is_null(outgoing))
        if (tri_compare_and_swap(m, entry, STRUCTURE, &outgoing, incoming))
            return outgoing;
    return incoming;
}

/* Adds `newest` to `ring`, and returns the structure whose lifetime has ended, or null. */
TRI_INLINE tri_ref advance_ring(struct tri_mutator *m, struct ring *ring, tri_ref newest) {
    if (ring->length == 0)
        return newest;
    const tri_ref oldest = element(m, ring->slots, ring->oldest);
    set_element(m, ring->slots, ring->oldest, newest);
    if (++ring->oldest == ring->length)
        ring->oldest = 0;
    return oldest;
}

static void leak_structure(struct thread_state *thread, tri_ref structure) {
    struct tri_mutator *const m = thread->w->m;
    const tri_root root = tri_push(m, structure);
    if (thread->leak_chunk_used == LEAK_CHUNK_LENGTH) {
        const tri_ref chunk = new_refs(thread->w, LEAK_CHUNK_LENGTH);
        tri_store(m, chunk, tri_element(0), tri_get(thread->leak));
        tri_set(thread->leak, chunk);
        thread->leak_chunk_used = 1;
    }
    set_element(m, thread->leak, thread->leak_chunk_used++, tri_pop(m, root));
}

TRI_INLINE void run_operation(struct thread_state *thread) {
    struct worker *const w = thread->w;
    const uint64_t sample = next(w) >> 32;
    size_t index = 0;
    while (sample >= thread->phase->lifetimes[index].threshold)
        index++;
    const struct compiled_lifetime *const lifetime = &thread->phase->lifetimes[index];
    const tri_ref structure = new_structure(w, &lifetime->structure);
    if (lifetime->kind == LIFETIME_LIVE)
        drop_structure(w, exchange_live_structure(thread, structure));
    else if (lifetime->kind == LIFETIME_FOREVER && thread->is_timed)
        leak_structure(thread, structure);
    else
        drop_structure(w, advance_ring(w->m, &thread->rings[index], structure));
}

static void run_step(struct thread_state *thread) {
    struct worker *const w = thread->w;
    for (uint64_t i = 0; i < thread->phase->structures_per_step; i++)
        run_operation(thread);
    for (thread->pending_mutations += thread->phase->mutations_per_step;
         thread->pending_mutations >= FIXED_POINT_ONE; thread->pending_mutations -= FIXED_POINT_ONE) {
        tri_set(thread->spare, exchange_live_structure(thread, tri_get(thread->spare)));
        tri_poll(w->m);
    }
    w->ops += thread->phase->structures_per_step;
    tick(w);
}

static void publish_table(const struct thread_state *thread, tri_ref table) {
    if (!tri_is_null(tri_get(thread->tables)))
        set_element(thread->w->m, thread->tables, thread->w->index, table);
}

/* Counts building or removing an entry as one operation, so that resizing the live set is not one long
 * latency sample. This is a safepoint. */
static void count_entry_operation(struct thread_state *thread, size_t index, uint64_t batch_size) {
    thread->w->ops++;
    if (index % batch_size == 0)
        tick(thread->w);
}

static void shrink_live_set(struct thread_state *thread, size_t kept_count) {
    struct worker *const w = thread->w;
    for (size_t i = kept_count; i < thread->phase->live_entry_count; i++) {
        drop_structure(w, tri_exchange(w->m, element(w->m, thread->table, i), STRUCTURE, tri_null()));
        count_entry_operation(thread, i, thread->phase->structures_per_step);
    }
    if (kept_count > 0)
        return;
    drop_structure(w, tri_get(thread->spare));
    tri_set(thread->spare, tri_null());
    tri_set(thread->table, tri_null());
    publish_table(thread, tri_null());
}

static void grow_live_set(struct thread_state *thread, size_t kept_count,
                          const struct compiled_phase *phase) {
    struct worker *const w = thread->w;
    struct tri_mutator *const m = w->m;
    const tri_ref table = new_refs(w, phase->live_entry_count);
    if (kept_count > 0)
        tri_array_copy(m, table, 0, tri_get(thread->table), 0, kept_count);
    tri_set(thread->table, table);
    for (size_t i = kept_count; i < phase->live_entry_count; i++) {
        tri_ref structure = new_structure(w, &phase->live_structure);
        const tri_ref entry = NEW(w, m, entry, &structure, nullptr);
        tri_init(m, entry, STRUCTURE, structure);
        get_entry_payload(m, entry)->version = phase->live_version;
        set_element(m, thread->table, i, entry);
        count_entry_operation(thread, i, phase->structures_per_step);
    }
    if (kept_count == 0)
        tri_set(thread->spare, new_structure(w, &phase->live_structure));
    publish_table(thread, tri_get(thread->table));
}

static void reset_ring(struct worker *w, struct ring *ring, size_t length) {
    drop_elements(w, ring->slots, 0, ring->length);
    tri_set(ring->slots, tri_null());
    if (length > 0)
        tri_set(ring->slots, new_refs(w, length));
    ring->length = length;
    ring->oldest = 0;
}

static void enter_phase(struct thread_state *thread, const struct compiled_phase *phase) {
    for (size_t i = 0; i < PROFILE_MAX_LIFETIMES; i++)
        if (thread->rings[i].length != phase->lifetimes[i].ring_length)
            reset_ring(thread->w, &thread->rings[i], phase->lifetimes[i].ring_length);

    const size_t old_count = thread->phase->live_entry_count;
    const size_t kept_count =
        phase->live_version == thread->phase->live_version ? tri_min(old_count, phase->live_entry_count) : 0;
    if (kept_count < old_count)
        shrink_live_set(thread, kept_count);
    if (phase->live_entry_count > 0 && (kept_count < old_count || kept_count < phase->live_entry_count))
        grow_live_set(thread, kept_count, phase);
    thread->phase = phase;
}

static void set_up_thread(struct thread_state *thread) {
    struct worker *const w = thread->w;
    tri_root *const roots[] = {&thread->table, &thread->tables, &thread->spare, &thread->leak};
    for (size_t i = 0; i < TRI_COUNT(roots); i++)
        *roots[i] = tri_push(w->m, tri_null());
    for (size_t i = 0; i < PROFILE_MAX_LIFETIMES; i++)
        thread->rings[i].slots = tri_push(w->m, tri_null());
    if (w->index == 0) {
        *w->shared = tri_global_new(w->m, new_refs(w, w->plan->threads));
        if (!*w->shared)
            abort_out_of_memory(w);
    }
    enter_phase(thread, thread->profile->phases);
}

static uint64_t finish_thread(struct thread_state *thread) {
    struct worker *const w = thread->w;
    enter_phase(thread, &empty_phase);
    for (; !tri_is_null(tri_get(thread->leak)); tri_set(thread->leak, element(w->m, thread->leak, 0)))
        drop_elements(w, thread->leak, 1, LEAK_CHUNK_LENGTH);
    if (w->index == 0)
        tri_global_free(w->m, *w->shared);
    return w->hash;
}

/* The warm-up runs only the first phase. The timed part runs all phases in order, plan->length times. */
static uint64_t run_profile(struct worker *w) {
    const struct compiled_profile *const profile = w->plan->profile;
    struct thread_state thread = {
        .w = w, .profile = profile, .phase = &empty_phase, .leak_chunk_used = LEAK_CHUNK_LENGTH};
    set_up_thread(&thread);

    size_t next_phase = 0;
    for (uint64_t steps_left = get_warm_up_steps(profile->step_count); next_step(w, profile->step_count);
         steps_left--) {
        if (tri_is_null(tri_get(thread.tables))) {
            tri_set(thread.tables, tri_global_get(w->m, *w->shared));
            publish_table(&thread, tri_get(thread.table));
        }
        if (steps_left == 0) {
            thread.is_timed = true;
            enter_phase(&thread, &profile->phases[next_phase++ % profile->phase_count]);
            steps_left = thread.phase->step_count;
        }
        run_step(&thread);
    }
    return finish_thread(&thread);
}

DEFINE_WORKLOAD(profile, .define_types = define_types, .run = run_profile);
