/* A round runs every combination once, so a drift in the machine's speed affects all combinations equally.
 * Within a group, the order of the configurations rotates from round to round.
 *
 * A block is one round of one group, and is the unit that is assigned to a shard. All configurations of a
 * block therefore run on the same machine, and a slow node is not mistaken for a slow collector. A shard's
 * blocks are consecutive, so it has few combinations to warm up. */
#include "schedule.h"

#include "launch.h"
#include "minimum_heap.h"
#include "progress.h"

#include "common/provenance.h"
#include "platform/process.h"

#include <tricolor/platform.h>

#include <stdio.h>

struct queued_run {
    size_t combination_index;
    size_t round;
    bool is_warmup;
};

struct combination_state {
    bool has_queued_warmup;
    bool is_skipped; /* launch_run failed for one of its runs. */
};

struct run_queue {
    struct arena *arena;
    const struct comparison *comparison;
    struct {
        LIST_MEMBERS(struct queued_run);
    } runs;
    struct combination_state *states; /* Indexed by combination. */
    struct minimum_heap_list minimum_heaps;
    struct progress progress;
};

/* Queues the block's pending runs, after the warm-up runs of those combinations that have had none. */
static void enqueue_block(struct run_queue *queue, size_t group_index, size_t round) {
    const struct plan *const plan = &queue->comparison->plan;
    const size_t group_size = plan->configurations.count;
    SCOPED_ARENA(arena);
    struct count_list pending_indexes = {};
    for (size_t i = 0; i < group_size; i++) {
        const size_t index = group_index * group_size + (round + i) % group_size;
        if (!has_run_record(queue->comparison, index, round))
            APPEND_ITEM(&arena, pending_indexes, index);
    }
    FOR_EACH_ITEM (index, pending_indexes) {
        if (queue->states[*index].has_queued_warmup)
            continue;
        queue->states[*index].has_queued_warmup = true;
        for (size_t i = 0; i < plan->warmup_count; i++)
            APPEND_ITEM(queue->arena, queue->runs, (struct queued_run){*index, round, .is_warmup = true});
    }
    FOR_EACH_ITEM (index, pending_indexes)
        APPEND_ITEM(queue->arena, queue->runs, (struct queued_run){*index, round, .is_warmup = false});
}

static void enqueue_shard(struct run_queue *queue, struct shard shard) {
    const struct plan *const plan = &queue->comparison->plan;
    const size_t group_count = count_combinations(plan) / plan->configurations.count;
    const size_t block_count = group_count * plan->round_count;
    for (size_t round = 0; round < plan->round_count; round++) {
        for (size_t group_index = 0; group_index < group_count; group_index++) {
            const size_t block_index = group_index * plan->round_count + round;
            if (block_index * shard.count / block_count == shard.index)
                enqueue_block(queue, group_index, round);
        }
    }
}

static bool execute_run(struct run_queue *queue, struct queued_run run, size_t *skipped_count,
                        struct tri_error *error) {
    const struct comparison *const comparison = queue->comparison;
    struct combination_state *const state = &queue->states[run.combination_index];

    /* Another process may have stored the record since the run was queued. */
    if (state->is_skipped || has_run_record(comparison, run.combination_index, run.round))
        return true;
    const struct combination combination = get_combination(&comparison->plan, run.combination_index);
    const size_t minimum_mib = find_minimum_heap_mib(queue->minimum_heaps, combination.workload_index);
    const struct launch launch = {.working_directory = comparison->directory,
                                  .plan = &comparison->plan,
                                  .combination = combination,
                                  .heap_mib = resolve_heap_mib(combination.heap_size, minimum_mib),
                                  .timeout_s = comparison->plan.timeout_s};
    show_progress(&queue->progress, "%s%s under %s, heap %s", run.is_warmup ? "warming up: " : "",
                  combination.workload->name, combination.configuration->name, combination.heap_size->name);

    SCOPED_ARENA(arena);
    const struct build_id build_id = get_build_id(); /* A run executes this process's executable. */
    struct run_record record = {
        .combination_index = run.combination_index, .round = run.round, .build_id = build_id.hex};
    if (!run.is_warmup)
        record.calibration = run_calibration_loop();
    struct run_details details;
    if (!launch_run(&arena, &launch, &record.outcome, &details, error)) {
        clear_progress();
        fprintf(stderr, "tricolor: %s\n", error->message);
        state->is_skipped = true;
        ++*skipped_count;
        return true;
    }
    record.end_unix_ms = tri_wall_clock_ns() / TRI_NS_PER_MS;
    return run.is_warmup || write_run_record(comparison, &record, &details, error);
}

static bool execute_queue(struct run_queue *queue, size_t *skipped_count, struct tri_error *error) {
    if (queue->runs.count && !check_run_records_writable(queue->comparison, error))
        return false;
    FOR_EACH_ITEM (run, queue->runs)
        if (!ensure_minimum_heap(queue->arena, queue->comparison, run->combination_index,
                                 &queue->minimum_heaps, error))
            return false;
    queue->progress = (struct progress){.total_count = queue->runs.count, .start_ns = tri_now_ns()};
    FOR_EACH_ITEM (run, queue->runs) {
        if (!execute_run(queue, *run, skipped_count, error))
            return false;
        queue->progress.completed_count++;
    }
    return true;
}

bool execute_pending_runs(const struct comparison *comparison, struct shard shard, size_t *skipped_count,
                          struct tri_error *error) {
    SCOPED_ARENA(arena);
    struct run_queue queue = {.arena = &arena, .comparison = comparison};
    queue.states = allocate_array(&arena, count_combinations(&comparison->plan), sizeof *queue.states);
    enqueue_shard(&queue, shard);
    const bool succeeded = execute_queue(&queue, skipped_count, error);
    clear_progress();
    return succeeded;
}

bool prepare_comparison(const struct comparison *comparison, struct tri_error *error) {
    SCOPED_ARENA(arena);
    struct minimum_heap_list minimums = {};
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < count_combinations(&comparison->plan); i++)
        succeeded = ensure_minimum_heap(&arena, comparison, i, &minimums, error);
    clear_progress();
    return succeeded;
}
