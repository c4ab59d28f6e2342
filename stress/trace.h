/* The execution trace of a simulated run. Recording is slow, so it is enabled only for the run that produces
 * a report. The recording functions do nothing otherwise. Fibers never run in parallel, so the trace needs no
 * lock. */
#ifndef STRESS_TRACE_H
#define STRESS_TRACE_H

#include "list.h"
#include "test_object.h"

#include <tricolor/collector.h>

enum trace_access { TRACE_READ, TRACE_STALE_READ, TRACE_WRITE };

/* The printable kinds come first, in decreasing order of priority for the limited lines of a report. */
enum trace_event_kind {
    EVENT_MUTATION,      /* A mutator's store, copy, allocation, payload write or finalizer call. */
    EVENT_ATOMIC_ACCESS, /* An atomic access to the heap that is not attributed to a mutator's operation. */
    EVENT_THREAD_STATE,  /* A mutator blocks, unblocks, attaches or detaches. */
    EVENT_LOAD,          /* A mutator's load. */
    PRINTABLE_EVENT_KIND_COUNT,
    EVENT_OBJECT_ADDRESS, /* The object `value` is at `offset_bytes` from now on. */
};

struct trace_event {
    enum trace_event_kind kind;
    unsigned thread;
    const struct tri_phase *phase; /* Null between phases. */
    const char *verb;

    /* The slot that was accessed, or 0 in `holder` if the event concerns only the object `value`. */
    object_id holder;
    uint32_t slot;
    object_id value;      /* For a copy, the source array. */
    uint32_t source_slot; /* For a copy. */
    uint32_t copy_length; /* In slots; 0 unless the event is a copy. */

    /* The atomic access, if any, that performed the event. */
    enum trace_access access;
    uint32_t code_offset;
    size_t offset_bytes; /* From the heap's base. */
    size_t size_bytes;   /* For EVENT_OBJECT_ADDRESS, the object's size. */

    /* Set by print_trace_slice. */
    bool is_relevant;
    bool is_selected;
};

typedef LIST(struct trace_event) trace_event_list;

/* In execution order. */
extern trace_event_list trace_events;

void trace_set_enabled(bool is_enabled);
void trace_reset(void);

/* The simulator calls this function for every atomic access. Accesses outside the heap are ignored. */
void trace_atomic_access(const void *address, enum trace_access access, uintptr_t pc);

/* A mutator calls these functions immediately after the action that they describe. */
void trace_read(const char *verb, object_id holder, uint32_t slot, object_id value);
void trace_write(const char *verb, object_id holder, uint32_t slot, object_id value);
void trace_copy(object_id destination, uint32_t destination_slot, object_id source, uint32_t source_slot,
                uint32_t length);
void trace_allocation(struct object_descriptor descriptor, size_t word);
void trace_object_event(const char *verb, object_id object);
void trace_thread_event(const char *verb);

/* The oracle calls this function when it finds that an object has moved to `word`. */
void trace_object_address(struct object_descriptor descriptor, size_t word);

/* Returns the object that was most recently known to contain `address`, or 0. */
object_id trace_find_object_at(uintptr_t address);

#endif
