/* Work stealing, termination and array slicing on a gang. */
#include "conformance/fixture.h"

#include <tricolor/toolkit/work.h>

#include <criterion/criterion.h>

TestSuite(work_stealing, .timeout = TRI_TEST_SECONDS);

/* The tasks are the slices of an array that is never allocated. Each slot must be scanned once per round. */
static constexpr size_t ARRAY_LENGTH = 3000001;

struct slice_job {
    struct tri_work_pool pool;
    struct tri_worklist *lists;
    uint8_t scan_counts[ARRAY_LENGTH];
};

static void scan_slices(void *context, unsigned worker_id) {
    struct slice_job *const job = context;
    struct tri_worklist *const list = &job->lists[worker_id];
    tri_work_enter(list);
    if (worker_id == 0)
        tri_work_push(list, tri_make_array_task(tri_ref_at(1), ARRAY_LENGTH));
    do
        for (tri_task slice; tri_work_pop(list, true, &slice); tri_work_share_tasks(list))
            for (struct tri_range slots = tri_work_split_slice(list, slice, ARRAY_LENGTH);
                 slots.start < slots.end;)
                __atomic_fetch_add(&job->scan_counts[slots.start++], 1, __ATOMIC_RELAXED);
    while (tri_work_steal_or_terminate(list, TRI_GANG_OF_PAUSES));
}

Test(work_stealing, every_task_runs_exactly_once) {
    constexpr unsigned WORKER_COUNT = 5;
    constexpr unsigned ROUND_COUNT = 10;
    static struct slice_job job;
    static struct tri_gang gang;
    struct fixture *const fixture = fixture_open("epsilon", TRI_MIB, "");
    struct tri_error error;
    const struct tri_work_pool_config config = {
        .worker_count = WORKER_COUNT, .worker_bytes = sizeof *job.lists, .max_tasks = SIZE_MAX};
    job.lists = tri_work_pool_init(&job.pool, fixture->heap, config, &error);
    cr_assert(job.lists && tri_gang_init(&gang, fixture->heap, TRI_GANG_OF_PAUSES, WORKER_COUNT, &error));
    for (unsigned round = 0; round < ROUND_COUNT; round++)
        tri_gang_run(&gang, 1 + round % WORKER_COUNT, scan_slices, &job);
    size_t mismatch_count = 0;
    for (size_t i = 0; i < ARRAY_LENGTH; i++)
        mismatch_count += job.scan_counts[i] != ROUND_COUNT;
    cr_assert_eq(mismatch_count, 0);
    fixture_close(fixture);
}
