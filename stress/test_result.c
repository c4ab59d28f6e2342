#include "test_result.h"

#include "report.h"
#include "test_context.h"
#include "trace.h"

#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <unistd.h>

/* set_failure_handler sets these variables before any other thread starts. */
static struct test_result *current_result;
static bool should_always_report;
static void (*failure_handler)(const struct test_result *result);

/* Atomic. It is never cleared, because the thread that sets it ends the process. */
static bool is_result_claimed;
static thread_local bool has_claimed_result;

/* The first thread to fail records the result, and any other thread that fails sleeps until the process ends.
 * If the first thread fails again while it writes the report, the process ends with the partial report. */
static void record_failure(enum tri_status status, const char *kind, const char *format, va_list arguments) {
    struct test_result *const result = current_result;
    if (has_claimed_result)
        failure_handler(result);
    while (__atomic_exchange_n(&is_result_claimed, true, __ATOMIC_ACQUIRE))
        pause();
    has_claimed_result = true;
    sim_suspend_instrumentation();
    snprintf(result->kind, sizeof result->kind, "%s", kind);
    vsnprintf(result->message, sizeof result->message, format, arguments);
    result->step_count = sim_get_statistics().step_count;
    result->fingerprint = sim_get_statistics().fingerprint;
    for (size_t i = 0; sim_is_running() && i < MAX_ACTORS; i++)
        result->completed_operations[i] = current_test.logs[i].operation_count;
    result->report[0] = result->graph[0] = '\0';
    result->status = status;
}

void stress_fail(const struct violation *violation, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record_failure(TRI_VIOLATION, violation->kind, format, arguments);
    va_end(arguments);
    if (should_always_report || !sim_is_running())
        write_report(current_result, violation);
    failure_handler(current_result);
    unreachable();
}

void stress_reject(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record_failure(TRI_BAD_INPUT, "", format, arguments);
    va_end(arguments);
    failure_handler(current_result);
    unreachable();
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker redirects calls of tri_fatal to __wrap_tri_fatal.
typeof(tri_fatal) __real_tri_fatal, __wrap_tri_fatal;

void __wrap_tri_fatal(const char *file, int line, const char *format, ...) {
    char message[sizeof current_result->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (current_result)
        stress_fail(&(struct violation){.kind = "assertion", .should_print_stack = true}, "%s", message);
    print_stack(stderr);
    __real_tri_fatal(file, line, "%s", message);
}
// NOLINTEND(bugprone-reserved-identifier)

static void handle_crash(int signal_number) {
    stress_fail(&(struct violation){.kind = "crash", .should_print_stack = true}, "%s",
                strsignal(signal_number));
}

static void install_crash_handlers(void) {
    /* It is large because libdw reads a line table into arrays on the stack. */
    static char signal_stack[1 << 20];
    static const int signal_numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, nullptr);
    for (size_t i = 0; i < TRI_COUNT(signal_numbers); i++)
        sigaction(signal_numbers[i],
                  &(struct sigaction){.sa_handler = handle_crash, .sa_flags = SA_ONSTACK | SA_NODEFER},
                  nullptr);
}

void set_failure_handler(struct test_result *result, enum report_policy policy,
                         void (*handler)(const struct test_result *result)) {
    current_result = result;
    should_always_report = policy == REPORT_ALWAYS;
    failure_handler = handler;
    result->status = TRI_OK;
    trace_set_enabled(should_always_report);

    /* A sanitizer's crash report is more detailed, and the parent process treats its exit status as a
     * violation. */
    if (sim_is_available())
        install_crash_handlers();
}
