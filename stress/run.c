/* Creates the heap of a test case, runs the test case's program or scenario, and adds the run to the
 * coverage. */
#include "run.h"

#include "coverage.h"
#include "delay.h"
#include "final_checks.h"
#include "life_cycle.h"
#include "probes.h"
#include "scene.h"
#include "test_result.h"
#include "trace.h"

#include "runtime/heap.h"

/* Real threads stop repeating their scripts after this time, so that a slow configuration does not take more
 * of a campaign than a fast one. */
constexpr uint64_t ROUNDS_TIMEOUT_NS = 100 * TRI_NS_PER_MS;

/* An actor forces an inspection when its log exceeds this length. The oracle takes quadratic time in the
 * number of copies logged since the last inspection, and some collectors never pause. */
constexpr size_t MAX_LOG_ENTRIES = 2048;

/* These fields are set before the actors' threads start. */
static struct {
    const struct test_case *test_case;
    const struct test_target *target;
    uint64_t deadline_ns;
    size_t permanent_metaspace_bytes;
} run;

/* ---- The heap ---- */

static bool define_types(struct tri_heap *heap, struct test_types *types, struct tri_error *error) {
    const tri_field node_fields[] = {tri_element(0), tri_element(1), TRI_FIELD(struct node, last)};
    const tri_field box_field = tri_element(0);
    for (enum object_kind kind = OBJECT_WEAK_BOX; kind < OBJECT_KIND_COUNT; kind++)
        if (!tri_define_type(heap, &(struct tri_layout){"box", sizeof(tri_slot), &box_field, 1, true},
                             &types->structs[kind], error))
            return false;
    types->table = tri_heap_objects(heap).types;
    return tri_define_type(
               heap, &(struct tri_layout){"node", sizeof(struct node), node_fields, NODE_SLOT_COUNT, true},
               &types->structs[OBJECT_NODE], error) &&
           tri_define_array_type(heap, &(struct tri_array_layout){"array", 0, true}, &types->array, error) &&
           tri_define_array_type(heap, &(struct tri_array_layout){"data", 8, true}, &types->data, error);
}

static const struct api *find_api(const char *barrier) {
    const struct api *const *api = apis;
    while (*api && strcmp((*api)->barrier, barrier) != 0)
        api++;
    TRI_CHECK(*api, "stress/api.c was not compiled for the barrier '%s'", barrier);
    return *api;
}

/* The heap's GC threads start by waiting for work, so creating the heap without instrumentation hides no
 * race. */
static void create_test_heap(void) {
    struct tri_error error;
    sim_suspend_instrumentation();
    struct tri_options *const options = create_test_options(run.test_case, run.target, &error);
    if (options)
        tri_options_silence(options);
    struct tri_heap *const heap = options ? tri_heap_create_with(options, &error) : nullptr;
    tri_options_free(options);
    if (!heap || !define_types(heap, &current_test.types, &error))
        stress_reject("%s", error.message);
    current_test.heap = heap;
    current_test.collector = find_collector(run.target->collector);
    current_test.collector_state = tri_heap_get_collector_state(heap);
    current_test.objects = tri_heap_objects(heap);
    current_test.extent_words = tri_heap_extent_words(heap);
    current_test.max_heap_bytes = tri_flag_size(tri_heap_settings(heap), "MaxHeapSize");
    current_test.api =
        find_api(run.test_case->uses_generic_barrier ? "generic" : current_test.collector->barrier);
    run.permanent_metaspace_bytes = tri_quota_get_used_bytes(&heap->types.metaspace);
    oracle_reset();
    add_heap_listener(heap);
    sim_resume_instrumentation();
}

/* ---- The program ---- */

static void run_script(struct actor *actor, void *) {
    const struct program *const program = &run.test_case->program;
    const struct script *const script = &program->scripts[actor->number];
    for (uint32_t round = 0;
         round == 0 || (actor->number && round < program->max_rounds && tri_now_ns() < run.deadline_ns);
         round++)
        for (uint32_t i = 0; i < script->count; i++) {
            actor_run_operation(actor, script->operations[i]);
            if (actor->log->entries.count > MAX_LOG_ENTRIES)
                actor_run_operation(actor, (struct operation){.code = OP_CHECKPOINT});
        }
}

static void run_program(struct actor *main) {
    const struct program *const program = &run.test_case->program;
    scene_fn *thread_functions[MAX_ACTORS] = {};
    for (uint32_t i = 1; i < program->actor_count; i++)
        thread_functions[i - 1] = run_script;
    if (has_life_cycle_operations(program))
        create_life_cycle_roots(main);
    run_script(main, nullptr);
    scene_run_threads(main, thread_functions, nullptr);
    if ((current_test.collector->traits & TRI_CONCURRENT) && !get_cycle_count())
        tri_cycle_await(main->m);
    actor_run_operation(main, (struct operation){.code = OP_CHECKPOINT});
    check_references_are_enqueued(main);
    if (run.test_case->checks_reclamation)
        check_garbage_is_reclaimed(main, run.permanent_metaspace_bytes);
}

/* `context` is the scenario, or null for a random program. */
static void run_main_thread(void *context) {
    const struct scenario *const scenario = context;
    if (scenario && scenario->has_no_heap) {
        scenario->run(nullptr);
        return;
    }
    create_test_heap();
    current_test.actor_count = scenario ? MAX_ACTORS : run.test_case->program.actor_count;
    struct actor main;
    actor_attach(&main, 0);
    for (size_t i = 0; i < GLOBAL_COUNT; i++)
        current_test.globals[i] = tri_global_new(main.m, tri_null());
    (scenario ? scenario->run : run_program)(&main);
    actor_detach(&main);
    tri_heap_destroy(current_test.heap);
}

static void record_run_coverage(const struct test_case *test_case, uint64_t elapsed_ns) {
    for (size_t i = 0; i < MAX_ACTORS; i++)
        coverage_add(&coverage->operation_counts[test_case->mode], current_test.logs[i].operation_count);
    coverage_add(&coverage->memory_model_counts[test_case->plan.memory], test_case->mode == MODE_SIMULATE);
    coverage_add(&coverage->cycle_count, get_cycle_count());
    coverage_add(&coverage->busy_ns[test_case->mode], elapsed_ns);
    coverage_add(&coverage->schedule_counts[test_case->mode], 1);
    coverage_record_progress();
}

void run_test_case(const struct test_case *test_case, const struct test_target *target) {
    const uint64_t start_ns = tri_now_ns();
    run =
        (typeof(run)){.test_case = test_case, .target = target, .deadline_ns = start_ns + ROUNDS_TIMEOUT_NS};
    reset_test_context();
    trace_reset();
    configure_probes(test_case, target);
    const bool is_simulated = test_case->mode == MODE_SIMULATE;
    configure_delays(is_simulated ? 0 : test_case->delay_period, test_case->plan.seed);
    void *const scenario = (void *)find_scenario_by_name(target->scenario);
    if (is_simulated)
        sim_run(&test_case->plan, run_main_thread, scenario);
    else
        run_main_thread(scenario);
    record_run_coverage(test_case, tri_now_ns() - start_ns);
}
