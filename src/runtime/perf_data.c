/* A store to a mapped file can block on disk I/O, which is a known cause of long pauses in HotSpot. So a
 * pause only updates counters in anonymous memory, and this thread writes the file while it holds no lock and
 * is outside the suspendible set. */
#include "runtime/heap.h"

static void sample_pauses(struct tri_heap *heap, struct tri_jstat *jstat) {
    tri_lock(&heap->stream.lock);
    jstat->pauses = heap->perf_data.pauses;
    tri_unlock(&heap->stream.lock);
    jstat->uptime_ns = tri_heap_get_uptime_ns(heap);
}

/* If a pause is in progress, it waits until that pause ends. */
static void sample_occupancy_and_pauses(struct tri_heap *heap, struct tri_jstat *jstat) {
    if (!__atomic_load_n(&heap->perf_data.has_collector, __ATOMIC_ACQUIRE))
        return;
    struct tri_survey snapshot;
    tri_join_suspendible_set(heap);
    tri_snapshot_occupancy(heap, &snapshot, false);
    const size_t eden_words = heap->collector->nursery_words(heap->collector_state);
    sample_pauses(heap, jstat);
    tri_leave_suspendible_set(heap);
    tri_jstat_set_spaces(jstat, &snapshot, eden_words * TRI_WORD_BYTES);
    const size_t metaspace_bytes = tri_quota_get_used_bytes(&heap->types.metaspace);
    jstat->spaces[TRI_JSTAT_METASPACE] = (struct tri_usage){metaspace_bytes, metaspace_bytes};
}

static void report_start(struct tri_perf_data *perf_data) {
    __atomic_store_n(&perf_data->has_started, true, __ATOMIC_RELEASE);
    tri_signal_raise(&perf_data->changed);
}

/* Returns false if the heap is being destroyed. */
static bool wait_for_next_sample(struct tri_perf_data *perf_data, uint64_t interval_ns) {
    const uint64_t deadline_ns = tri_now_ns() + interval_ns;
    TRI_AWAIT_UNTIL(&perf_data->changed, __atomic_load_n(&perf_data->is_terminating, __ATOMIC_RELAXED),
                    deadline_ns);
    return !__atomic_load_n(&perf_data->is_terminating, __ATOMIC_RELAXED);
}

static void run_perf_data_thread(void *context) {
    struct tri_heap *const heap = context;
    struct tri_perf_data *const perf_data = &heap->perf_data;
    const uint64_t interval_ns = tri_flag_size(heap->settings, "PerfDataSamplingInterval") * TRI_NS_PER_MS;
    struct tri_perf_file *const file = &perf_data->file;
    struct tri_error error;
    if (!tri_perf_file_open(file, "/tmp", &error)) {
        tri_settings_warn(heap->settings, "jstat cannot attach: %s. -XX:-UsePerfData does without it.",
                          error.message);
        report_start(perf_data);
        return;
    }
    struct tri_jstat jstat = {.created_epoch_ms =
                                  (tri_wall_clock_ns() - tri_heap_get_uptime_ns(heap)) / TRI_NS_PER_MS};
    tri_jstat_write(&jstat, file->memory, TRI_PERF_FILE_BYTES);
    perf_data->id = file->id;
    report_start(perf_data);

    while (wait_for_next_sample(perf_data, interval_ns)) {
        /* The cause of a pause in progress is published first, because the occupancy snapshot waits until
         * that pause ends. */
        sample_pauses(heap, &jstat);
        tri_jstat_write(&jstat, file->memory, TRI_PERF_FILE_BYTES);
        sample_occupancy_and_pauses(heap, &jstat);
        tri_jstat_write(&jstat, file->memory, TRI_PERF_FILE_BYTES);
    }
    tri_perf_file_close(file);
}

bool tri_perf_data_start_thread(struct tri_heap *heap, struct tri_error *error) {
    struct tri_perf_data *const perf_data = &heap->perf_data;
    if (!tri_flag_bool(heap->settings, "UsePerfData") ||
        tri_flag_bool(heap->settings, "PerfDisableSharedMem"))
        return true;
    perf_data->listener = (struct tri_listener){.hear = tri_jstat_on_event, .context = &perf_data->pauses};
    tri_heap_listen(heap, &perf_data->listener);
    perf_data->has_thread =
        tri_thread_start_masked(&perf_data->thread, "perf data", run_perf_data_thread, heap, error);
    if (perf_data->has_thread)
        TRI_AWAIT(&perf_data->changed, __atomic_load_n(&perf_data->has_started, __ATOMIC_ACQUIRE));
    return perf_data->has_thread;
}

void tri_perf_data_begin_sampling(struct tri_heap *heap) {
    __atomic_store_n(&heap->perf_data.has_collector, true, __ATOMIC_RELEASE);
}

void tri_perf_data_stop_thread(struct tri_heap *heap) {
    struct tri_perf_data *const perf_data = &heap->perf_data;
    if (!perf_data->has_thread)
        return;
    __atomic_store_n(&perf_data->is_terminating, true, __ATOMIC_RELAXED);
    tri_signal_raise(&perf_data->changed);
    tri_thread_join(&perf_data->thread);
}

void tri_perf_data_reset_in_child(struct tri_heap *heap) {
    struct tri_perf_data *const perf_data = &heap->perf_data;
    if (perf_data->id)
        tri_perf_file_close(&perf_data->file);
    perf_data->id = 0;
    perf_data->has_thread = false;
}
