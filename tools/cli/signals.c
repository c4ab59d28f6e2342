#include "signals.h"

#include <tricolor/heap.h>

#include <signal.h>

/* The default action is restored only after the file is removed. Otherwise a second signal, delivered to
 * another thread, could terminate the process while the file exists. */
static void remove_perf_data_and_reraise(int signal_number) {
    tri_remove_perf_data();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

void remove_perf_data_on_signals(void) {
    static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ};
    for (size_t i = 0; i < TRI_COUNT(fatal_signals); i++) {
        struct sigaction current;
        if (sigaction(fatal_signals[i], nullptr, &current) == 0 && current.sa_handler == SIG_DFL)
            sigaction(fatal_signals[i], &(struct sigaction){.sa_handler = remove_perf_data_and_reraise},
                      nullptr);
    }
}
