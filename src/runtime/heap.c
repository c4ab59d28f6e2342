/* The creation and destruction of a heap, and the queries on it. */
#include "runtime/heap.h"

#include "options/settings.h"
#include "runtime/memory.h"
#include "runtime/verify.h"
#include "telemetry/log.h"
#include "telemetry/phase_statistics.h"
#include "util/saved_errno.h"

const char *const tri_common_faults[] = {"torn-ref-copy", "attach-during-pause", "native-return-no-poll",
                                         nullptr};

static void close_log(void *log) {
    tri_log_close(log);
}

static bool start_telemetry(struct tri_heap *heap, struct tri_error *error) {
    heap->created_ns = tri_now_ns();
    if (tri_flag_bool(heap->settings, "KeepPhaseStatistics")) {
        heap->phase_statistics = tri_heap_allocate_table(heap, sizeof *heap->phase_statistics, error);
        if (!heap->phase_statistics)
            return false;
        tri_heap_listen(heap, tri_phase_statistics_init_listener(heap->phase_statistics));
    }

    struct tri_log *const log = tri_log_open(tri_settings_get_log_specs(heap->settings),
                                             tri_settings_get_console(heap->settings), error);
    if (!log || !tri_heap_add_cleanup(heap, close_log, log, error))
        return false;
    tri_heap_listen(heap, tri_log_get_listener(log));
    return true;
}

static void read_flags(struct tri_heap *heap) {
    const struct tri_settings *const settings = heap->settings;
    heap->collector = tri_settings_get_collector(settings);
    heap->max_thread_roots = tri_flag_size(settings, "MaxThreadRoots");
    heap->tlab_policy = tri_read_tlab_policy(settings);
    heap->should_pretouch = tri_flag_bool(settings, "AlwaysPreTouch");
    heap->uses_huge_pages = tri_flag_bool(settings, "UseTransparentHugePages");
    heap->allows_explicit_gc = !tri_flag_bool(settings, "DisableExplicitGC");
    heap->overhead_limit.is_enabled = tri_flag_bool(settings, "UseGCOverheadLimit");
    heap->has_escape_analysis = tri_flag_bool(settings, "DoEscapeAnalysis");
    heap->should_verify_before = tri_flag_bool(settings, "VerifyBeforeGC");
    heap->should_verify_after = tri_flag_bool(settings, "VerifyAfterGC");
}

static bool create_collector(struct tri_heap *heap, struct tri_error *error) {
    heap->collector_state = tri_heap_allocate_table(heap, heap->collector->state_bytes, error);
    return heap->collector_state && heap->collector->create(heap->collector_state, heap, error);
}

static bool init_heap(struct tri_heap *heap, const struct tri_options *options, struct tri_error *error) {
    tri_lock_init(&heap->cleanups_lock);
    tri_roots_init(&heap->roots);
    tri_world_init(&heap->world);
    tri_stream_init(&heap->stream);
    tri_cycle_init(&heap->cycle);

    heap->settings = tri_settings_resolve(options, error);
    if (!heap->settings)
        return false;
    read_flags(heap);
    tri_references_init(heap);
    tri_finalizer_init(&heap->finalizer);
    if (!start_telemetry(heap, error) || !tri_metrics_init(heap, error) || !tri_types_init(heap, error) ||
        !tri_perf_data_start_thread(heap, error) ||
        !(tri_flag_bool(heap->settings, "CollectGarbage") ? create_collector
                                                          : tri_create_no_gc_wrapper)(heap, error) ||
        !tri_verifier_init(heap, error))
        return false;
    tri_perf_data_begin_sampling(heap);
    tri_settings_print_notices(heap->settings);
    tri_log(heap, tri_make_null_gc_id(), TRI_LOG_INFO, "gc", "Using %s", heap->collector->log_name);
    return tri_cycle_start_thread(heap, error) && tri_background_task_start_thread(heap, error);
}

struct tri_heap *tri_heap_create_with(const struct tri_options *options, struct tri_error *error) {
    TRI_PRESERVE_ERRNO();
    struct tri_arena *const arena = tri_heap_open_arena(error);
    if (!arena)
        return nullptr;
    struct tri_heap *const heap = tri_arena_allocate(arena, sizeof *heap);
    if (!heap) {
        tri_arena_close(arena);
        tri_fail_native_memory(error);
        return nullptr;
    }
    heap->arena = arena;
    if (init_heap(heap, options, error)) {
        tri_fork_add_listener(heap);
        return heap;
    }
    tri_heap_destroy(heap);
    return nullptr;
}

struct tri_heap *tri_heap_create(const char *options, struct tri_error *error) {
    struct tri_options *const parsed = tri_options_new(error);
    if (!parsed)
        return nullptr;
    struct tri_heap *const heap =
        tri_options_add_text(parsed, options, error) ? tri_heap_create_with(parsed, error) : nullptr;
    tri_options_free(parsed);
    return heap;
}

void tri_heap_destroy(struct tri_heap *heap) {
    TRI_PRESERVE_ERRNO();
    tri_remove_process_listener(&heap->fork.listener);
    tri_perf_data_stop_thread(heap);
    tri_finalizer_stop_thread(heap);
    tri_world_lock(heap);
    tri_detach_orphans(heap, true);
    tri_world_unlock(heap);
    TRI_CHECK(!tri_get_first_mutator(heap),
              "tri_heap_destroy: a mutator is still attached; call tri_detach first");
    tri_cycle_stop_thread(heap);
    tri_background_task_stop_thread(heap);
    tri_free_retired_mutators(heap);
    tri_heap_run_cleanups(heap);
    tri_pages_release(heap->verifier_pages);
    if (heap->settings)
        tri_settings_free(heap->settings);
    struct tri_arena *const arena = heap->arena;
    tri_arena_free(arena, heap);
    tri_arena_close(arena);
}

struct tri_settings *tri_heap_settings(struct tri_heap *heap) {
    return heap->settings;
}

const struct tri_collector *tri_heap_collector(const struct tri_heap *heap) {
    return heap->collector;
}

const void *tri_heap_get_collector_state(const struct tri_heap *heap) {
    return heap->collector_state;
}

uint64_t tri_heap_get_uptime_ns(const struct tri_heap *heap) {
    return tri_now_ns() - heap->created_ns;
}

struct tri_usage tri_heap_usage(const struct tri_heap *heap) {
    return heap->collector->usage(heap->collector_state);
}

struct tri_heap_info tri_heap_info(struct tri_heap *heap) {
    const struct tri_mutator_statistics statistics = tri_get_mutator_statistics(heap);
    return (struct tri_heap_info){
        .collector = heap->collector->name,
        .barrier = heap->collector->barrier,
        .max_bytes = heap->max_bytes,
        .usage = tri_heap_usage(heap),
        .pinned_bytes = tri_quota_get_used_bytes(&heap->pinned_quota),
        .metaspace_bytes = tri_quota_get_used_bytes(&heap->types.metaspace),
        .types = __atomic_load_n(&heap->types.type_count, __ATOMIC_RELAXED),
        .mutators = statistics.mutator_count,
        .allocated_bytes = statistics.allocated_words * TRI_WORD_BYTES,
        .metadata_bytes = tri_arena_get_used_bytes(heap->arena),
        .jstat_id = heap->perf_data.id,
    };
}

void tri_heap_listen(struct tri_heap *heap, struct tri_listener *listener) {
    tri_stream_add_listener(&heap->stream, listener);
}

void tri_heap_statistics(struct tri_heap *heap, struct tri_statistics *statistics) {
    *statistics = (struct tri_statistics){};
    tri_lock(&heap->stream.lock);
    if (heap->phase_statistics)
        tri_phase_statistics_read(heap->phase_statistics, statistics);
    tri_unlock(&heap->stream.lock);
    if (heap->phase_statistics)
        tri_metrics_read(heap, statistics);
}

void tri_heap_reset_statistics(struct tri_heap *heap) {
    tri_lock(&heap->stream.lock);
    if (heap->phase_statistics)
        tri_phase_statistics_reset(heap->phase_statistics, tri_now_ns());
    tri_unlock(&heap->stream.lock);
    tri_metrics_reset(heap);
}
