/* Replaces the simulator in a sanitizer build. There the sanitizer's runtime implements the instrumentation
 * hooks, so every run uses real threads. */
#include "sim/sim.h"

bool sim_is_available(void) {
    return false;
}

void sim_run(const struct sim_plan *, void (*)(void *context), void *) {
    tri_fatal(__FILE__, __LINE__, "sim_run: a sanitizer build has no simulator");
}

bool sim_is_running(void) {
    return false;
}

struct sim_statistics sim_get_statistics(void) {
    return (struct sim_statistics){};
}

void sim_begin_exploring(void) {
}

void sim_end_exploring(void) {
}

void sim_suspend_instrumentation(void) {
}

void sim_resume_instrumentation(void) {
}

void sim_wait_unordered(const void *) {
}

void sim_wake(const void *) {
}

void sim_record_progress(void) {
}

unsigned sim_get_thread(void) {
    return 0;
}

const char *sim_get_thread_name(unsigned) {
    return "a thread";
}
