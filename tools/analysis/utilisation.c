#include "utilisation.h"

#include <stdlib.h>

static constexpr uint64_t MIN_WINDOW_NS = 10'000;

/* Orders stalls by thread id, which puts ALL_THREADS last, and then by start time. */
static int compare_stalls(const void *left, const void *right) {
    const struct stall_interval *const a = left;
    const struct stall_interval *const b = right;
    if (a->thread_id != b->thread_id)
        return a->thread_id < b->thread_id ? -1 : 1;
    return (a->interval.start_ns > b->interval.start_ns) - (a->interval.start_ns < b->interval.start_ns);
}

/* A half-open range of stalls that are sorted by start time. */
struct stall_range {
    const struct stall_interval *begin;
    const struct stall_interval *end;
};

/* Fills `merged` with the union of `a` and `b`, clipped to `run`, as sorted disjoint intervals. Returns their
 * count. */
static size_t merge_stalls(struct interval *merged, struct stall_range a, struct stall_range b,
                           struct interval run) {
    size_t count = 0;
    while (a.begin < a.end || b.begin < b.end) {
        const bool is_a_next =
            b.begin == b.end || (a.begin < a.end && a.begin->interval.start_ns < b.begin->interval.start_ns);
        const struct interval stall = (is_a_next ? a.begin++ : b.begin++)->interval;
        const struct interval clipped = {tri_max(stall.start_ns, run.start_ns),
                                         tri_min(stall.end_ns, run.end_ns)};
        if (clipped.start_ns >= clipped.end_ns)
            continue;
        if (count && clipped.start_ns <= merged[count - 1].end_ns)
            merged[count - 1].end_ns = tri_max(merged[count - 1].end_ns, clipped.end_ns);
        else
            merged[count++] = clipped;
    }
    return count;
}

/* Returns the largest stalled time in any window of `window_ns`. Only windows that start at a stall's start
 * are examined: a window that starts between stalls can move forward to the next one, and a window that
 * starts inside a stall can move back to that stall's start, without losing stalled time. If such a window
 * extends beyond the run's end, the run's last window contains all of its stalled time. */
static uint64_t find_max_stalled_ns(const struct interval *stalls, size_t count, uint64_t window_ns) {
    uint64_t max_ns = 0;
    uint64_t sum_ns = 0;      /* The total length of stalls[first] to stalls[next - 1]. */
    uint64_t last_end_ns = 0; /* The end of stalls[next - 1]. */
    for (size_t first = 0, next = 0; first < count; first++) {
        const uint64_t end_ns = stalls[first].start_ns + window_ns;
        for (; next < count && stalls[next].start_ns < end_ns; next++) {
            sum_ns += stalls[next].end_ns - stalls[next].start_ns;
            last_end_ns = stalls[next].end_ns;
        }
        max_ns = tri_max(max_ns, sum_ns - (tri_max(last_end_ns, end_ns) - end_ns));
        sum_ns -= stalls[first].end_ns - stalls[first].start_ns;
    }
    return max_ns;
}

static void init_windows(struct utilisation *curve, uint64_t run_length_ns) {
    size_t count = 0;
    for (uint64_t window_ns = MIN_WINDOW_NS; window_ns <= run_length_ns && count < MAX_UTILISATION_WINDOWS;
         count++) {
        curve->windows_ns[count] = window_ns;
        curve->minimums[count] = 1;
        window_ns = count % 3 == 1 ? window_ns / 2 * 5 : window_ns * 2;
    }
    curve->window_count = count;
}

static void update_stall_maximums(struct utilisation *curve, const struct interval *stalls, size_t count) {
    uint64_t total_ns = 0;
    for (size_t i = 0; i < count; i++) {
        total_ns += stalls[i].end_ns - stalls[i].start_ns;
        curve->max_stall_ns = tri_max(curve->max_stall_ns, stalls[i].end_ns - stalls[i].start_ns);
    }
    curve->total_stall_ns = tri_max(curve->total_stall_ns, total_ns);
}

bool compute_utilisation(struct utilisation *curve, struct stall_interval *stalls, size_t stall_count,
                         struct interval run) {
    *curve = (struct utilisation){};
    init_windows(curve, run.end_ns - run.start_ns);
    if (!stall_count)
        return true;
    struct interval *const merged = malloc(stall_count * sizeof *merged);
    if (!merged)
        return false;
    qsort(stalls, stall_count, sizeof *stalls, compare_stalls);
    struct stall_range pauses = {stalls + stall_count, stalls + stall_count};
    while (pauses.begin > stalls && pauses.begin[-1].thread_id == ALL_THREADS)
        pauses.begin--;

    /* Each iteration merges one thread's stalls with the pauses. It runs once if there are only pauses. */
    struct stall_range thread = {stalls, stalls};
    do {
        thread.begin = thread.end;
        while (thread.end < pauses.begin && thread.end->thread_id == thread.begin->thread_id)
            thread.end++;
        const size_t merged_count = merge_stalls(merged, thread, pauses, run);
        TRI_CHECK(merged_count <= stall_count, "%zu stalls were merged into %zu intervals", stall_count,
                  merged_count);
        update_stall_maximums(curve, merged, merged_count);
        for (size_t i = 0; i < curve->window_count; i++) {
            const uint64_t stalled_ns = find_max_stalled_ns(merged, merged_count, curve->windows_ns[i]);
            const double utilisation = 1 - (double)stalled_ns / (double)curve->windows_ns[i];
            if (utilisation < curve->minimums[i])
                curve->minimums[i] = utilisation;
        }
    } while (thread.end < pauses.begin);
    free(merged);
    return true;
}
