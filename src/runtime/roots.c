/* Global roots, and the distribution of all roots among a pause's workers. */
#include "runtime/heap.h"

/* The table of global roots is reserved at this size, but only the used part becomes resident. */
static constexpr size_t MAX_GLOBALS = 1 << 26;

/* A worker claims this many slots of a root table at a time. */
static constexpr size_t SLOTS_PER_CHUNK = TRI_BATCH(4096, 4);

void tri_roots_init(struct tri_roots *roots) {
    tri_lock_init(&roots->globals_lock);
    roots->tables[TRI_RUNTIME_ROOTS].first = &roots->runtime_roots[0].slot;
    roots->tables[TRI_RUNTIME_ROOTS].count = TRI_RUNTIME_ROOT_COUNT;
}

static struct tri_global *get_global(const struct tri_roots *roots, size_t index) {
    return (struct tri_global *)&roots->tables[TRI_GLOBALS].first[index];
}

/* The caller holds `globals_lock`. */
static struct tri_global *allocate_global(struct tri_heap *heap, struct tri_error *error) {
    struct tri_roots *const roots = &heap->roots;
    struct tri_slots *const globals = &roots->tables[TRI_GLOBALS];
    if (roots->free_global_count)
        return get_global(roots, roots->free_globals[--roots->free_global_count]);
    if (globals->count == MAX_GLOBALS) {
        tri_fail(error, TRI_OUT_OF_MEMORY, "tri_global_new: a heap has at most %zu global roots",
                 MAX_GLOBALS);
        return nullptr;
    }
    if (!globals->first) {
        globals->first =
            tri_heap_allocate_table(heap, MAX_GLOBALS * (sizeof(tri_slot) + sizeof(uint32_t)), error);
        if (!globals->first)
            return nullptr;
        roots->free_globals = (uint32_t *)(globals->first + MAX_GLOBALS);
    }
    return get_global(roots, globals->count++);
}

struct tri_global *tri_global_new(struct tri_mutator *m, tri_ref ref) {
    tri_lock(&m->heap->roots.globals_lock);
    struct tri_global *const global = allocate_global(m->heap, tri_get_mutator_error(m));
    tri_unlock(&m->heap->roots.globals_lock);
    if (global)
        tri_global_set(m, global, ref);
    return global;
}

void tri_global_free(struct tri_mutator *m, struct tri_global *global) {
    struct tri_roots *const roots = &m->heap->roots;
    tri_global_set(m, global, tri_null());
    tri_lock(&roots->globals_lock);
    roots->free_globals[roots->free_global_count++] = (uint32_t)(global - get_global(roots, 0));
    tri_unlock(&roots->globals_lock);
}

tri_ref tri_global_get(struct tri_mutator *m, const struct tri_global *global) {
    return tri_wrap_ref(m, tri_slot_read(&global->slot).bits);
}

void tri_global_set(struct tri_mutator *m, struct tri_global *global, tri_ref ref) {
    __atomic_store_n(&global->slot.bits, tri_unwrap_published_ref(m, ref), __ATOMIC_RELEASE);
}

tri_ref tri_get_runtime_root(struct tri_mutator *m, enum tri_runtime_root root) {
    return tri_global_get(m, &m->heap->roots.runtime_roots[root]);
}

void tri_set_runtime_root(struct tri_mutator *m, enum tri_runtime_root root, tri_ref object) {
    tri_global_set(m, &m->heap->roots.runtime_roots[root], object);
}

void tri_report_root_overflow(const struct tri_mutator *m) {
    tri_fatal(__FILE__, __LINE__,
              "a thread's root stack exceeds MaxThreadRoots (%zu); pop roots, or raise -XX:MaxThreadRoots",
              m->heap->max_thread_roots);
}

struct tri_slots tri_get_mutator_roots(struct tri_mutator *m) {
    tri_slot *const first = (tri_slot *)tri_get_mutator_thread(m)->root_stack.start;
    return (struct tri_slots){first, (size_t)(m->root_top - first)};
}

/* Advances `*next` by `step` and returns the first claimed index. A result of `end` or more means that none
 * remains. */
static size_t claim_indexes(size_t *next, size_t step, size_t end) {
    return end && __atomic_load_n(next, __ATOMIC_RELAXED) < end
               ? __atomic_fetch_add(next, step, __ATOMIC_RELAXED)
               : end;
}

bool tri_roots_claim(struct tri_heap *heap, struct tri_root_cursor *cursor, struct tri_slots *slots) {
    struct tri_mutator *last = __atomic_load_n(&cursor->mutator, __ATOMIC_RELAXED);
    for (struct tri_mutator_thread *next;
         (next = last ? tri_get_next_mutator(tri_get_mutator_thread(last)) : tri_get_first_mutator(heap));)
        if (__atomic_compare_exchange_n(&cursor->mutator, &last, &next->m, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED)) {
            *slots = tri_get_mutator_roots(&next->m);
            return true;
        }

    const bool skips_class_roots = cursor->scope == TRI_TRUE_ROOTS && heap->types.allows_unloading;
    for (enum tri_root_table index = 0; index <= TRI_CLASS_ROOTS - (unsigned)skips_class_roots; index++) {
        const struct tri_slots table = heap->roots.tables[index];
        const size_t first = claim_indexes(&cursor->next_slot[index], SLOTS_PER_CHUNK, table.count);
        if (first < table.count) {
            *slots = (struct tri_slots){table.first + first, tri_min(SLOTS_PER_CHUNK, table.count - first)};
            return true;
        }
    }
    const size_t run_count = cursor->scope == TRI_ALL_ROOTS ? heap->roots.pinned_run_count : 0;
    const size_t run = claim_indexes(&cursor->next_pinned_run, 1, run_count);
    if (run < run_count)
        *slots = heap->roots.pinned_runs[run];
    return run < run_count;
}
