/* The search finds a heap size that is sufficient, and then bisects. Just above the true minimum, each
 * collection frees only a few bytes and the run hardly terminates. A probe that takes much longer than the
 * first successful one therefore counts as a failure. */
#include "minimum_heap.h"

#include "launch.h"
#include "progress.h"

#include "common/provenance.h"
#include "util/text.h"

#include <tricolor/platform.h>

/* A probe's timeout, as a multiple of the first successful probe's duration. A larger factor finds smaller
 * heaps but slows the search. */
static constexpr double TIMEOUT_FACTOR = 20;

/* Added to the timeout, so that a short probe does not fail on a busy machine. */
static constexpr size_t MIN_TIMEOUT_S = 5;

/* The search ends when its bounds differ by at most the upper bound divided by this. */
static constexpr size_t PRECISION_DIVISOR = 32;

/* The first size to try if no configuration finishes in the default heap. */
static constexpr size_t INITIAL_GUESS_MIB = 64;

struct heap_search {
    struct launch launch;
    struct progress progress;
    size_t insufficient_mib;    /* The lower bound. */
    size_t sufficient_mib;      /* The upper bound, or 0 before the first success. */
    size_t configuration_index; /* The configuration that finished in `sufficient_mib`. */
};

/* Runs one configuration with `search->launch.heap_mib`, and lowers the upper bound if it finishes. */
static bool probe_configuration(struct heap_search *search, size_t configuration_index, bool *has_finished,
                                struct tri_error *error) {
    SCOPED_ARENA(arena);
    struct launch *const launch = &search->launch;
    launch->combination.configuration = &launch->plan->configurations.items[configuration_index];
    show_progress(&search->progress, "finding the minimum heap of %s: %s under %s",
                  launch->combination.workload->name,
                  launch->heap_mib ? format_string(&arena, "%zu MiB", launch->heap_mib) : "default",
                  launch->combination.configuration->base_name);
    struct run_outcome outcome;
    struct run_details details;
    if (!launch_run(&arena, launch, &outcome, &details, error))
        return false;
    *has_finished = outcome.status == RUN_OK;
    if (*has_finished) {
        if (!search->sufficient_mib)
            launch->timeout_s = MIN_TIMEOUT_S + (size_t)(TIMEOUT_FACTOR * details.elapsed_s);
        search->sufficient_mib = launch->heap_mib ? launch->heap_mib : outcome.result->heap_mib;
        search->configuration_index = configuration_index;
    }
    return true;
}

static bool has_same_arguments(const struct configuration *a, const struct configuration *b) {
    if (a->arguments.count != b->arguments.count)
        return false;
    for (size_t i = 0; i < a->arguments.count; i++)
        if (strcmp(a->arguments.items[i], b->arguments.items[i]) != 0)
            return false;
    return true;
}

/* Moves one of the bounds to `heap_mib`, which is 0 for the default heap. The configuration that last
 * finished is tried first, because it is the most likely to finish again. */
static bool probe_heap_size(struct heap_search *search, size_t heap_mib, struct tri_error *error) {
    const struct configuration_list configurations = search->launch.plan->configurations;
    search->launch.heap_mib = heap_mib;
    bool has_finished = false;
    for (size_t i = 0; i < configurations.count && !has_finished; i++) {
        const size_t index = (search->configuration_index + i) % configurations.count;

        /* Probes omit the flags, so configurations that differ only in them are equivalent. */
        if (index > 0 && has_same_arguments(&configurations.items[index], &configurations.items[index - 1]))
            continue;
        if (!probe_configuration(search, index, &has_finished, error))
            return false;
    }
    if (!has_finished)
        search->insufficient_mib = heap_mib;
    return true;
}

static bool find_minimum_heap(struct heap_search *search, struct tri_error *error) {
    for (size_t mib = 0; !search->sufficient_mib; mib = mib ? 2 * mib : INITIAL_GUESS_MIB) {
        if (mib > tri_machine().memory_bytes / TRI_MIB)
            return tri_fail(
                error, TRI_OUT_OF_MEMORY,
                "no configuration finishes %s in any heap up to %zu MiB, so it has no minimum heap",
                search->launch.combination.workload->name, search->insufficient_mib);
        if (!probe_heap_size(search, mib, error))
            return false;
    }
    while (search->sufficient_mib >
           search->insufficient_mib +
               tri_max(HEAP_ALIGNMENT_MIB, search->sufficient_mib / PRECISION_DIVISOR)) {
        const size_t middle_mib = (search->insufficient_mib + search->sufficient_mib) / 2;
        if (!probe_heap_size(search, tri_round_up(middle_mib, HEAP_ALIGNMENT_MIB), error))
            return false;
    }
    return true;
}

/* Shards may search concurrently and get different results. Only the first result is stored, and every shard
 * reads the stored one back. */
bool ensure_minimum_heap(struct arena *arena, const struct comparison *comparison, size_t combination_index,
                         struct minimum_heap_list *minimums, struct tri_error *error) {
    const struct plan *const plan = &comparison->plan;
    struct combination combination = get_combination(plan, combination_index);
    if (combination.heap_size->multiple == 0 || find_minimum_heap_mib(*minimums, combination.workload_index))
        return true;
    if (!read_minimum_heaps(arena, comparison, minimums, error))
        return false;
    if (find_minimum_heap_mib(*minimums, combination.workload_index))
        return true;

    combination.rate = 0;
    FOR_EACH_ITEM (thread_count, plan->thread_counts)
        combination.thread_count = tri_max(combination.thread_count, *thread_count);
    struct heap_search search = {.launch = {.working_directory = comparison->directory,
                                            .plan = plan,
                                            .combination = combination,
                                            .timeout_s = plan->timeout_s,
                                            .omits_flags = true}};
    if (!find_minimum_heap(&search, error))
        return false;
    const struct build_id build_id = get_build_id();
    const struct minimum_heap minimum = {.workload_index = combination.workload_index,
                                         .heap_mib = search.sufficient_mib,
                                         .configuration_name =
                                             plan->configurations.items[search.configuration_index].base_name,
                                         .build_id = build_id.hex};
    return write_minimum_heap(comparison, &minimum, error) &&
           read_minimum_heaps(arena, comparison, minimums, error);
}
