/* Shows a comparison's progress on standard error. */
#ifndef TRICOLOR_COMPARE_PROGRESS_H
#define TRICOLOR_COMPARE_PROGRESS_H

#include <tricolor/base.h>

/* A zeroed struct shows the activity without a progress bar. */
struct progress {
    size_t completed_count;
    size_t total_count;
    uint64_t start_ns;      /* When the first of `total_count` runs started. */
    uint64_t last_shown_ns; /* 0 before the first output. */
};

/* Shows the formatted activity. On a terminal it replaces the current line; otherwise lines are rate-limited.
 */
void show_progress(struct progress *progress, const char *format, ...) TRI_PRINTF(2, 3);

/* Erases the progress line on a terminal. Call it before printing other output. */
void clear_progress(void);

#endif
