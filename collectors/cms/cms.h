/* The state of the CMS collector, and the functions that its source files share. */
#ifndef CMS_H
#define CMS_H

#include "trigger.h"

#include <tricolor/toolkit/generations.h>

/* The values of the flags. Fixed at creation. */
struct cms_options {
    unsigned initial_mark_worker_count; /* From CMSParallelInitialMarkEnabled. */
    unsigned remark_worker_count;       /* From CMSParallelRemarkEnabled. */
    bool explicit_is_concurrent;        /* ExplicitGCInvokesConcurrent. */
    enum tri_root_scope root_scope;     /* From CMSClassUnloadingEnabled. */
    bool precleans;                     /* CMSPrecleaningEnabled. */
    bool scavenges_before_remark;       /* CMSScavengeBeforeRemark. */
    uint64_t max_preclean_ns;           /* CMSMaxAbortablePrecleanTime. */
    size_t preclean_eden_words;         /* CMSScheduleRemarkEdenSizeThreshold. */
    size_t remark_eden_percent;         /* CMSScheduleRemarkEdenPenetration. */
    bool full_compacts;                 /* UseCMSCompactAtFullCollection. */
    size_t sweeps_between_compactions;  /* CMSFullGCsBeforeCompaction. */
};

/* Pauses and the cycle thread access the fields without a lock. They exclude each other, because a pause
 * starts only while the cycle thread yields or is between phases. The fields that mutators access say so. */
struct cms {
    struct tri_generations generations;
    struct tri_heap *heap;
    struct cms_options options;
    struct cms_trigger trigger;
    size_t capacity_after_collection_words; /* The capacity of old after its last collection. */
    size_t sweeps_since_compaction;         /* Consecutive full collections that did not compact. */

    struct tri_gang concurrent_gang; /* ConcGCThreads workers. */
    struct tri_marker marker;        /* Marks old during a cycle, in `generations.marks`. */

    /* The mod-union table (Printezis and Detlefs 2000): cards that were dirtied during marking and have since
     * been cleaned, by a scavenge or by precleaning, but not yet rescanned. */
    struct tri_bitmap mod_union;
    struct tri_bitmap rescan_cards; /* The cards that the current preclean round or the remark scans. */

    /* The eden occupancy at which a mutator wakes the abortable preclean, or SIZE_MAX if that is not waiting.
     * A relaxed atomic: it publishes no data. */
    size_t remark_eden_words;
    size_t marked_end; /* An upper bound on the addresses that the cycle has marked. */
    uint64_t cycle_start_ns;
    bool is_marking; /* From the initial mark to the end of the remark. Changes only in a pause; mutators read
                        it. */
    bool is_collecting; /* From the initial mark to the end of the sweep. */
};

extern const struct tri_flag_table tri_cms_flags;

/* Sets the flags whose defaults differ under CMS, and reads the flags into `options` and `trigger`. Returns
 * the configuration of the generations, without hooks. */
struct tri_generations_config tri_cms_read_flags(struct cms *cms, struct tri_settings *settings);

/* The `cycle` hook. */
void tri_cms_run_cycle(void *self);

/* The `collect_full` hook of the generations. */
bool tri_cms_collect_full(void *self, struct tri_full_options options);

#endif
