/* Concurrent Mark Sweep: a copying young generation, and an old generation that is marked and swept while
 * mutators run. This file connects the generations to the cycle. cycle.c has the cycle, trigger.c decides
 * when it starts, and full.c has the fallback for a concurrent mode failure. */
#include "barrier.h"

#include "cms.h"

/* Direct allocation in old causes no young collection, and so no check of the trigger. A mutator therefore
 * requests a check each time that the usage of old crosses a multiple of 1 / TRIGGER_CHECK_COUNT of its
 * capacity. */
static constexpr size_t TRIGGER_CHECK_COUNT = 64;

static bool is_cycle_due(void *self) {
    const struct cms *const cms = self;
    const struct tri_generations *const generations = &cms->generations;
    const size_t capacity_words = tri_free_space_capacity_words(&generations->old);
    const struct cms_trigger_inputs old = {
        .used_words = tri_free_space_used_words(&generations->old),
        .capacity_words = capacity_words,
        .expected_promotion_words = tri_generations_predict_promotion_words(generations),
        .can_promote = tri_generations_can_promote(generations),
        .has_grown = capacity_words > cms->capacity_after_collection_words,
    };
    const char *const reason = tri_cms_trigger_get_reason(&cms->trigger, old);
    if (reason)
        tri_log(cms->heap, tri_make_null_gc_id(), TRI_LOG_DEBUG, "gc,ergo", "Starting a cycle: %s", reason);
    return reason;
}

static void update_trigger(void *self) {
    struct cms *const cms = self;
    tri_cms_trigger_record_sample(&cms->trigger, tri_now_ns(), cms->generations.old.total_allocated_words);
    tri_cycle_nudge(cms->heap);
}

/* During marking, a scavenge must not lose the dirty cards that it cleans, and the objects that it promotes
 * must become grey. */
static struct tri_old_marking prepare_scavenge(void *self) {
    struct cms *const cms = self;
    if (!cms->is_marking)
        return (struct tri_old_marking){};
    tri_marker_publish_grey_cards(&cms->marker);
    return (struct tri_old_marking){
        .mod_union = cms->mod_union, .marks = cms->generations.marks, .grey_cards = cms->marker.grey_cards};
}

/* The first mutator to fill eden up to `remark_eden_words` wakes the abortable preclean. */
static struct tri_range refill_tlab(void *self, size_t min_words, size_t max_words) {
    struct cms *const cms = self;
    const struct tri_range tlab = tri_generations_refill_tlab(self, min_words, max_words);
    const size_t remark_eden_words = __atomic_load_n(&cms->remark_eden_words, __ATOMIC_RELAXED);
    if (tri_bump_space_get_used_words(&cms->generations.young[TRI_EDEN]) >= remark_eden_words &&
        __atomic_exchange_n(&cms->remark_eden_words, SIZE_MAX, __ATOMIC_RELAXED) != SIZE_MAX)
        tri_cycle_nudge(cms->heap);
    return tlab;
}

/* An object allocated in old during marking is black. Its cards are dirty, so its slots are scanned by the
 * remark at the latest. */
static void record_allocation(void *self, tri_ref object, size_t size_words) {
    const struct cms *const cms = self;
    const struct tri_free_space *const old = &cms->generations.old;
    tri_generations_on_allocated(self, object, size_words);
    if (!tri_range_contains(old->reserved, object.bits))
        return;
    if (cms->is_marking) {
        TRI_COVER("an object is allocated in old during marking");
        tri_bitmap_set(cms->generations.marks, object.bits);
    }
    if (tri_free_space_used_words(old) % (tri_free_space_capacity_words(old) / TRIGGER_CHECK_COUNT) <
        size_words)
        tri_cycle_nudge(cms->heap);
}

static void collect_young_explicitly(void *self) {
    tri_generations_collect_young(self, "System.gc()");
}

static void handle_collection_request(void *self, struct tri_request *request) {
    const struct cms *const cms = self;
    if (!(request->is_explicit && cms->options.explicit_is_concurrent)) {
        tri_generations_collect(self, request);
        return;
    }
    tri_stop_world_for_request(request, "GenCollectFullConcurrent", collect_young_explicitly, self);
    tri_cycle_await(request->mutator);
}

static bool create_cms(void *self, struct tri_heap *heap, struct tri_error *error) {
    struct cms *const cms = self;
    struct tri_generations *const generations = &cms->generations;
    struct tri_settings *const settings = tri_heap_settings(heap);
    cms->heap = heap;
    cms->remark_eden_words = SIZE_MAX;
    struct tri_generations_config config = tri_cms_read_flags(cms, settings);
    config.before_scavenge = prepare_scavenge;
    config.after_young = update_trigger;
    config.collect_full = tri_cms_collect_full;
    if (!tri_generations_init(generations, heap, &config, error))
        return false;
    cms->capacity_after_collection_words = tri_free_space_capacity_words(&generations->old);
    return tri_gang_init(&cms->concurrent_gang, heap, TRI_GANG_OF_CYCLES,
                         tri_flag_size(settings, "ConcGCThreads"), error) &&
           tri_marker_init(&cms->marker, heap, generations->marks,
                           (unsigned)tri_max(generations->gang.size, cms->concurrent_gang.size),
                           tri_flag_size(settings, "MarkStackSizeMax"), error) &&
           tri_bitmap_init_for_cards(&cms->mod_union, heap, error) &&
           tri_bitmap_init_for_cards(&cms->rescan_cards, heap, error);
}

static enum tri_colour get_colour(const void *self, tri_ref object) {
    const struct cms *const cms = self;
    return cms->is_marking ? tri_marker_colour(&cms->marker, object) : TRI_UNCOLOURED;
}

static bool is_rescan_pending(const void *self, const tri_slot *slot) {
    const struct cms *const cms = self;
    const size_t word = tri_get_slot_word(cms->generations.objects, slot);
    return tri_cards_get_state(cms->generations.cards, word) == TRI_CARD_DIRTY ||
           tri_bitmap_test(cms->mod_union, word / TRI_CARD_WORDS) ||
           tri_bitmap_test(cms->rescan_cards, word / TRI_CARD_WORDS);
}

static const char *const faults[] = {"bulk-copy-no-barrier",
                                     "card-check-no-storeload",
                                     "init-card-deferred-too-long",
                                     "publish-before-init",
                                     "alloc-white-during-sweep",
                                     "overflow-restart-lost",
                                     "forward-twice",
                                     nullptr};

static const struct tri_flag_table *const flags[] = {TRI_GENERATIONS_FLAGS, &tri_concurrent_flags,
                                                     &tri_cms_flags, nullptr};

const struct tri_collector tri_collector_cms = {
    .name = "cms",
    .summary = "a parallel copying young generation, and an old one that is marked and swept concurrently",
    .log_name = "Concurrent Mark Sweep",
    .selected_by = "UseConcMarkSweepGC",
    .barrier = TRI_BARRIER_NAME,
    .traits = TRI_COLLECTS | TRI_MOVES | TRI_GENERATIONAL | TRI_CONCURRENT | TRI_INCREMENTAL_UPDATE,
    .default_rank = 1,
    .flags = flags,
    .state_bytes = sizeof(struct cms),
    .create = create_cms,
    .refill = refill_tlab,
    .allocate = tri_generations_allocate,
    .allocated = record_allocation,
    .collect = handle_collection_request,
    .cycle_due = is_cycle_due,
    .cycle = tri_cms_run_cycle,
    .colour = get_colour,
    .is_pending = is_rescan_pending,
    /* Young and old garbage can keep each other alive until all of it has been promoted. */
    .garbage_lifetime = TRI_MAX_AGE + 2,
    .faults = faults,
    TRI_GENERATIONS_HOOKS,
};
