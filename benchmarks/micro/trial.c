/* Creates the heap of a trial, and stores its samples. */
#include "micro.h"

#include "analysis/median.h"

#include <stdlib.h>

/* A trial samples for SAMPLING_NS at scale 100, and takes at least MIN_SAMPLES samples. */
#define SAMPLING_NS (25 * TRI_NS_PER_MS)
enum { MIN_SAMPLES = 3, OPERATIONS_PER_SAMPLE = 200000 };

/* The heap size is HEADROOM times the live size plus SPARE_MIB, or plus UNCOLLECTED_SPARE_MIB if the
 * collector never collects. */
enum { HEADROOM = 3, SPARE_MIB = 32, UNCOLLECTED_SPARE_MIB = 512 };

void require_success(const struct trial *t, bool condition, const struct tri_error *error) {
    if (condition)
        return;
    fflush(stdout);
    fprintf(stderr, "tricolor-micro: %s of %zu under %s: %s\n", t->benchmark->name, t->size,
            t->collector->name, error->message);
    _Exit((int)error->status);
}

void check_condition(const struct trial *t, bool condition, const char *message) {
    struct tri_error error;
    require_success(t, condition || tri_fail(&error, TRI_VIOLATION, "%s", message), &error);
}

/* ---- Samples ---- */

static bool is_near_exhaustion(const struct trial *t) {
    const struct tri_usage usage = tri_heap_usage(t->heap);
    return !(t->collector->traits & TRI_COLLECTS) && usage.used_bytes > usage.capacity_bytes / 2;
}

bool begin_sample(struct trial *t) {
    tri_poll(t->m);
    if (!t->sample_count)
        t->deadline_ns = tri_now_ns() + SAMPLING_NS * t->scale / 100;
    if (t->sample_count == MAX_SAMPLES ||
        (t->sample_count >= MIN_SAMPLES && (tri_now_ns() > t->deadline_ns || is_near_exhaustion(t))))
        return false;
    t->sample_count++;
    restart_timer_ns(t);
    return true;
}

double restart_timer_ns(struct trial *t) {
    const uint64_t start_ns = t->start_ns;
    t->start_ns = tri_now_ns();
    return (double)(t->start_ns - start_ns);
}

void record_sample(struct trial *t, size_t metric, double value) {
    t->samples[metric][t->counts[metric]++] = value;
}

size_t get_pass_count(const struct trial *t) {
    return tri_divide_up(OPERATIONS_PER_SAMPLE * t->scale / 100, t->size);
}

static void update_longest(struct trial *t, enum interval_kind kind, uint64_t length_ns) {
    if (length_ns > __atomic_load_n(&t->longest_ns[kind], __ATOMIC_RELAXED))
        __atomic_store_n(&t->longest_ns[kind], length_ns, __ATOMIC_RELAXED);
}

static void handle_event(void *t, const struct tri_event *event) {
    if (event->kind == TRI_EVENT_END && event->span == TRI_SPAN_SAFEPOINT) {
        update_longest(t, INTERVAL_PAUSE, event->time_ns - event->start_ns);
        update_longest(t, INTERVAL_TIME_TO_SAFEPOINT, event->stopped_ns - event->start_ns);
    }
}

double take_longest_ns(struct trial *t, enum interval_kind kind) {
    return (double)__atomic_exchange_n(&t->longest_ns[kind], 0, __ATOMIC_RELAXED);
}

/* ---- The heap ---- */

struct tri_options *create_trial_options(const struct trial *t, size_t heap_bytes) {
    struct tri_error error;
    struct tri_options *const options = tri_options_new(&error);
    size_t count = 0;
    while (t->jvm_options[count])
        count++;
    require_success(t,
                    options && tri_options_select(options, t->collector->name, &error) &&
                        tri_options_add(options, count, t->jvm_options, &error) &&
                        tri_options_set_default(options, "MaxHeapSize", heap_bytes, &error),
                    &error);
    return options;
}

/* The heap is configured as for a workload: fixed size, pre-touched, and in huge pages. */
static void create_heap(struct trial *t) {
    const unsigned traits = t->collector->traits;
    const size_t spare_bytes = (traits & TRI_COLLECTS ? SPARE_MIB : UNCOLLECTED_SPARE_MIB) * TRI_MIB;
    const size_t heap_bytes =
        tri_round_up(HEADROOM * t->benchmark->live_bytes * t->size, TRI_MIB) + spare_bytes;
    const tri_field fields[] = {NEXT};
    const struct tri_layout layout = {"node", sizeof(struct node), fields, TRI_COUNT(fields), false};
    struct tri_options *const options = create_trial_options(t, heap_bytes);
    struct tri_error error;
    require_success(t,
                    tri_options_set_default(options, "InitialHeapSize", heap_bytes, &error) &&
                        tri_options_set_default(options, "MinHeapSize", heap_bytes, &error) &&
                        tri_options_set_default(options, "AlwaysPreTouch", true, &error) &&
                        tri_options_set_default(options, "UseTransparentHugePages", true, &error) &&
                        (!t->benchmark->is_shape || !(traits & TRI_CONCURRENT) ||
                         tri_options_set_default(options, "ExplicitGCInvokesConcurrent", true, &error)),
                    &error);
    t->heap = tri_heap_create_with(options, &error);
    tri_options_free(options);
    require_success(t, t->heap && tri_define_type(t->heap, &layout, &t->node, &error), &error);
    t->listener = (struct tri_listener){.hear = handle_event, .context = t};
    tri_heap_listen(t->heap, &t->listener);
    t->m = tri_attach(t->heap, &error);
    require_success(t, t->m, &error);
}

void run_trial(struct trial *t, double medians[MAX_METRICS]) {
    create_heap(t);
    t->benchmark->run(t);
    tri_detach(t->m);
    tri_heap_destroy(t->heap);
    for (size_t i = 0; i < MAX_METRICS && t->benchmark->metrics[i]; i++)
        medians[i] = estimate_median(t->samples[i], t->counts[i]).median;
}

void begin_marking(struct trial *t) {
    check_condition(t, tri_run_to(t->m, "mark"), "the cycle has no phase called 'mark'");
}

tri_root push_table(const struct trial *t, size_t length) {
    const tri_root table = push_array(t, length);
    for (size_t i = 0; i < length; i++)
        set_element(t, table, i, new_node(t, i));
    return table;
}

void verify_table(const struct trial *t, tri_root table) {
    const size_t length = tri_length(t->m, tri_get(table));
    size_t expected = get_node_id(t, get_element(t, table, 0));
    size_t found = 0;
    for (; found < length && get_node_id(t, get_element(t, table, found)) == expected; found++)
        expected = expected + 1 == length ? 0 : expected + 1;
    check_condition(t, found == length && expected < length, "an array has lost one of its nodes");
}
