/* The roots that belong to no thread. A running mutator changes a table's size under a lock that is never
 * held across a safepoint, so a pause reads the tables without locking. */
#ifndef TRICOLOR_RUNTIME_ROOTS_H
#define TRICOLOR_RUNTIME_ROOTS_H

#include <tricolor/collector.h>

/* TRI_CLASS_ROOTS is last, so that tri_roots_claim can omit it. */
enum tri_root_table {
    TRI_GLOBALS,            /* Each tri_global. A free slot is null. Guarded by `globals_lock`. */
    TRI_RUNTIME_ROOTS,      /* The array `runtime_roots`. */
    TRI_PENDING_REFERENCES, /* See tri_add_pending_reference. Guarded by heap->references.lock. */
    TRI_CLASS_ROOTS,        /* Each loaded type's class object, by type id. Guarded by the metaspace lock. */
};

static_assert(TRI_CLASS_ROOTS + 1 == TRI_ROOT_TABLES, "struct tri_root_cursor must cover every root table");

/* The objects that the runtime keeps alive. Each root is null until its first use. */
enum tri_runtime_root {
    TRI_SYSTEM_LOADER,
    TRI_INTERN_TABLE,
    TRI_FINALIZERS,       /* The newest registered finalizer that has not run. */
    TRI_READY_FINALIZERS, /* The head of the list that the finalizer thread runs next. */
    TRI_RUNTIME_ROOT_COUNT
};

struct tri_global {
    tri_slot slot;
};

struct tri_roots {
    struct tri_slots tables[TRI_ROOT_TABLES];
    struct tri_global runtime_roots[TRI_RUNTIME_ROOT_COUNT];

    /* The slots of pinned objects. Guarded by heap->pinned_quota.lock. */
    struct tri_slots *pinned_runs;
    size_t pinned_run_count;

    struct tri_lock globals_lock; /* Guards the next two fields. */
    uint32_t *free_globals;       /* A stack of the free indexes in TRI_GLOBALS. */
    size_t free_global_count;
};

void tri_roots_init(struct tri_roots *roots);

/* As tri_global_get and tri_global_set. */
tri_ref tri_get_runtime_root(struct tri_mutator *m, enum tri_runtime_root root);
void tri_set_runtime_root(struct tri_mutator *m, enum tri_runtime_root root, tri_ref object);

#endif
