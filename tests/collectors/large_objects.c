/* Pauses that start while a mutator zeroes or clones a large object. The test wraps one of the collector's
 * hooks, and the wrapper returns only after a second thread has requested a pause. */
#include "support/each_collector.h"

#include "runtime/heap.h"

#include <sched.h>

TestSuite(large_objects, .timeout = TRI_TEST_SECONDS);

static constexpr size_t HEAP_BYTES = 12 * TRI_MIB;

/* Under g1, an object of the first size is allocated in eden, and one of the second is humongous. */
static const size_t OBJECT_BYTES[] = {400 * TRI_KIB, TRI_MIB};

/* Every slot whose index is a multiple of this is a field of the struct type. */
static constexpr size_t SLOT_STRIDE = 1000;

enum kind { DATA_ARRAY, REFERENCE_ARRAY, STRUCT, KIND_COUNT };
enum operation { ALLOCATE, ALLOCATE_PINNED, CLONE };

static struct {
    const struct tri_collector *collector;
    struct tri_collector wrapper;
    struct fixture *fixture;
    enum operation operation;
    enum kind kind;
    size_t size_bytes;
    tri_type struct_type;
    struct tri_mutator *m; /* The mutator that allocates. */
    bool is_armed;         /* The next wrapped hook requests a pause. Only `m` accesses it. */
    _Atomic bool should_collect;
    _Atomic size_t interruption_count; /* Safepoints at which `m` was initialising an object. */
    struct tri_listener listener;
} test;

static void wait_for_pause_request(enum operation operation) {
    if (!test.is_armed || operation != test.operation)
        return;
    test.is_armed = false;
    test.should_collect = true;
    while (!tri_has_handshake_request(test.m))
        sched_yield();
}

static tri_ref wrap_allocate(void *self, size_t size_words) {
    const tri_ref object = test.collector->allocate(self, size_words);
    if (!tri_is_null(object))
        wait_for_pause_request(ALLOCATE);
    return object;
}

static void wrap_allocated(void *self, tri_ref object, size_t size_words) {
    if (test.collector->allocated)
        test.collector->allocated(self, object, size_words);
    wait_for_pause_request(CLONE);
}

static void count_interruption(void *, const struct tri_event *event) {
    if (event->kind == TRI_EVENT_BEGIN && event->span == TRI_SPAN_SAFEPOINT)
        for (const struct tri_mutator_thread *thread = tri_get_first_mutator(test.fixture->heap); thread;
             thread = tri_get_next_mutator(thread))
            test.interruption_count += thread->new_object_root != nullptr;
}

/* A pinned allocation calls `collect` if the pinned space is full, or over its threshold under a collector
 * without cycles. */
static void wrap_collect(void *self, struct tri_request *request) {
    test.collector->collect(self, request);
    if (!request->is_explicit)
        wait_for_pause_request(ALLOCATE_PINNED);
}

static size_t count_slots(void) {
    return test.kind == DATA_ARRAY ? 0 : test.size_bytes / sizeof(tri_slot);
}

static tri_ref allocate_object(struct tri_mutator *m, bool is_pinned) {
    if (test.kind == STRUCT)
        return is_pinned ? tri_new_pinned(m, test.struct_type) : tri_new(m, test.struct_type);
    const tri_array_type type = test.kind == DATA_ARRAY ? TRI_BYTES : TRI_REFS;
    const size_t length = test.size_bytes >> type.element_shift;
    return is_pinned ? tri_new_pinned_array(m, type, length) : tri_new_array(m, type, length);
}

/* Leaves nonzero garbage in the memory that the next object will reuse. Pinned garbage also fills the pinned
 * space, so that the next allocation must collect. The returned root keeps it alive until then. */
static tri_root dirty_memory(struct tri_mutator *m) {
    const bool is_pinned = test.operation == ALLOCATE_PINNED && (test.collector->traits & TRI_COLLECTS);
    const tri_ref garbage =
        is_pinned ? tri_new_pinned_array(m, TRI_BYTES, test.size_bytes) : tri_new_bytes(m, test.size_bytes);
    memset(tri_payload(m, garbage), 0xFF, test.size_bytes);
    const tri_root root = tri_push(m, is_pinned ? garbage : tri_null());
    tri_collect(m);
    return root;
}

/* Gives the original of a clone a node in every field but the first, or else a byte pattern. */
static void fill_original(struct tri_mutator *m, tri_root original) {
    for (size_t i = SLOT_STRIDE; i < count_slots(); i += SLOT_STRIDE) {
        const tri_ref node = fixture_new_node(test.fixture, m, i);
        tri_store(m, tri_get(original), tri_element(i), node);
    }
    for (size_t i = 0; test.kind == DATA_ARRAY && i < test.size_bytes; i++)
        ((uint8_t *)tri_payload(m, tri_get(original)))[i] = (uint8_t)(i % 251);
}

static void expect_initial_contents(struct tri_mutator *m, tri_ref object, tri_ref original) {
    static const char zeros[TRI_MIB];
    if (test.operation == CLONE && test.kind != DATA_ARRAY)
        for (size_t i = SLOT_STRIDE; i < count_slots(); i += SLOT_STRIDE)
            TRI_CHECK(fixture_get_node_id(m, tri_load(m, object, tri_element(i))) == i,
                      "%s: slot %zu of the clone refers to the wrong node", test.collector->name, i);
    else
        TRI_CHECK(memcmp(tri_payload(m, object), test.operation == CLONE ? tri_payload(m, original) : zeros,
                         test.size_bytes) == 0,
                  "%s: the new object of kind %d has the wrong payload", test.collector->name, test.kind);
}

/* After the pause, an initialising store becomes the only reference to a node. A collection that misses the
 * store frees that node. */
static void run_operation(struct tri_mutator *m) {
    const tri_root original = tri_push(m, test.operation == CLONE ? allocate_object(m, false) : tri_null());
    if (test.operation == CLONE)
        fill_original(m, original);
    const tri_root node = dirty_memory(m);
    const tri_ref new_node = fixture_new_node(test.fixture, m, 1);
    tri_set(node, new_node);
    test.m = m;
    test.is_armed = true;
    const tri_ref object = test.operation == CLONE ? tri_clone(m, tri_get(original))
                                                   : allocate_object(m, test.operation == ALLOCATE_PINNED);
    TRI_CHECK(!tri_is_null(object), "%s: %s", test.collector->name, tri_allocation_error(m)->message);
    test.is_armed = false;
    test.should_collect = true;
    expect_initial_contents(m, object, tri_get(original));
    if (count_slots())
        tri_init(m, object, tri_element(0), tri_get(node));
    tri_set(node, object);

    fixture_verify_heap(m);
    for (size_t i = 0; (test.collector->traits & TRI_COLLECTS) && i < HEAP_BYTES / 8 / TRI_KIB; i++)
        tri_new_bytes(m, 4 * TRI_KIB);
    if (count_slots())
        TRI_CHECK(fixture_get_node_id(m, tri_load(m, tri_get(node), tri_element(0))) == 1,
                  "%s: the target of tri_init was lost", test.collector->name);
    tri_pop(m, original);
}

/* tri_heap_verify stops the world even under a collector that never collects. */
static void run_thread(struct fixture *, struct tri_mutator *m, unsigned thread_index, void *) {
    if (thread_index == 0) {
        run_operation(m);
        return;
    }
    tri_block(m);
    while (!test.should_collect)
        sched_yield();
    tri_unblock(m);
    tri_collect(m);
    fixture_verify_heap(m);
}

static void define_struct_type(void) {
    static tri_field fields[TRI_MIB / sizeof(tri_slot) / SLOT_STRIDE + 1];
    struct tri_layout layout = {.name = "large", .size_bytes = test.size_bytes, .fields = fields};
    for (size_t i = 0; i < count_slots(); i += SLOT_STRIDE)
        fields[layout.field_count++] = tri_element(i);
    struct tri_error error;
    cr_assert(tri_define_type(test.fixture->heap, &layout, &test.struct_type, &error), "%s", error.message);
}

static void expect_interruption(const char *collector, enum operation operation, enum kind kind,
                                size_t size_bytes) {
    memset(&test, 0, sizeof test);
    test.operation = operation;
    test.kind = kind;
    test.size_bytes = size_bytes;
    test.fixture = fixture_open(collector, HEAP_BYTES, "-XX:-UseTLAB -XX:MaxPinnedSize=1536k");
    struct tri_heap *const heap = test.fixture->heap;
    define_struct_type();
    test.wrapper = *(test.collector = heap->collector);
    test.wrapper.allocate = wrap_allocate;
    test.wrapper.allocated = wrap_allocated;
    test.wrapper.collect = wrap_collect;
    tri_world_lock_for_mutator(test.fixture->m);
    tri_world_stop(heap, test.fixture->m);
    heap->collector = &test.wrapper;
    tri_world_resume(heap);
    tri_world_unlock(heap);
    test.listener.hear = count_interruption;
    tri_heap_listen(heap, &test.listener);

    fixture_run_threads(test.fixture, 2, run_thread, nullptr);
    /* A collector that has a zeroed range zeroes the object itself, between polls, before it returns it. */
    cr_expect(test.interruption_count || (operation == ALLOCATE && tri_range_words(heap->zeroed_range)),
              "%s: no pause started during operation %d on %zu bytes of kind %d", collector, operation,
              size_bytes, kind);
    fixture_close(test.fixture);
}

static void expect_interruptions(enum operation operation, size_t size_bytes) {
    FOR_EACH_COLLECTOR (collector, 0)
        for (enum kind kind = 0; kind < KIND_COUNT; kind++)
            expect_interruption(collector, operation, kind, size_bytes);
}

Test(large_objects, pause_interrupts_zeroing) {
    for (size_t i = 0; i < TRI_COUNT(OBJECT_BYTES); i++)
        expect_interruptions(ALLOCATE, OBJECT_BYTES[i]);
}

Test(large_objects, pause_interrupts_zeroing_of_pinned_objects) {
    expect_interruptions(ALLOCATE_PINNED, TRI_MIB);
}

Test(large_objects, pause_interrupts_cloning) {
    for (size_t i = 0; i < TRI_COUNT(OBJECT_BYTES); i++)
        expect_interruptions(CLONE, OBJECT_BYTES[i]);
}

Test(large_objects, allocation_succeeds_with_a_full_root_stack) {
    struct fixture *const fixture = fixture_open("serial", HEAP_BYTES, "-XX:MaxThreadRoots=1024");
    struct tri_mutator *const m = fixture->m;
    const tri_root first = tri_push(m, tri_null());
    while (m->root_top < m->root_end)
        tri_push(m, tri_null());
    cr_expect_not(tri_is_null(tri_new_refs(m, TRI_MIB / sizeof(tri_slot))));
    cr_expect_eq(m->root_top, m->root_end);
    tri_pop(m, first);
    fixture_close(fixture);
}
