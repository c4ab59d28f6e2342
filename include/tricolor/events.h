/* The events that a heap emits to its listeners. The log and the statistics are two such listeners, and
 * tri_heap_listen adds others. */
#ifndef TRICOLOR_EVENTS_H
#define TRICOLOR_EVENTS_H

#include <tricolor/base.h>

TRI_BEGIN_DECLS

/* Describes a phase. A collector defines one constant for each phase, and its address identifies the phase.
 */
struct tri_phase {
    const char *name;      /* The name in statistics and breakpoints, such as "initial-mark". */
    const char *title;     /* The name in the log, such as "Pause Initial Mark". Null omits the phase. */
    const char *tags;      /* The log tags of a concurrent phase. Null means "gc". */
    const char *safepoint; /* The log's name for the safepoint of a cycle's pause: "CMS_Initial_Mark". */
    bool is_complete;      /* The phase is a pause that reclaims all garbage, which the checkers verify. */
};

/* The kinds of interval that have BEGIN and END events. A safepoint contains pauses, and a pause contains
 * steps. A full collection may be a pause nested in a young pause. A cycle's concurrent spans may contain
 * each other, handshakes and safepoints. The spans of a background task overlap all of these, and have no
 * title and no GC id. */
enum tri_span {
    TRI_SPAN_SAFEPOINT,  /* From the request to stop the mutators until they resume. */
    TRI_SPAN_PAUSE,      /* A stop-the-world phase. */
    TRI_SPAN_STEP,       /* A part of a pause. */
    TRI_SPAN_CONCURRENT, /* A phase that runs concurrently with the mutators. */
    TRI_SPAN_HANDSHAKE,  /* An operation on each mutator that does not stop the world. */
};

/* The levels of -Xlog, in increasing severity. */
enum tri_log_level {
    TRI_LOG_TRACE,   /* The most detailed output. */
    TRI_LOG_DEBUG,   /* Details of phases and heuristics. */
    TRI_LOG_INFO,    /* The default level of a selector. */
    TRI_LOG_WARNING, /* An unexpected condition that the heap survives. */
    TRI_LOG_ERROR,   /* A failure. */
    TRI_LOG_OFF      /* In a selector, disables the matching lines. No message has this level. */
};

/* The n of "GC(n)" in the log. Each collection and each concurrent cycle gets the next id. */
typedef struct {
    int64_t number; /* Negative if the event belongs to no collection or cycle. */
} tri_gc_id;

/* The occupancy of a heap or of a space. */
struct tri_usage {
    size_t used_bytes;     /* The bytes that are allocated. */
    size_t capacity_bytes; /* The current size, used or not. */
};

/* Describes a counter of a heap. A collector lists its counters in its descriptor. */
struct tri_counter {
    const char *name; /* The name in statistics and in JSON output. */
    const char *unit; /* "bytes", "ns", or the kind of thing that is counted. */
    const char *help; /* The description in `tricolor help flags`. */
};

/* The generation under which jstat reports a space. */
enum tri_space_role {
    TRI_SPACE_OLD,      /* The old generation, or any space of a non-generational collector. */
    TRI_SPACE_EDEN,     /* A young space in which mutators allocate. */
    TRI_SPACE_SURVIVOR, /* A young space for objects that have survived a collection. */
    TRI_SPACE_FREE      /* Memory that is not assigned to a generation. */
};

enum {
    TRI_MAX_SPACE_KINDS = 12, /* The length of `tri_survey.kinds`. */
    TRI_MAP_CELLS = 256       /* The length of `tri_survey.cells`. */
};

/* A snapshot of the heap's occupancy, by kind of space and by address range. */
struct tri_survey {
    size_t kind_count; /* The number of valid elements in `kinds`. */

    /* The totals for each kind of space. */
    struct tri_space_kind {
        const char *name;         /* The collector's name for these spaces. */
        enum tri_space_role role; /* Their generation. */
        struct tri_usage usage;   /* Their total occupancy. */
    } kinds[TRI_MAX_SPACE_KINDS];

    size_t scattered_bytes; /* Free bytes in fragments between objects. */
    size_t cell_bytes;      /* The size of the address range that each element of `cells` covers. */

    /* The heap map: equal address ranges, in order of address. */
    struct tri_map_cell {
        uint8_t kind;         /* 1 + an index into `kinds`, or 0 if no space covers the range. */
        uint8_t percent_used; /* The range's occupancy, from 0 to 100. */
    } cells[TRI_MAP_CELLS];
};

/* TASK and SURVEY events reach only the listeners that set `wants_details`. */
enum tri_event_kind {
    TRI_EVENT_BEGIN,     /* A span has begun. For a safepoint, this is emitted once the world has stopped. */
    TRI_EVENT_END,       /* A span has ended. For a safepoint, this is emitted once the mutators resume. */
    TRI_EVENT_WORKER,    /* Reports one worker's total time on one part of the current pause. */
    TRI_EVENT_STALL,     /* The calling mutator has been stalled since `start_ns`, because of `cause`. */
    TRI_EVENT_ATTACH,    /* The calling thread has attached as a mutator. */
    TRI_EVENT_TASK,      /* The calling worker has run a parallel task of `span` since `start_ns`. */
    TRI_EVENT_SURVEY,    /* Reports an occupancy snapshot, before and after each pause. */
    TRI_EVENT_NOTE,      /* A log message. It reaches only the listeners that set `wants_notes`. */
    TRI_EVENT_VIOLATION, /* Verification has failed. The process aborts when the listeners return. */
};

/* An event. `kind` determines which fields are set. Timestamps are on the clock of tri_now_ns. */
struct tri_event {
    enum tri_event_kind kind; /* What has happened. */
    uint64_t time_ns;         /* When it happened. */
    tri_gc_id gc;             /* The collection or cycle that it belongs to. */

    /* For BEGIN and END. */
    enum tri_span span;             /* The kind of interval. */
    const struct tri_phase *phase;  /* Null for a safepoint. */
    const struct tri_phase *parent; /* The pause that contains this step or nested pause, or null. */
    const char *cause;              /* The cause of a collection, the name of a safepoint, or null. */
    uint64_t start_ns;              /* When the span began. */
    uint64_t stopped_ns;            /* For a safepoint, when the last thread stopped. */
    int last_thread;                /* The tri_thread_id of that thread, or 0 if there was no wait. */
    uint64_t nested_ns;             /* At the END of a pause, the time spent in nested pauses. */
    uint64_t predicted_ns;          /* At the END of a pause, the duration predicted for it, or 0. */
    struct tri_usage before;        /* For a pause, the heap's occupancy when it began. */
    struct tri_usage after;         /* At the END of a pause, the heap's occupancy. */

    /* For WORKER, which also sets `phase` and `parent`. TASK sets `worker` too. */
    unsigned worker;  /* The worker's index. */
    uint64_t busy_ns; /* The worker's total time on `phase`. */

    const struct tri_survey *survey; /* For SURVEY. It is valid only during the callback. */

    /* For NOTE and VIOLATION. */
    enum tri_log_level level; /* The severity. */
    const char *tags;         /* Comma-separated log tags, such as "gc,heap". */
    const char *text;         /* The message. */
};

/* A subscription to a heap's events. The callback runs for one event at a time, on the thread that caused the
 * event and often inside a pause. It must return quickly and must not call into the heap. */
struct tri_listener {
    void (*hear)(void *context, const struct tri_event *event); /* The event callback. */

    void *context;             /* The callback's first argument. */
    bool wants_notes;          /* Enables NOTE events. They are formatted only if a listener sets this. */
    bool wants_details;        /* Enables TASK and SURVEY events, which are likewise produced on demand. */
    struct tri_listener *next; /* Private to the heap. */
};

TRI_END_DECLS

#endif
