/* The identity of this process, for the log's decorators and file names. */
#ifndef TRICOLOR_PLATFORM_PROCESS_H
#define TRICOLOR_PLATFORM_PROCESS_H

#include <tricolor/base.h>

int tri_get_process_id(void);

/* For the child of a fork, in which the calling thread has a new id. */
void tri_clear_cached_thread_id(void);

#endif
