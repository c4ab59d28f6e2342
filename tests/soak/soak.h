/* The soak test: a long-running load on one heap, described in docs/testing.md. A failed check aborts the
 * process. */
#ifndef SOAK_SOAK_H
#define SOAK_SOAK_H

#include "conformance/fixture.h"
#include "util/random.h"

/* Only the first LARGE_SLOTS slots of the table store medium and large payloads, which bounds the live
 * size. */
static constexpr uint32_t TABLE_SLOTS = 2048;
static constexpr uint32_t LARGE_SLOTS = 4;

struct soak {
    const char *collector;
    const char *const *options; /* A null-terminated array of JVM-style options. */
    bool verifies_pauses;

    struct fixture *fixture;
    unsigned traits;
    struct tri_global *queue;
    struct tri_global *table; /* An array of TABLE_SLOTS payloads. */
    /* The id of each slot's payload, or 0. During a phase, only the slot's writer accesses its entry. */
    uint64_t expected_ids[TABLE_SLOTS];
    uint64_t pending_finalizer_count; /* Relaxed atomic. */
    uint64_t attach_count;            /* Relaxed atomic. */
    uint64_t collection_count;
};

/* ---- payloads.c. A payload is a node whose id determines the contents of its OTHER field. ---- */

/* The kinds that allocate in separate spaces come first, and the others follow in order of size. */
enum payload_kind {
    PINNED,
    LOADED,
    LIST,
    DATA,
    REFERENCE,
    EPHEMERON,
    FINALIZED,
    INTERNED,
    MEDIUM,
    LARGE,
    KIND_COUNT
};

/* Returns null if memory is exhausted. The caller may use the payload's NEXT field. This function and the
 * next two are safepoints. */
tri_ref payload_create(struct soak *soak, struct tri_mutator *m, enum payload_kind kind,
                       struct tri_random *random);

/* Verifies the contents of `payload`. Returns its id, or 0 if it is null. */
uint64_t payload_check(struct tri_mutator *m, tri_ref payload);

/* Removes one reference from `soak->queue` and verifies it. Returns false if the queue was empty. */
bool dequeue_reference(const struct soak *soak, struct tri_mutator *m);

/* ---- load.c. Both functions run on the fixture's main mutator. ---- */

/* Chooses a random thread count and mix of operations, and runs them on the table. */
void load_run_phase(struct soak *soak, struct tri_random *random);
void load_check_table(const struct soak *soak);

/* ---- round.c ---- */

/* The memory measurements that must not grow from round to round. */
enum gauge { RESIDENT_WHEN_FULL, RESIDENT_WHEN_EMPTY, HEAP_WHEN_EMPTY, METADATA_WHEN_EMPTY, GAUGE_COUNT };

/* Creates the heap. The caller sets `collector`, `options` and `verifies_pauses` first, and calls
 * fixture_close on `soak->fixture` afterwards. */
void soak_open(struct soak *soak);

/* Runs several load phases, exhausts the heap, and then frees every payload. If the collector never collects,
 * the heap is replaced instead. */
void soak_run_round(struct soak *soak, struct tri_random random, size_t samples_bytes[GAUGE_COUNT]);

#endif
