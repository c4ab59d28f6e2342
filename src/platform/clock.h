/* The part of tri_process_usage that is cheap enough to read in a pause. */
#ifndef TRICOLOR_PLATFORM_CLOCK_H
#define TRICOLOR_PLATFORM_CLOCK_H

#include <tricolor/platform.h>

/* Like tri_process_usage, but `peak_resident_bytes` is 0. */
struct tri_process_usage tri_get_process_cpu_usage(void);

#endif
