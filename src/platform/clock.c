/* Clocks, and the process's resource usage. */
#include "platform/clock.h"
#include "platform/file.h"
#include "util/saved_errno.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

static uint64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * TRI_NS_PER_S + (uint64_t)time.tv_nsec;
}

uint64_t tri_now_ns(void) {
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t tri_wall_clock_ns(void) {
    return read_clock(CLOCK_REALTIME);
}

uint64_t tri_thread_cpu_ns(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static uint64_t convert_timeval_to_ns(struct timeval time) {
    return (uint64_t)time.tv_sec * TRI_NS_PER_S + (uint64_t)time.tv_usec * 1000;
}

struct tri_process_usage tri_get_process_cpu_usage(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (struct tri_process_usage){
        .user_ns = convert_timeval_to_ns(usage.ru_utime),
        .system_ns = convert_timeval_to_ns(usage.ru_stime),
    };
}

/* ru_maxrss is only the fallback, because execve preserves it: it includes the size of the parent that forked
 * this process. VmHWM covers only the current address space. */
static size_t read_peak_resident_kib(void) {
    static const char key[] = "\nVmHWM:";
    char *const status = tri_read_text_file("/proc/self/status", &(struct tri_error){});
    const char *const line = status ? strstr(status, key) : nullptr;
    const size_t peak_kib = line ? strtoul(line + strlen(key), nullptr, 10) : 0;
    free(status);
    struct rusage usage;
    return peak_kib || getrusage(RUSAGE_SELF, &usage) != 0 ? peak_kib : (size_t)usage.ru_maxrss;
}

struct tri_process_usage tri_process_usage(void) {
    TRI_PRESERVE_ERRNO();
    const size_t peak_resident_kib = read_peak_resident_kib();
    struct tri_process_usage usage = tri_get_process_cpu_usage();
    usage.peak_resident_bytes = peak_resident_kib * TRI_KIB;
    return usage;
}
