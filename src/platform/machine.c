/* The processors and memory that this process may use. */
#include "platform/affinity.h"
#include "platform/cgroup.h"
#include "platform/pages.h"
#include "util/saved_errno.h"

#include <unistd.h>

/* Reading the cgroup files takes longer than creating a small heap, so `limits` is written once, under
 * `limits_once`. */
static pthread_once_t limits_once = PTHREAD_ONCE_INIT;
static struct tri_machine limits;

static void read_limits(void) {
    limits = tri_read_cgroup_limits("");
    const size_t physical_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    limits.memory_bytes = tri_min(limits.memory_bytes, physical_bytes);
}

struct tri_machine tri_machine(void) {
    TRI_PRESERVE_ERRNO();
    pthread_once(&limits_once, read_limits);
    struct tri_machine machine = limits;
    machine.cpus = (unsigned)tri_min(machine.cpus, tri_count_process_cpus());
    machine.memory_bytes = tri_min(machine.memory_bytes, tri_get_data_limit_bytes());
    return machine;
}
