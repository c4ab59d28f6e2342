/* The concurrent cycle and the descriptor. relocate.h explains the algorithm. */
#include "barrier.h"

#include "relocate.h"

static const struct tri_phase INITIAL_MARK = {.name = "initial-mark", .title = "Pause Mark Start"};
static const struct tri_phase MARK = {.name = "mark", .title = "Concurrent Mark"};
static const struct tri_phase REMARK = {.name = "remark", .title = "Pause Mark End"};
static const struct tri_phase SELECT = {.name = "select", .title = "Concurrent Select Relocation Set"};
static const struct tri_phase FLIP = {.name = "flip", .title = "Pause Relocate Start"};
static const struct tri_phase EVACUATE = {.name = "evacuate", .title = "Concurrent Relocate"};

/* A region is evacuated if at least 1 / GARBAGE_DIVISOR of it is garbage. A larger divisor wastes less memory
 * but copies more. */
constexpr size_t GARBAGE_DIVISOR = 4;

/* Allocation leaves 1 / RESERVE_DIVISOR of the regions free for copies. */
constexpr size_t RESERVE_DIVISOR = 48;

/* ---- The cycle ---- */

static void start_marking(void *self) {
    struct relocate *const gc = self;
    tri_relocate_prepare_marking(gc);
    tri_marker_begin_with_options(&gc->paced.marker, tri_heap_extent_words(gc->paced.heap),
                                  (struct tri_marking_options){.stale_colour = gc->stale_colour});
    tri_paced_heap_take_snapshot(&gc->paced, TRI_TRUE_ROOTS);
}

static void mark_snapshot(void *self) {
    struct tri_paced_heap *const paced = self;
    tri_marker_clear_counts(&paced->marker);
    if (tri_marker_trace(&paced->marker, &paced->concurrent_gang, paced->concurrent_gang.size,
                         tri_satb_mark_buffers, &paced->satb))
        tri_satb_converge(&paced->satb, &paced->concurrent_gang);
}

static void finish_marking(void *self) {
    struct tri_paced_heap *const paced = self;
    tri_satb_finish(&paced->satb, &paced->serial_gang);
    tri_satb_stop(&paced->satb);
}

static void select_regions(void *self) {
    struct relocate *const gc = self;
    tri_relocate_select_relocation_set(gc, &gc->paced.marker,
                                       tri_regions_get_region_words(&gc->paced.regions) / GARBAGE_DIVISOR);
    if (tri_yield(gc->paced.heap) && tri_large_space_sweep(&gc->paced.large, true))
        tri_large_space_clear_marks(&gc->paced.large);
}

static void run_cycle(void *self) {
    struct relocate *const gc = self;
    struct tri_heap *const heap = gc->paced.heap;
    const uint64_t start_ns = tri_now_ns();
    tri_paced_heap_begin_cycle(&gc->paced, false);
    tri_pause(heap, &INITIAL_MARK, start_marking, gc);
    tri_concurrent(heap, &MARK, mark_snapshot, gc);
    tri_pause(heap, &REMARK, finish_marking, gc);
    tri_concurrent(heap, &SELECT, select_regions, gc);
    tri_pause(heap, &FLIP, tri_relocate_flip_colours, gc);
    tri_concurrent(heap, &EVACUATE, tri_relocate_evacuate_relocation_set, gc);
    if (!tri_yield(heap))
        return;
    gc->cycle_ns = tri_update_peak_estimate(gc->cycle_ns, (double)(tri_now_ns() - start_ns));
    tri_paced_heap_end_cycle(&gc->paced, true, gc->cycle_ns);
}

/* ---- The descriptor ---- */

void tri_relocate_set_barrier(void *self, struct tri_mutator *m) {
    struct relocate *const gc = self;
    m->colour = gc->colour;
    m->stale = gc->stale_colour;
    tri_satb_attach(&gc->paced.satb, m);
}

static void detach_mutator(void *self, struct tri_mutator *m) {
    tri_relocate_flush_counters(self, m->own);
    tri_satb_detach(&((struct relocate *)self)->paced.satb, m);
}

static struct tri_space describe_region(const void *self, size_t index) {
    const struct relocate *const gc = self;
    const struct tri_range words = relocate_get_region_range(gc, index);
    const size_t top = gc->regions[index].top;
    const bool is_being_filled = index == gc->allocation_region || index == gc->copy_region;
    return (struct tri_space){"small", TRI_SPACE_OLD, words, is_being_filled ? top : words.end,
                              top - words.start};
}

static void report_occupancy(void *self, struct tri_surveyor *surveyor) {
    tri_paced_heap_report_occupancy(self, surveyor, describe_region);
}

static bool is_allocated(const void *self, tri_ref object) {
    const struct relocate *const gc = self;
    return object.bits < gc->regions[relocate_get_region_index(gc, object.bits)].top ||
           tri_large_space_has_object(&gc->paced.large, object);
}

static bool create_relocate(void *self, struct tri_heap *heap, struct tri_error *error) {
    struct relocate *const gc = self;
    struct tri_paced_heap *const paced = &gc->paced;
    if (!tri_paced_heap_init(paced, heap, error))
        return false;
    TRI_IN_USE();
    const size_t region_count = relocate_get_region_index(gc, tri_heap_extent_words(heap));
    /* The initial colour is the higher of the two colour bits. */
    gc->colour = tri_heap_get_colour_mask(heap) & tri_heap_get_colour_mask(heap) << 1;
    gc->regions = tri_heap_allocate_table(heap, region_count * sizeof *gc->regions, error);
    gc->mark_limits = tri_heap_allocate_table(heap, region_count * sizeof *gc->mark_limits, error);
    gc->relocation_set = tri_heap_allocate_table(heap, region_count * sizeof(void *), error);
    if (!gc->regions || !gc->mark_limits || !gc->relocation_set)
        return false;
    for (size_t index = 0; index < region_count; index++)
        gc->mark_limits[index] = relocate_get_region_range(gc, index).end;
    const struct tri_paced_heap_config config = {
        .collect_full = tri_relocate_compact_heap,
        .reserved_region_count = 2 + tri_regions_get_count(&paced->regions) / RESERVE_DIVISOR,
        .marker.mark_limits = gc->mark_limits};
    return tri_paced_heap_configure(paced, &config, error) &&
           tri_heap_add_cleanup(heap, tri_relocate_clear_relocation_set, gc, error);
}

static const struct tri_flag_table *const flags[] = {&tri_concurrent_flags, nullptr};

static const char *const faults[] = {"evac-oom-stale-ref", "satb-skip-on-atomic", "weak-get-no-keepalive",
                                     nullptr};

const struct tri_collector tri_collector_relocate = {
    .name = "relocate",
    .summary = "concurrent marking and evacuation, with a self-healing load barrier",
    .log_name = "Relocate",
    .barrier = TRI_BARRIER_NAME,
    .traits = TRI_COLLECTS | TRI_MOVES | TRI_CONCURRENT | TRI_SNAPSHOT | TRI_DOUBLE_ADDRESS_SPACE,
    .flags = flags,
    .counters = tri_relocate_counters,
    .state_bytes = sizeof(struct relocate),
    .mutator_bytes = sizeof(struct relocate_thread),
    .slot_bits = 2,
    .heal = tri_relocate_heal_slot,
    .locate = tri_relocate_locate_object,
    .create = create_relocate,
    .attach = tri_relocate_set_barrier,
    .detach = detach_mutator,
    .refill = tri_relocate_refill_tlab,
    .allocate = tri_relocate_allocate_object,
    .survey = report_occupancy,
    .cycle = run_cycle,
    .is_allocated = is_allocated,
    .faults = faults,
    TRI_PACED_HEAP_HOOKS,
};
