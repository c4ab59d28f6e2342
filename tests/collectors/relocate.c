/* The forwarding table's protocol, and relocation cycles that run under breakpoint control. */
#include "support/each_collector.h"

#include "collectors/relocate/relocate.h"

#include <stdlib.h>

TestSuite(relocate, .timeout = TRI_TEST_SECONDS);

/* ---- The forwarding table ---- */

constexpr size_t TABLE_START = 1024;
constexpr size_t TABLE_WORDS = 4 * TRI_BITS_PER_BITMAP_WORD;

/* Live objects at both ends of a block, with an empty block between them. */
static const size_t live_offsets[] = {0, 1, 63, 64, 100, 192, 255};

static struct forwarding *create_table(const struct fixture *fixture) {
    struct tri_bitmap marks;
    struct tri_error error;
    cr_assert(tri_bitmap_of_words(&marks, fixture->heap, &error), "%s", error.message);
    tri_bitmap_set(marks, TABLE_START - 1); /* Belongs to another region. */
    for (size_t i = 0; i < TRI_COUNT(live_offsets); i++)
        tri_bitmap_set(marks, TABLE_START + live_offsets[i]);
    const struct tri_range words = tri_range(TABLE_START, TABLE_START + TABLE_WORDS);
    struct forwarding *const table =
        tri_relocate_create_forwarding(fixture->heap, marks, words, TRI_COUNT(live_offsets));
    cr_assert_not_null(table);
    tri_bitmap_wipe(marks, words); /* As the collector does: the table must not depend on the bitmap. */
    return table;
}

Test(relocate, each_live_object_has_one_empty_entry_in_address_order) {
    struct fixture *const fixture = fixture_open("epsilon", TRI_MIB, "");
    struct forwarding *const table = create_table(fixture);
    for (size_t i = 0; i < TRI_COUNT(live_offsets); i++) {
        const tri_bits *const entry = forwarding_get_entry(table, TABLE_START + live_offsets[i]);
        cr_assert_eq(entry, &table->entries[i], "offset %zu", live_offsets[i]);
        cr_assert_eq(forwarding_read_entry(entry), 0, "offset %zu", live_offsets[i]);
    }
    tri_free_metadata(fixture->heap, table);
    fixture_close(fixture);
}

Test(relocate, the_first_installed_copy_wins) {
    struct fixture *const fixture = fixture_open("epsilon", TRI_MIB, "");
    struct forwarding *const table = create_table(fixture);
    tri_bits *const entry = forwarding_get_entry(table, TABLE_START);
    cr_assert(tri_relocate_retain_forwarding(table));
    cr_assert_eq(forwarding_install_entry(entry, 5000), 0);
    cr_assert_eq(forwarding_install_entry(entry, 6000), 5000);
    tri_relocate_release_forwarding(table);
    cr_assert_eq(forwarding_read_entry(entry), 5000);
    tri_free_metadata(fixture->heap, table);
    fixture_close(fixture);
}

struct closer {
    struct forwarding *table;
    size_t entry_after_close;
    bool has_returned; /* Atomic. */
};

static void close_table(void *context) {
    struct closer *const closer = context;
    tri_relocate_close_forwarding(closer->table);
    closer->entry_after_close = forwarding_read_entry(forwarding_get_entry(closer->table, TABLE_START));
    __atomic_store_n(&closer->has_returned, true, __ATOMIC_RELAXED);
}

static void sleep_ms(uint64_t duration_ms) {
    struct tri_signal never_notified = {};
    tri_signal_wait(&never_notified, tri_signal_ticket(&never_notified),
                    tri_now_ns() + duration_ms * TRI_NS_PER_MS);
}

Test(relocate, closing_rejects_new_copiers_and_waits_for_the_current_ones) {
    constexpr unsigned COPIER_COUNT = 2;
    struct fixture *const fixture = fixture_open("epsilon", TRI_MIB, "");
    struct forwarding *const table = create_table(fixture);
    for (unsigned i = 0; i < COPIER_COUNT; i++)
        cr_assert(tri_relocate_retain_forwarding(table));

    struct closer closer = {.table = table};
    struct tri_thread thread;
    struct tri_error error;
    cr_assert(tri_thread_start(&thread, "closer", close_table, &closer, &error), "%s", error.message);
    while (!(__atomic_load_n(&table->ref_count, __ATOMIC_RELAXED) & FORWARDING_CLOSED))
        sleep_ms(1);
    cr_assert_not(tri_relocate_retain_forwarding(table));

    for (unsigned remaining_count = COPIER_COUNT; remaining_count; remaining_count--) {
        sleep_ms(20);
        cr_assert_not(__atomic_load_n(&closer.has_returned, __ATOMIC_RELAXED),
                      "the table closed while %u copiers retained it", remaining_count);
        if (remaining_count == 1)
            cr_assert_eq(forwarding_install_entry(forwarding_get_entry(table, TABLE_START), 5000), 0);
        tri_relocate_release_forwarding(table);
    }
    tri_thread_join(&thread);
    cr_assert_eq(closer.entry_after_close, 5000);

    tri_relocate_close_forwarding(table); /* Closing again returns immediately. */
    cr_assert_not(tri_relocate_retain_forwarding(table));
    tri_free_metadata(fixture->heap, table);
    fixture_close(fixture);
}

/* ---- Cycles ---- */

constexpr size_t NODE_COUNT = 4096;
constexpr size_t GARBAGE_PER_NODE = 7;

/* Elements NODE_INDEX and ALIAS_INDEX of the array refer to the same node. */
constexpr size_t NODE_INDEX = NODE_COUNT / 2;
constexpr size_t ALIAS_INDEX = NODE_COUNT;

/* A heap whose nodes are all in the relocation set. Only `array` refers to them, and it is a large object, so
 * the flip copies nothing. */
struct relocation {
    struct fixture *fixture;
    struct tri_mutator *m;
    tri_root array;
    size_t old_address; /* Of the node at NODE_INDEX. */
};

static tri_slot *get_element_slot(const struct relocation *relocation, size_t index) {
    return tri_get_slot(relocation->m, tri_get(relocation->array), tri_element(index));
}

/* These two functions read an element without the load barrier. */
static size_t get_stored_address(const struct relocation *relocation, size_t index) {
    return get_element_slot(relocation, index)->bits & ~relocation->m->colours;
}

static bool is_element_stale(const struct relocation *relocation, size_t index) {
    return get_element_slot(relocation, index)->bits & relocation->m->stale;
}

static tri_ref load_element(const struct relocation *relocation, size_t index) {
    return tri_load(relocation->m, tri_get(relocation->array), tri_element(index));
}

static struct relocate *get_collector(const struct relocation *relocation) {
    return (struct relocate *)tri_heap_get_collector_state(relocation->fixture->heap);
}

/* Returns with the cycle stopped after the flip, before the GC workers have copied anything. */
static struct relocation run_to_evacuation(void) {
    struct fixture *const fixture = fixture_open("relocate", 8 * TRI_MIB, "");
    struct tri_mutator *const m = fixture->m;
    cr_assert(tri_run_to(m, "initial-mark"));
    struct relocation relocation = {
        .fixture = fixture, .m = m, .array = tri_push(m, tri_new_refs(m, NODE_COUNT + 1))};
    for (size_t i = 0; i < NODE_COUNT; i++) {
        for (size_t k = 0; k < GARBAGE_PER_NODE; k++)
            fixture_new_node(fixture, m, 0);
        const tri_ref node = fixture_new_node(fixture, m, i);
        tri_store(m, tri_get(relocation.array), tri_element(i), node);
    }
    tri_store(m, tri_get(relocation.array), tri_element(ALIAS_INDEX), load_element(&relocation, NODE_INDEX));
    relocation.old_address = get_stored_address(&relocation, NODE_INDEX);
    cr_assert(tri_run_to(m, "evacuate"));
    cr_assert(is_element_stale(&relocation, NODE_INDEX));
    cr_assert_eq(get_stored_address(&relocation, NODE_INDEX), relocation.old_address);
    return relocation;
}

/* Unlike tri_run_to_idle, this keeps breakpoint control, so no other cycle can start. */
static void finish_cycle(const struct relocation *relocation) {
    cr_assert_not(tri_run_to(relocation->m, "no-such-phase"));
}

static void close_relocation(const struct relocation *relocation) {
    tri_run_to_idle(relocation->m);
    fixture_close(relocation->fixture);
}

static void expect_all_nodes(const struct relocation *relocation) {
    for (size_t i = 0; i < NODE_COUNT; i++)
        TRI_CHECK(fixture_get_node_id(relocation->m, load_element(relocation, i)) == i,
                  "element %zu refers to another node", i);
}

static uint64_t read_counter(const struct relocation *relocation, const char *name) {
    static struct tri_statistics statistics;
    tri_heap_statistics(relocation->fixture->heap, &statistics);
    size_t i = 0;
    while (i < statistics.reading_count && strcmp(statistics.readings[i].counter->name, name) != 0)
        i++;
    cr_assert_lt(i, statistics.reading_count, "there is no counter named %s", name);
    return statistics.readings[i].value;
}

Test(relocate, a_load_copies_the_object_once_and_heals_the_slot) {
    const struct relocation relocation = run_to_evacuation();
    const tri_ref node = load_element(&relocation, NODE_INDEX);
    const size_t new_address = tri_unwrap_ref(relocation.m, node);
    cr_assert_neq(new_address, relocation.old_address);
    cr_assert_eq(fixture_get_node_id(relocation.m, node), NODE_INDEX);
    cr_assert_eq(get_element_slot(&relocation, NODE_INDEX)->bits, new_address | relocation.m->colour);

    cr_assert(is_element_stale(&relocation, ALIAS_INDEX));
    cr_assert(tri_same(relocation.m, load_element(&relocation, ALIAS_INDEX), node));
    load_element(&relocation, NODE_INDEX); /* Already healed, so it takes the fast path. */

    finish_cycle(&relocation);
    cr_assert(tri_run_to(relocation.m, "mark")); /* The first pause flushes the mutator's counts. */
    cr_assert_eq(read_counter(&relocation, "mutator-copies"), 1);
    cr_assert_eq(read_counter(&relocation, "barrier-slow-paths"), 2);
    close_relocation(&relocation);
}

static void count_stall(void *stall_count, const struct tri_event *event) {
    *(size_t *)stall_count += event->kind == TRI_EVENT_STALL;
}

Test(relocate, copying_in_the_load_barrier_counts_as_a_stall_and_as_gc_cpu_time) {
    const struct relocation relocation = run_to_evacuation();
    size_t stall_count = 0;
    struct tri_listener listener = {.hear = count_stall, .context = &stall_count};
    tri_heap_listen(relocation.fixture->heap, &listener);
    tri_heap_reset_statistics(relocation.fixture->heap);
    expect_all_nodes(&relocation);

    /* A batch of short stalls is reported with the first one that ends after a minimum interval. */
    sleep_ms(1);
    tri_report_stall(relocation.fixture->heap, "test", tri_now_ns());
    cr_expect_gt(stall_count, 0);
    cr_expect_gt(read_counter(&relocation, "mutator-gc-cpu"), NODE_COUNT);
    close_relocation(&relocation);
}

Test(relocate, gc_workers_copy_the_remaining_objects_and_free_their_regions) {
    const struct relocation relocation = run_to_evacuation();
    const size_t used_before_bytes = fixture_get_used_bytes(relocation.fixture);
    finish_cycle(&relocation);
    cr_assert_lt(fixture_get_used_bytes(relocation.fixture), used_before_bytes / 4);
    cr_assert_eq(read_counter(&relocation, "copied"),
                 NODE_COUNT * relocation.fixture->node_type.size_words * TRI_WORD_BYTES);
    cr_assert_eq(read_counter(&relocation, "regions-stayed"), 0);
    expect_all_nodes(&relocation);
    close_relocation(&relocation);
}

Test(relocate, a_store_to_an_object_during_relocation_is_not_lost) {
    const struct relocation relocation = run_to_evacuation();
    struct tri_mutator *const m = relocation.m;
    tri_store(m, load_element(&relocation, NODE_INDEX), NEXT, load_element(&relocation, 0));
    finish_cycle(&relocation);
    cr_assert(is_element_stale(&relocation, ALIAS_INDEX));
    cr_assert(
        tri_same(m, tri_load(m, load_element(&relocation, ALIAS_INDEX), NEXT), load_element(&relocation, 0)));
    close_relocation(&relocation);
}

/* The store happens after a load has read the stale value, and before its slow path heals the slot. */
Test(relocate, healing_does_not_overwrite_a_concurrent_store) {
    const struct relocation relocation = run_to_evacuation();
    struct tri_mutator *const m = relocation.m;
    tri_slot *const slot = get_element_slot(&relocation, NODE_INDEX);
    const tri_ref stale_value = tri_ref_at(slot->bits);
    tri_store(m, tri_get(relocation.array), tri_element(NODE_INDEX), load_element(&relocation, 0));
    const tri_ref loaded = tri_relocate_heal_slot(get_collector(&relocation), m, slot, stale_value);
    cr_assert_eq(loaded.bits, tri_unwrap_ref(m, load_element(&relocation, ALIAS_INDEX)));
    cr_assert_eq(fixture_get_node_id(m, load_element(&relocation, NODE_INDEX)), 0);
    close_relocation(&relocation);
}

/* Loads an element while every free region is withheld, so that the barrier cannot allocate a copy. */
static tri_ref load_without_free_regions(const struct relocation *relocation, size_t index) {
    struct tri_paced_heap *const paced = &get_collector(relocation)->paced;
    size_t *const withheld = calloc(paced->regions.end, sizeof *withheld);
    TRI_CHECK(withheld, "cannot allocate %zu region indexes", paced->regions.end);
    size_t withheld_count = 0;
    tri_lock(&paced->lock);
    while ((withheld[withheld_count] = tri_paced_heap_allocate_region(paced, 0)))
        withheld_count++;
    tri_unlock(&paced->lock);

    const tri_ref object = load_element(relocation, index);

    tri_lock(&paced->lock);
    while (withheld_count)
        tri_regions_set_allocated(&paced->regions, withheld[--withheld_count], false);
    tri_unlock(&paced->lock);
    free(withheld);
    return object;
}

/* The GC workers have free regions again when they reach the object, but must not copy it. */
Test(relocate, an_object_is_not_moved_after_a_copy_of_it_fails) {
    const struct relocation relocation = run_to_evacuation();
    struct tri_mutator *const m = relocation.m;
    const tri_root node = tri_push(m, load_without_free_regions(&relocation, NODE_INDEX));
    cr_assert_eq(tri_unwrap_ref(m, tri_get(node)), relocation.old_address);
    cr_assert_not(is_element_stale(&relocation, NODE_INDEX));
    finish_cycle(&relocation);
    cr_assert_eq(read_counter(&relocation, "regions-stayed"), 1);
    cr_assert(tri_same(m, load_element(&relocation, ALIAS_INDEX), tri_get(node)));
    expect_all_nodes(&relocation);
    close_relocation(&relocation);
}

Test(relocate, the_next_marking_heals_the_slots_that_no_mutator_loaded) {
    const struct relocation relocation = run_to_evacuation();
    finish_cycle(&relocation);
    cr_assert(tri_run_to(relocation.m, "mark"));
    for (size_t i = 0; i < NODE_COUNT; i++)
        TRI_CHECK(is_element_stale(&relocation, i), "element %zu was healed before marking", i);

    cr_assert(tri_run_to(relocation.m, "select"));
    for (size_t i = 0; i < NODE_COUNT; i++)
        TRI_CHECK(!is_element_stale(&relocation, i), "element %zu is stale after marking", i);
    cr_assert_neq(get_stored_address(&relocation, NODE_INDEX), relocation.old_address);

    finish_cycle(&relocation); /* Frees the old forwarding tables and reuses the stale colour. */
    expect_all_nodes(&relocation);
    close_relocation(&relocation);
}

Test(relocate, a_full_gc_during_relocation_keeps_copied_and_uncopied_objects) {
    const struct relocation relocation = run_to_evacuation();
    struct tri_mutator *const m = relocation.m;
    tri_store(m, load_element(&relocation, NODE_INDEX), NEXT, load_element(&relocation, 0));
    tri_collect(m); /* Under breakpoint control, this is a full GC. */
    cr_assert_eq(fixture_count_log_lines(relocation.fixture, "full"), 1);
    cr_assert_eq(fixture_get_node_id(m, tri_load(m, load_element(&relocation, ALIAS_INDEX), NEXT)), 0);
    expect_all_nodes(&relocation);
    close_relocation(&relocation);
}
