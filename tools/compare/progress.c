#include "progress.h"

#include <tricolor/platform.h>

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static constexpr size_t BAR_WIDTH = 20;
static constexpr size_t SECONDS_PER_MINUTE = 60;

/* The minimum time between lines if standard error is not a terminal. */
static constexpr uint64_t LINE_INTERVAL_S = 10;

#define DISABLE_LINE_WRAP "\033[?7l"
#define ENABLE_LINE_WRAP "\033[?7h"
#define ERASE_LINE "\r\033[K"

static void print_bar(const struct progress *progress, uint64_t now_ns) {
    const size_t completed_count = progress->completed_count;
    fputc('[', stderr);
    for (size_t i = 0; i < BAR_WIDTH; i++)
        fputc(i < completed_count * BAR_WIDTH / progress->total_count ? '#' : '.', stderr);
    fprintf(stderr, "] %zu/%zu", completed_count, progress->total_count);
    if (completed_count) {
        const size_t mean_run_ns = (now_ns - progress->start_ns) / completed_count;
        const size_t remaining_s =
            tri_divide_up(mean_run_ns * (progress->total_count - completed_count), TRI_NS_PER_S);
        fprintf(stderr, ", %zu:%02zu left", remaining_s / SECONDS_PER_MINUTE,
                remaining_s % SECONDS_PER_MINUTE);
    }
    fputs("  ", stderr);
}

void show_progress(struct progress *progress, const char *format, ...) {
    const bool is_terminal = isatty(STDERR_FILENO);
    const uint64_t now_ns = tri_now_ns();
    if (!is_terminal && progress->last_shown_ns &&
        now_ns - progress->last_shown_ns < LINE_INTERVAL_S * TRI_NS_PER_S)
        return;
    progress->last_shown_ns = now_ns;
    clear_progress();

    /* ERASE_LINE would erase only the last row of a wrapped line. */
    fputs(is_terminal ? DISABLE_LINE_WRAP : "", stderr);
    if (progress->total_count)
        print_bar(progress, now_ns);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputs(is_terminal ? ENABLE_LINE_WRAP : "\n", stderr);
}

void clear_progress(void) {
    if (isatty(STDERR_FILENO))
        fputs(ERASE_LINE, stderr);
}
