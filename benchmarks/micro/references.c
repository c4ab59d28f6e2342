/* Times the creation, collection and processing of weak references and finalizers. */
#include "micro.h"

/* The sizes include the referent and the array slots. */
enum { REFERENCE_BYTES = 8 + 6 * sizeof(tri_slot) + 2 * TABLE_BYTES, FINALIZER_BYTES = 16 + REFERENCE_BYTES };

static void record_time_per_object(struct trial *t, size_t metric) {
    record_sample(t, metric, restart_timer_ns(t) / (double)t->size);
}

static void time_weak(struct trial *t) {
    struct tri_mutator *const m = t->m;
    const tri_root queue = tri_push(m, check_allocation(t, tri_new_queue(m)));
    while (begin_sample(t)) {
        const tri_root references = push_array(t, t->size);
        const tri_root referents = push_table(t, t->size);
        restart_timer_ns(t);
        for (size_t i = 0; i < t->size; i++)
            set_element(t, references, i,
                        check_allocation(t, tri_new_reference(m, TRI_WEAK, get_element(t, referents, i),
                                                              tri_get(queue), tri_null())));
        record_time_per_object(t, 0);

        tri_pop(m, referents);
        tri_collect(m);
        record_time_per_object(t, 1);

        size_t dequeued_count = 0;
        while (!tri_is_null(tri_queue_take(m, tri_get(queue), 0)))
            dequeued_count++;
        record_time_per_object(t, 2);
        check_condition(t, dequeued_count == t->size, "a reference to a dead object was not queued");
        tri_pop(m, references);
    }
}

static void time_live_weak(struct trial *t) {
    const tri_root references = push_array(t, t->size);
    const tri_root referents = push_table(t, t->size);
    for (size_t i = 0; i < t->size; i++)
        set_element(t, references, i, check_allocation(t, tri_new_weak(t->m, get_element(t, referents, i))));
    while (begin_sample(t)) {
        tri_collect(t->m);
        record_time_per_object(t, 0);
        size_t found = 0;
        for (size_t i = 0; i < t->size; i++)
            found += get_node_id(t, tri_referent(t->m, get_element(t, references, i))) == i;
        record_time_per_object(t, 1);
        check_condition(t, found == t->size, "a reference has lost its live referent");
    }
}

static void count_call(struct tri_mutator *, tri_root, void *calls) {
    ++*(size_t *)calls;
}

static void time_finalizers(struct trial *t) {
    struct tri_mutator *const m = t->m;
    while (begin_sample(t)) {
        const tri_root objects = push_table(t, t->size);
        size_t calls = 0;
        restart_timer_ns(t);
        for (size_t i = 0; i < t->size; i++)
            require_success(t, tri_add_finalizer(m, get_element(t, objects, i), count_call, &calls),
                            tri_allocation_error(m));
        record_time_per_object(t, 0);

        tri_pop(m, objects);
        tri_collect(m);
        record_time_per_object(t, 1);

        tri_await_finalizers(m);
        record_time_per_object(t, 2);
        check_condition(t, calls == t->size, "a dead object's finalizer has not run once");
    }
}

#define BY_THE_MILLION .sizes = {10000, 1000000}, .traits = TRI_COLLECTS

static const struct micro_case cases[] = {
    {"weak-dead", "make N weak references, collect their referents, and take each off its queue", time_weak,
     .metrics = {"make ns", "collect ns", "take ns"}, .live_bytes = REFERENCE_BYTES, BY_THE_MILLION},
    {"weak-live", "collect with N weak references to live objects, and read each", time_live_weak,
     .metrics = {"collect ns", "read ns"}, .live_bytes = REFERENCE_BYTES, BY_THE_MILLION},
    {"finalizers", "add N finalizers, collect their objects, and wait until all have run", time_finalizers,
     .metrics = {"add ns", "collect ns", "run ns"}, .live_bytes = FINALIZER_BYTES, BY_THE_MILLION},
    {},
};

const struct suite reference_suite = {TRI_BARRIER_NAME, cases};
