/* Times safepoints, handshakes, mutator attach and detach, and heap creation. */
#include "micro.h"

#include <stdlib.h>

/* Threads that only poll for safepoints. They would starve the requesting thread, so they exist for one
 * sample, and those that exceed the CPU count start to poll only when the request is made. */
struct pollers {
    const struct trial *t;
    struct tri_thread *threads;
    struct tri_listener listener;
    const char *handshake; /* the phase name of the first handshake */
    uint64_t request_ns;
    uint64_t handshake_ns;
    struct tri_signal all_attached;
    struct tri_signal released;
    size_t attached_count; /* this field and those below are atomic */
    bool is_released;
    bool is_done;
};

static bool is_set(const bool *flag) {
    return __atomic_load_n(flag, __ATOMIC_RELAXED);
}

static void *allocate_array(const struct trial *t, size_t item_bytes) {
    void *const array = calloc(t->size, item_bytes);
    TRI_CHECK(array, "out of memory for %zu mutators", t->size);
    return array;
}

static struct tri_mutator *attach_mutator(const struct trial *t) {
    struct tri_error error;
    struct tri_mutator *const m = tri_attach(t->heap, &error);
    require_success(t, m, &error);
    return m;
}

static void stop_the_world(const struct trial *t) {
    struct tri_error error;
    require_success(t, tri_heap_verify(t->m, &error), &error);
}

/* Waits outside a blocking region, since every thread must count as running when the request is made. */
static void run_poller(void *context) {
    struct pollers *const pollers = context;
    struct tri_mutator *const m = attach_mutator(pollers->t);
    const size_t cpus = tri_machine().cpus;
    const size_t attach_order = __atomic_add_fetch(&pollers->attached_count, 1, __ATOMIC_RELAXED);
    if (attach_order == pollers->t->size)
        tri_signal_raise(&pollers->all_attached);
    TRI_AWAIT(&pollers->released,
              pollers->t->size - attach_order + 1 < cpus || is_set(&pollers->is_released));
    while (!is_set(&pollers->is_done))
        tri_poll(m);
    tri_detach(m);
}

static void release_pollers(struct pollers *pollers) {
    __atomic_store_n(&pollers->is_released, true, __ATOMIC_RELAXED);
    tri_signal_raise(&pollers->released);
}

static void handle_event(void *context, const struct tri_event *event) {
    struct pollers *const pollers = context;
    const bool is_handshake_end = event->kind == TRI_EVENT_END && event->span == TRI_SPAN_HANDSHAKE;
    if (event->kind == TRI_EVENT_BEGIN && event->span == TRI_SPAN_HANDSHAKE &&
        !is_set(&pollers->is_released)) {
        release_pollers(pollers); /* after which the requester may have to wait for a core */
        pollers->request_ns = tri_now_ns();
    }
    if (is_handshake_end && !is_set(&pollers->is_done))
        pollers->handshake_ns = event->time_ns - pollers->request_ns;
    if (is_handshake_end && !pollers->handshake)
        pollers->handshake = event->phase->name;
    if (is_handshake_end || (event->kind == TRI_EVENT_BEGIN && event->span == TRI_SPAN_SAFEPOINT))
        __atomic_store_n(&pollers->is_done, true, __ATOMIC_RELAXED);
}

/* The state is static, since the listener must outlive the case. */
static struct pollers *create_pollers(const struct trial *t) {
    static struct pollers pollers;
    pollers = (struct pollers){.t = t, .listener = {.hear = handle_event, .context = &pollers}};
    tri_heap_listen(t->heap, &pollers.listener);
    return &pollers;
}

/* No safepoint may be requested during this call. */
static void start_pollers(struct pollers *pollers) {
    const struct trial *const t = pollers->t;
    struct tri_error error;
    pollers->threads = allocate_array(t, sizeof *pollers->threads);
    pollers->attached_count = 0;
    pollers->is_released = pollers->is_done = false;
    for (size_t i = 0; i < t->size; i++)
        require_success(t, tri_thread_start(&pollers->threads[i], "mutator", run_poller, pollers, &error),
                        &error);
    TRI_AWAIT(&pollers->all_attached, __atomic_load_n(&pollers->attached_count, __ATOMIC_RELAXED) == t->size);
}

static void join_pollers(const struct pollers *pollers) {
    tri_block(pollers->t->m);
    for (size_t i = 0; i < pollers->t->size; i++)
        tri_thread_join(&pollers->threads[i]);
    tri_unblock(pollers->t->m);
    free(pollers->threads);
}

static void time_safepoints(struct trial *t) {
    struct pollers *const pollers = create_pollers(t);
    while (begin_sample(t)) {
        start_pollers(pollers);
        release_pollers(pollers);
        stop_the_world(t);
        join_pollers(pollers);
        record_sample(t, 0, take_longest_ns(t, INTERVAL_TIME_TO_SAFEPOINT) / 1e3);
    }
}

/* Only a collector can request a handshake, so a cycle is suspended just before its first one. */
static void time_handshakes(struct trial *t) {
    struct pollers *const pollers = create_pollers(t);
    tri_run_to(t->m, "mark");
    tri_run_to_idle(t->m);
    while (begin_sample(t)) {
        check_condition(t, pollers->handshake && tri_run_to(t->m, pollers->handshake),
                        "the cycle has no handshake");
        start_pollers(pollers);
        tri_run_to_idle(t->m);
        join_pollers(pollers);
        record_sample(t, 0, (double)pollers->handshake_ns / 1e3);
    }
}

/* One thread may have many mutators, as long as the others are blocked. */
static void time_attaching(struct trial *t) {
    struct tri_mutator **const mutators = allocate_array(t, sizeof(struct tri_mutator *));
    while (begin_sample(t)) {
        tri_block(t->m);
        for (size_t i = 0; i < t->size; i++)
            tri_block(mutators[i] = attach_mutator(t));
        tri_unblock(t->m);
        record_sample(t, 0, restart_timer_ns(t) / 1e3 / (double)t->size);

        stop_the_world(t);
        record_sample(t, 2, take_longest_ns(t, INTERVAL_TIME_TO_SAFEPOINT) / 1e3);

        restart_timer_ns(t);
        tri_block(t->m);
        for (size_t i = 0; i < t->size; i++) {
            tri_unblock(mutators[i]);
            tri_detach(mutators[i]);
        }
        tri_unblock(t->m);
        record_sample(t, 1, restart_timer_ns(t) / 1e3 / (double)t->size);
    }
    free(mutators);
}

static void time_heaps(struct trial *t) {
    struct tri_options *const options = create_trial_options(t, t->size);
    struct tri_error error;
    while (begin_sample(t)) {
        struct tri_heap *const heap = tri_heap_create_with(options, &error);
        require_success(t, heap, &error);
        tri_heap_destroy(heap);
        record_sample(t, 0, restart_timer_ns(t) / 1e3);
    }
    tri_options_free(options);
}

static const struct micro_case cases[] = {
    {"safepoint", "stop N running threads", time_safepoints, .sizes = {1, 16, 256}, .metrics = {"us"}},
    {"handshake", "a handshake with N running threads", time_handshakes, .sizes = {1, 16, 256},
     .metrics = {"us"}, .traits = TRI_CONCURRENT},
    {"attach", "attach N mutators, stop them all while they are blocked, and detach each, oldest first",
     time_attaching, .sizes = {1, 256, 4096}, .metrics = {"attach us", "detach us", "stop all us"}},
    {"heap", "create and destroy a heap of N bytes", time_heaps, .sizes = {64 * TRI_KIB, TRI_GIB},
     .metrics = {"us"}, .is_unscaled = true},
    {},
};

const struct suite thread_suite = {TRI_BARRIER_NAME, cases};
