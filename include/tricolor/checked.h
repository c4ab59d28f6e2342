/* For a collector's author: probes that the stress tool uses. They compile to nothing unless TRI_CHECKED is
 * defined. A collector can be stress-tested without any of them, and an embedder uses none. Any thread may
 * execute a probe, and none is a safepoint. */
#ifndef TRICOLOR_CHECKED_H
#define TRICOLOR_CHECKED_H

#include <tricolor/base.h>

/* The points in a concurrent marking that TRI_MILESTONE reports. */
enum tri_milestone {
    TRI_MARKING_BEGAN, /* Under TRI_SNAPSHOT, every object that is reachable now must eventually be marked. */
    TRI_MARKING_ENDED, /* Nothing has been freed yet, and no reachable object may be white. */
};

#ifdef TRI_CHECKED

TRI_BEGIN_DECLS

struct tri_heap;

/* One use of TRI_COVER or TRI_IN_USE. */
struct tri_site {
    const char *name; /* The description, or null for TRI_IN_USE. */
    const char *file; /* The source file that contains the site. */
};

/* The functions behind the macros below. The stress tool and libtricolor-debug.a each implement them. Use the
 * macros instead, because these are not declared in other builds. */
bool tri_probe_fault(const char *name);
bool tri_probe_failpoint(void);
void tri_probe_site(const struct tri_site *site);
void tri_probe_milestone(struct tri_heap *heap, enum tri_milestone milestone);

TRI_END_DECLS

/* True if `tricolor stress --inject NAME` has enabled the deliberate bug `name`. The collector's descriptor
 * lists the name in `faults`. */
#define TRI_FAULT(name) tri_probe_fault(name)

/* True at random times. Use it where the code must handle a failed allocation or a full buffer. */
#define TRI_FAILPOINT() tri_probe_failpoint()

/* Marks a rarely executed path. The stress tool's summary reports whether `description` was reached. */
#define TRI_COVER(description)                                                                  \
    do {                                                                                        \
        static const struct tri_site site_                                                      \
            __attribute__((section("tri_sites"), used, aligned(16))) = {description, __FILE__}; \
        tri_probe_site(&site_);                                                                 \
    } while (0)

/* Marks the initialisation of a file's mechanism. If a run never initialises it, the summary omits the file's
 * TRI_COVER sites. */
#define TRI_IN_USE() TRI_COVER(NULL)

/* Makes the stress tool check the invariant of an enum tri_milestone. The world must be stopped. */
#define TRI_MILESTONE(heap, milestone) tri_probe_milestone(heap, milestone)

/* A batch size: `checked` in the checked build, so that a tiny heap still has several batches, and otherwise
 * `production`. */
#define TRI_BATCH(production, checked) (checked)

#else

#define TRI_FAULT(name) false
#define TRI_FAILPOINT() false
#define TRI_COVER(description) ((void)0)
#define TRI_IN_USE() ((void)0)
#define TRI_MILESTONE(heap, milestone) ((void)0)
#define TRI_BATCH(production, checked) (production)

#endif

#endif
