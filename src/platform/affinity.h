/* The CPUs on which this process may run. Linux has an affinity mask only for each thread, so the process's
 * mask is defined here as the union of its threads' masks. Pinning one thread does not narrow it. */
#ifndef TRICOLOR_PLATFORM_AFFINITY_H
#define TRICOLOR_PLATFORM_AFFINITY_H

#include <tricolor/base.h>

/* Returns the number of CPUs in the process's mask. */
size_t tri_count_process_cpus(void);

/* Gives the calling thread the process's mask, instead of the one that it inherited from its creator. */
void tri_use_process_affinity(void);

#endif
