/* The thread-local state with which runtime/metrics.c accounts for stalls and assists. It is not part of a
 * mutator, because a collector's allocation hooks report assists without knowing their mutator. */
#ifndef TRICOLOR_PLATFORM_THREAD_ACCOUNT_H
#define TRICOLOR_PLATFORM_THREAD_ACCOUNT_H

#include <tricolor/base.h>

struct tri_thread_account {
    uint64_t cpu_ns;          /* The last reading of tri_thread_cpu_ns. */
    uint64_t cpu_read_ns;     /* The time of that reading. */
    uint64_t batch_start_ns;  /* When the previous batch of short stalls was reported. */
    uint64_t batch_stall_ns;  /* The sum of the short stalls since then. */
    uint64_t batch_assist_ns; /* The part of `batch_stall_ns` that was assists. */
    bool is_in_collector;     /* All of the thread's CPU time currently counts as the collector's. */
};

/* Returns the calling thread's account, which is initially zero. */
struct tri_thread_account *tri_get_thread_account(void);

#endif
