/* The descriptor of a collector: its name, traits, flags and hooks. collector.h includes this header. */
#ifndef TRICOLOR_TOOLKIT_DESCRIPTOR_H
#define TRICOLOR_TOOLKIT_DESCRIPTOR_H

#include <tricolor/events.h>
#include <tricolor/flags.h>
#include <tricolor/toolkit/layout.h>

TRI_BEGIN_DECLS

struct tri_mutator;
struct tri_request;
struct tri_store_hooks;
struct tri_surveyor;

/* The bits of a descriptor's `traits`. Shared code and tests use them instead of collector names. */
enum tri_trait {
    TRI_COLLECTS = 1 << 0,             /* The collector frees garbage. */
    TRI_MOVES = 1 << 1,                /* It may move objects. */
    TRI_GENERATIONAL = 1 << 2,         /* It has young collections. */
    TRI_CONCURRENT = 1 << 3,           /* It has cycles that run concurrently with mutators. */
    TRI_INCREMENTAL_UPDATE = 1 << 4,   /* Its concurrent marking uses an incremental-update barrier. */
    TRI_SNAPSHOT = 1 << 5,             /* Its concurrent marking uses a snapshot-at-the-beginning barrier. */
    TRI_HALF_EMPTY = 1 << 6,           /* It keeps half of the heap as a copy reserve. */
    TRI_DOUBLE_ADDRESS_SPACE = 1 << 7, /* It needs addresses for twice the heap's size. */
};

/* An object's state in tricolour marking. */
enum tri_colour {
    TRI_UNCOLOURED, /* No marking is in progress, or the marking treats the object as implicitly live. */
    TRI_WHITE,      /* The object is not marked. */
    TRI_GREY,       /* It is marked and not scanned, or the collector cannot tell whether it is scanned. */
    TRI_BLACK,      /* It is marked and scanned. */
};

/* A collector. Each hook's `self` is the collector's state. A member that is marked optional may be null or
 * 0.
 */
struct tri_collector {
    const char *name;        /* The value of -XX:Collector that selects it. */
    const char *summary;     /* A one-line description. */
    const char *log_name;    /* The name that follows "Using" in the log. */
    const char *selected_by; /* Optional. The HotSpot flag that selects it, such as "UseSerialGC". */
    const char *barrier;     /* The TRI_BARRIER_NAME of its barrier.h. */
    unsigned traits;         /* A set of enum tri_trait. */
    unsigned default_rank;   /* Optional. The collector with the highest rank is the default. */
    const struct tri_flag_table *const *flags; /* Optional. Its flag tables, terminated by null. */
    const struct tri_counter *const *counters; /* Optional. Its counters, terminated by null. */
    size_t state_bytes;                        /* The size of `self`, which is initially zero. */
    size_t mutator_bytes;                      /* Optional. The size of each mutator's `own`. */
    const struct tri_store_hooks *store_hooks; /* Optional. The barrier's custom parts; see barrier.h. */

    /* ---- Coloured slots. These three are optional. ---- */

    /* The number of high bits of a slot that are colour bits. Each halves the maximum heap size. Roots have
     * no colour. The collector sets each mutator's `colour` and `stale`. */
    unsigned slot_bits;

    /* Converts `value`, which was loaded from `slot` and has a stale colour, to a reference. It usually also
     * updates the slot, by compare-and-swap. `m` is null on a GC thread. */
    tri_ref (*heal)(void *self, struct tri_mutator *m, tri_slot *slot, tri_ref value);

    /* Returns the current location of the object that the slot value `value` refers to. It has no side
     * effects.
     */
    tri_ref (*locate)(const void *self, tri_ref value);

    /* ---- Initialisation ---- */

    /* Reads the flags and calls tri_heap_reserve. The heap releases the resources that it provides. */
    bool (*create)(void *self, struct tri_heap *heap, struct tri_error *error);

    /* Optional. Initialises a new mutator's barrier fields. No pause or handshake is in progress. */
    void (*attach)(void *self, struct tri_mutator *m);

    /* Optional. Flushes a detaching mutator's buffers. No pause or handshake is in progress. */
    void (*detach)(void *self, struct tri_mutator *m);

    /* ---- Allocation. These six run on many mutators concurrently, and never collect. ---- */

    /* Returns a TLAB of `min_words` to `max_words`, or an empty range on failure. */
    struct tri_range (*refill)(void *self, size_t min_words, size_t max_words);

    /* Returns the location of `size_words` for one object outside a TLAB, or null on failure. */
    tri_ref (*allocate)(void *self, size_t size_words);

    /* Optional. Replaces `refill` in a heap that allocates in small holes. `rest` is the unused part of the
     * old TLAB, which the collector takes over even if it returns an empty range. */
    struct tri_range (*exchange_tlab)(void *self, struct tri_mutator *m, struct tri_range rest,
                                      size_t min_words);

    /* Optional. Called repeatedly, with polls between the calls, before an allocation of more than
     * TRI_COMMIT_STEP_WORDS. Commits or uncommits about that much memory on behalf of the allocation, and
     * returns false if there was nothing to do. `allocate` must still do any such work that remains. */
    bool (*prepare_allocation)(void *self, size_t size_words);

    /* Optional. Called once when an object outside a TLAB has a header and null slots. Its initialising
     * stores, which have no barrier, follow before the next safepoint. A large object may have a payload that
     * is not yet zeroed; it then has no slots, or is a TRI_TYPE_PLACEHOLDER. */
    void (*allocated)(void *self, tri_ref object, size_t size_words);

    /* Required after tri_heap_use_handles. Sets the mutator's `next_handle` and `end_handle` to a range of
     * free handles. Returns false if that needs a collection. */
    bool (*refill_handles)(void *self, struct tri_mutator *m);

    /* ---- Collection and occupancy ---- */

    /* Called on a mutator when an allocation has failed, or when the program or the runtime requests a
     * collection of the whole heap. */
    void (*collect)(void *self, struct tri_request *request);

    /* Returns the heap's occupancy. Any thread may call it at any time. */
    struct tri_usage (*usage)(const void *self);

    /* Optional. Calls tri_survey_add_space for each space. It runs in a pause, or concurrently with mutators
     * while no pause can start. */
    void (*survey)(void *self, struct tri_surveyor *surveyor);

    /* Returns how much mutators can allocate between two collections, which determines the size of TLABs. Any
     * mutator may call it. */
    size_t (*nursery_words)(const void *self);

    /* ---- Concurrent work. All four are optional. ---- */

    /* Returns whether a cycle should start. The cycle thread calls it after each tri_cycle_nudge, and at the
     * interval of tri_cycle_set_check_interval. No pause is in progress during the call. It is required if
     * `cycle` is set. */
    bool (*cycle_due)(void *self);

    /* Runs one cycle, on a dedicated thread, when `cycle_due` returns true or a cycle has been requested. */
    void (*cycle)(void *self);

    /* Runs on a dedicated thread, as the concurrent phase `background_phase`, after
     * tri_notify_background_task. It must call tri_yield regularly so that safepoints can start, and must
     * ignore the return value, which reports only whether the GC cycle was aborted. */
    void (*background_task)(void *self);

    /* The phase that times `background_task`. It is required if that hook is set. */
    const struct tri_phase *background_phase;

    /* ---- Verification. The hooks run with the world stopped. Only `is_allocated` is required. ---- */

    /* Returns whether an object that has not been freed starts at `object`. */
    bool (*is_allocated)(const void *self, tri_ref object);

    /* Returns whether a collection of part of the heap would find the edge from `slot` to `target`. */
    bool (*is_remembered)(const void *self, const tri_slot *slot, tri_ref target);

    /* Returns the object's state in the current marking. */
    enum tri_colour (*colour)(const void *self, tri_ref object);

    /* Under TRI_INCREMENTAL_UPDATE: returns whether the marker will rescan `slot`. */
    bool (*is_pending)(const void *self, const tri_slot *slot);

    /* Checks the collector's internal invariants, before and after each pause. */
    bool (*check)(const void *self, struct tri_error *error);

    /* The maximum number of explicit collections that an unreachable object can survive. */
    unsigned garbage_lifetime;

    /* The TRI_FAULT names that apply to this collector in addition to tri_common_faults, terminated by null.
     */
    const char *const *faults;
};

/* Every collector in this program, terminated by null: Tricolor's in order of name, and then the program's.
 */
extern const struct tri_collector *const tri_collectors[];

/* The counters that every heap has, terminated by null. */
extern const struct tri_counter *const tri_common_counters[];

TRI_END_DECLS

#endif
