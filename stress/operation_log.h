/* The log in which each test mutator records its heap accesses for the oracle.
 *
 * A mutator appends only to its private log, and uses no lock or fence to do so, because extra
 * synchronisation could hide a race in the collector. The oracle reads and clears all logs while the world is
 * stopped. */
#ifndef STRESS_OPERATION_LOG_H
#define STRESS_OPERATION_LOG_H

#include "list.h"
#include "program.h"
#include "test_object.h"

#include <tricolor/mutator.h>

/* The global roots are modelled as the slots of a pseudo-object with the id GLOBALS_ID. */
constexpr object_id GLOBALS_ID = 1;
constexpr object_id FIRST_OBJECT_ID = 2;

enum log_entry_kind {
    LOG_ALLOCATION,
    LOG_WRITE,
    LOG_COPY, /* One slot of an array copy or a clone. The mutator does not see the copied value. */
    LOG_READ,
    LOG_PAYLOAD_WRITE,
    LOG_LIFE_CYCLE_EVENT,
};

/* Each flag is set at most once for an object. */
enum life_cycle_flag {
    HAS_QUEUE = 1 << 0,
    WAS_CLEARED = 1 << 1, /* Set by the oracle. */
    WAS_DEQUEUED = 1 << 2,
    HAS_FINALIZER = 1 << 3,
    WAS_SCHEDULED_FOR_FINALIZATION = 1 << 4, /* Set by the oracle. */
    WAS_FINALIZED = 1 << 5,
};

struct log_entry {
    enum log_entry_kind kind;
    object_id object; /* The object that was allocated or accessed. */
    union {
        struct {
            enum object_kind kind;
            uint32_t length;
            uint32_t word; /* The offset of the header from the heap's base, in words. */
        } allocation;
        struct {
            uint32_t slot;
            object_id value;
        } access; /* For LOG_WRITE and LOG_READ. */
        struct {
            uint32_t slot;
            object_id source;
            uint32_t source_slot;
        } copy;
        enum life_cycle_flag life_cycle_flag;
    };
};

/* A copy of slots that polls between its pieces: tri_array_copy_rooted, or tri_clone of an array. An
 * inspection may find any of its slots copied or not. */
struct pending_copy {
    object_id destination; /* 0 if no such copy is in progress. */
    uint32_t slot;
    object_id source;
    uint32_t source_slot;
    uint32_t slot_count;
    struct tri_mutator *cloning_mutator; /* Null for an array copy. */
    bool was_inspected; /* Set by the oracle, which has then logged the allocation of a clone. */
};

struct operation_log {
    struct pending_copy pending_copy;
    LIST(struct log_entry) entries;
    /* The object last stored in each register. */
    struct object_descriptor expected_registers[REGISTER_COUNT];
    const tri_slot *register_slots; /* The registers' root slots, or null while the mutator is detached. */
    uint32_t operation_count;       /* The number of completed operations. */
};

/* Appends an entry for each slot of `copy`. If an inspection has interrupted it, the slot may have been
 * copied before that inspection or may still be waiting, so a copy onto itself also permits its last observed
 * value. */
static inline void log_copied_slots(struct operation_log *log, const struct pending_copy *copy) {
    for (uint32_t i = 0; i < copy->slot_count; i++) {
        const uint32_t slot = copy->slot + i;
        LIST_ADD(log->entries) = (struct log_entry){LOG_COPY, copy->destination,
                                                    .copy = {slot, copy->source, copy->source_slot + i}};
        if (copy->was_inspected)
            LIST_ADD(log->entries) =
                (struct log_entry){LOG_COPY, copy->destination, .copy = {slot, copy->destination, slot}};
    }
}

#endif
