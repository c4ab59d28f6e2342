/* Snapshot-at-the-beginning (SATB) marking (Yuasa 1990). Invariant: every object that was reachable when
 * marking began is eventually marked. Provided that new objects are treated as live, no object that a mutator
 * can reach later is lost. Without the barrier's log:
 *
 *     mutator: x = a.f; a.f = null; black.f = x        marker: scans a, never finds x, frees it
 *
 * A mutator logs each reference that it overwrites or loads from a weak reference. When its buffer is full,
 * it removes the entries that are not white, which is most of them, and enqueues the rest for the marker. */
#ifndef TRICOLOR_TOOLKIT_SATB_H
#define TRICOLOR_TOOLKIT_SATB_H

#include <tricolor/toolkit/lockfree_stack.h>
#include <tricolor/toolkit/marker.h>

TRI_BEGIN_DECLS

/* The queue of SATB buffers. A collector may read the first three fields. */
struct tri_satb {
    struct tri_marker *marker; /* The marker that consumes the buffers. */
    size_t buffer_slots;       /* The capacity of each mutator's buffer. */
    bool active;               /* Marking is in progress and mutators log. It changes only in a pause. */
    struct tri_lockfree_stack completed_buffers; /* Private. Mutators push, and workers pop. */
    size_t completed_count;                      /* Private, atomic. The length of `completed_buffers`. */
    uint64_t flush_count; /* Private, atomic. Incremented whenever a mutator creates work for the marker. */
};

/* Initialises an inactive queue for `marker`. Its buffers are freed with the heap. */
bool tri_satb_init(struct tri_satb *satb, struct tri_marker *marker, size_t buffer_slots,
                   struct tri_error *error);

/* Enables the barrier of every mutator, in a pause. */
void tri_satb_start(struct tri_satb *satb);

/* Disables the barrier of every mutator, in a pause, and discards all logged entries. */
void tri_satb_stop(struct tri_satb *satb);

/* For the pause that starts marking. As tri_shade_roots, but a long run of roots is only copied and enqueued
 * as a completed buffer, which shortens the pause. */
void tri_satb_log_roots(struct tri_satb *satb, enum tri_root_scope scope);

/* Sets up the barrier of a new mutator. Call it from the collector's `attach` hook. */
void tri_satb_attach(struct tri_satb *satb, struct tri_mutator *m);

/* Flushes and frees the buffer of `m`. Call it from the collector's `detach` hook. */
void tri_satb_detach(struct tri_satb *satb, struct tri_mutator *m);

/* A tri_handshake_fn that enqueues the white entries in the buffer of `m`. */
void tri_satb_flush_buffer(void *satb, struct tri_mutator *m);

/* A tri_root_scanner_fn that marks from the completed buffers and frees them. `context` is the queue. */
void tri_satb_mark_buffers(void *context, struct tri_mark_worker *worker);

/* In a concurrent phase, alternately traces and flushes the mutators' buffers by handshake, until a flush
 * finds no white entry. A single entry may lead to any number of white objects, which must not be left for
 * the final pause. If any references have been discovered, it then calls tri_marker_preclean_references and
 * repeats the process. */
void tri_satb_converge(struct tri_satb *satb, struct tri_gang *gang);

/* In the pause that ends marking, traces the remaining entries and calls tri_marker_process_references. */
void tri_satb_finish(struct tri_satb *satb, struct tri_gang *gang);

TRI_END_DECLS

#endif
