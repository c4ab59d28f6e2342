/* The state of the test case that is running: its heap, and what its mutators and the oracle share. A process
 * runs one test case at a time. */
#ifndef STRESS_TEST_CONTEXT_H
#define STRESS_TEST_CONTEXT_H

#include "api.h"
#include "operation_log.h"

#include <tricolor/collector.h>

struct test_context {
    /* The main thread sets these fields before it starts the other mutators. */
    struct tri_heap *heap; /* Null until the heap has been created. */
    const struct tri_collector *collector;
    const void *collector_state;
    struct tri_objects objects;
    size_t extent_words; /* The size of the address range in which objects can lie. */
    size_t max_heap_bytes;
    const struct api *api;
    struct test_types types;
    struct tri_global *globals[GLOBAL_COUNT];
    struct tri_global *reference_queue; /* Null unless the program has life-cycle operations. */
    struct tri_global *interned_string; /* Null unless the program has life-cycle operations. */
    uint32_t actor_count;

    /* Indexed by actor number. See operation_log.h for the access rules. */
    struct operation_log logs[LOG_COUNT];
    bool is_inspecting; /* Changes only while the world is stopped. */

    /* These fields are accessed with relaxed atomics, so that they add no happens-before edge. */
    const struct tri_phase *pause_phase;      /* The outermost pause in progress, or null. */
    const struct tri_phase *concurrent_phase; /* The innermost concurrent phase in progress, or null. */
    size_t finalized_count; /* The finalizers that have run since this field was last cleared. */
    size_t live_bytes;      /* As measured by the latest inspection. */
};

extern struct test_context current_test;

/* Empties `current_test` for the next test case, and keeps the logs' storage. */
void reset_test_context(void);

/* Returns the offset of the object's header from the heap's base, in words. The lookup is not instrumented.
 */
size_t get_object_word(tri_ref ref);

/* A register index identifies a register of any actor. It replaces the slot index wherever the holder's id is
 * 0. */
static inline uint32_t get_register_index(uint32_t actor_number, uint32_t actor_register) {
    return actor_number * REGISTER_COUNT + actor_register;
}

static inline object_id get_expected_register_value(uint32_t register_index) {
    return current_test.logs[register_index / REGISTER_COUNT]
        .expected_registers[register_index % REGISTER_COUNT]
        .id;
}

#endif
