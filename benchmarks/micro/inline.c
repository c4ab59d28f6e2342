/* The inline fast paths: allocation, barriers and roots. This file is compiled once for each barrier. */
#include "micro.h"

/* Several times the heap size, so that each sample includes the amortised cost of collections. */
#define ALLOCATED_BYTES_PER_SAMPLE (64 * TRI_MIB)

/* Keeps the compiler from dropping or merging what a loop does. */
TRI_INLINE void keep_live(tri_ref object) {
    __asm__ volatile("" : : "r"(object.bits) : "memory");
}

static size_t get_objects_per_sample(const struct trial *t, size_t size_bytes) {
    return tri_divide_up(ALLOCATED_BYTES_PER_SAMPLE * t->scale / 100, size_bytes);
}

static void time_structs(struct trial *t) {
    struct tri_mutator *const m = t->m;
    const struct tri_layout layout = {.name = "struct", .size_bytes = t->size - sizeof(tri_header)};
    const size_t count = get_objects_per_sample(t, t->size);
    struct tri_error error;
    tri_type type;
    require_success(t, tri_define_type(t->heap, &layout, &type, &error), &error);
    while (begin_sample(t)) {
        for (size_t i = 0; i < count; i++)
            keep_live(check_allocation(t, tri_new(m, type)));
        record_sample(t, 0, restart_timer_ns(t) / (double)count);
    }
}

static void time_arrays(struct trial *t) {
    struct tri_mutator *const m = t->m;
    const size_t count = get_objects_per_sample(t, t->size);
    while (begin_sample(t)) {
        for (size_t i = 0; i < count; i++)
            keep_live(check_allocation(t, tri_new_bytes(m, t->size)));
        record_sample(t, 0, restart_timer_ns(t) / (double)count);
    }
}

static void time_roots(struct trial *t) {
    struct tri_mutator *const m = t->m;
    const tri_root first = tri_push(m, new_node(t, 0));
    const size_t depth = t->size;
    const size_t pass_count = get_pass_count(t);
    while (begin_sample(t)) {
        const tri_ref node = tri_get(first);
        for (size_t pass = 0; pass < pass_count; pass++) {
            for (size_t i = 0; i < depth; i++)
                keep_live(tri_get(tri_push(m, node)));
            for (size_t i = depth; i > 0; i--)
                keep_live(tri_pop(m, (tri_root){first.slot + i, m}));
        }
        record_sample(t, 0, restart_timer_ns(t) / (double)(pass_count * depth));
    }
}

/* ---- Barriers ---- */

/* Returns the slot's previous value. The store variants also write `value` to it. */
typedef tri_ref access_fn(struct tri_mutator *m, tri_ref array, tri_field field, tri_ref value);

TRI_INLINE tri_ref load_slot(struct tri_mutator *m, tri_ref array, tri_field field, tri_ref value) {
    keep_live(value);
    return tri_load(m, array, field);
}

TRI_INLINE tri_ref store_slot(struct tri_mutator *m, tri_ref array, tri_field field, tri_ref value) {
    const tri_ref old = tri_load(m, array, field);
    tri_store(m, array, field, value);
    return old;
}

TRI_INLINE tri_ref compare_and_swap_slot(struct tri_mutator *m, tri_ref array, tri_field field,
                                         tri_ref value) {
    tri_ref old = tri_load(m, array, field);
    return tri_compare_and_swap(m, array, field, &old, value) ? old : tri_null();
}

/* Returns the time per slot. Each pass of stores rotates the array by one element. */
TRI_INLINE double time_passes(struct trial *t, tri_root table, size_t pass_count, access_fn *access) {
    struct tri_mutator *const m = t->m;
    const tri_ref array = tri_get(table);
    const size_t length = t->size;
    restart_timer_ns(t);
    for (size_t pass = 0; pass < pass_count; pass++) {
        tri_ref value = tri_load(m, array, tri_element(length - 1));
        for (size_t i = 0; i < length; i++)
            value = access(m, array, tri_element(i), value);
    }
    return restart_timer_ns(t) / (double)(pass_count * length);
}

TRI_INLINE void time_access(struct trial *t, access_fn *access) {
    const tri_root table = push_table(t, t->size);
    tri_collect(t->m);
    if (t->benchmark->traits & TRI_CONCURRENT)
        begin_marking(t);
    while (begin_sample(t))
        record_sample(t, 0, time_passes(t, table, get_pass_count(t), access));
    verify_table(t, table);
}

static void time_loads(struct trial *t) {
    time_access(t, load_slot);
}

static void time_stores(struct trial *t) {
    time_access(t, store_slot);
}

static void time_exchanges(struct trial *t) {
    time_access(t, tri_exchange);
}

static void time_swaps(struct trial *t) {
    time_access(t, compare_and_swap_slot);
}

/* Some barriers are slow only once for each slot and collection. */
static void time_first_accesses(struct trial *t) {
    const tri_root table = push_table(t, t->size);
    while (begin_sample(t)) {
        tri_collect(t->m);
        record_sample(t, 0, time_passes(t, table, 1, load_slot));
        record_sample(t, 1, time_passes(t, table, 1, store_slot));
    }
    verify_table(t, table);
}

#define OVER_SLOTS .sizes = {1000, 1000000}, .live_bytes = TABLE_BYTES
#define IDLE_AND_MARKING(name, operation, run)                                                      \
    {name, operation " each slot of an array of length N", run, .metrics = {"ns"}, OVER_SLOTS}, {   \
        name "-marking", "the same, during concurrent marking", run, .metrics = {"ns"}, OVER_SLOTS, \
            .traits = TRI_CONCURRENT                                                                \
    }

static const struct micro_case cases[] = {
    {"allocate-struct", "allocate and drop structs of N bytes, collections included", time_structs,
     .sizes = {16, 256}, .metrics = {"ns"}, .is_unscaled = true},
    {"allocate-array", "the same for byte arrays", time_arrays, .sizes = {100, 10000, 1000000},
     .metrics = {"ns"}, .is_unscaled = true},
    {"push-pop", "push N roots, and pop each", time_roots, .sizes = {4, 1000000}, .metrics = {"ns"}},
    IDLE_AND_MARKING("load", "load", time_loads),
    IDLE_AND_MARKING("store", "load and store", time_stores),
    IDLE_AND_MARKING("exchange", "exchange", time_exchanges),
    IDLE_AND_MARKING("swap", "load and compare-and-swap", time_swaps),
    {"first-access", "the first load and the first store of each of N slots after a collection",
     time_first_accesses, .metrics = {"load ns", "store ns"}, OVER_SLOTS, .traits = TRI_COLLECTS},
    {},
};

#define PASTE(prefix, build) prefix##build
#define SUITE_OF(build) PASTE(inline_suite_, build)
const struct suite SUITE_OF(BARRIER_BUILD) = {TRI_BARRIER_NAME, cases};
