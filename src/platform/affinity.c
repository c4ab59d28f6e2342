#include "platform/affinity.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static constexpr size_t KERNEL_MAX_CPUS = 8192;

struct cpu_mask {
    cpu_set_t sets[KERNEL_MAX_CPUS / CPU_SETSIZE];
};

/* The process's mask when the library was loaded. A thread that still has this mask is not pinned, so it need
 * not read the masks of the others. */
static struct cpu_mask initial_mask;

/* Has no effect if the thread has exited. */
static void add_thread_mask(struct cpu_mask *mask, pid_t thread_id) {
    struct cpu_mask thread_mask;
    if (sched_getaffinity(thread_id, sizeof thread_mask, thread_mask.sets) == 0)
        CPU_OR_S(sizeof *mask, mask->sets, mask->sets, thread_mask.sets);
}

/* Without /proc, this finds only the main thread. It uses getdents64 because opendir allocates. */
static void add_all_thread_masks(struct cpu_mask *mask) {
    add_thread_mask(mask, getpid());
    const int directory = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return;
    struct dirent64 buffer[8];
    for (ssize_t size_bytes; (size_bytes = getdents64(directory, buffer, sizeof buffer)) > 0;)
        for (ssize_t offset = 0; offset < size_bytes;) {
            const struct dirent64 *const entry = (const void *)((const char *)buffer + offset);
            if (entry->d_name[0] != '.')
                add_thread_mask(mask, (pid_t)strtol(entry->d_name, nullptr, 10));
            offset += entry->d_reclen;
        }
    close(directory);
}

/* Returns whether the calling thread's own mask is narrower than the process's. */
static bool read_process_mask(struct cpu_mask *mask) {
    struct cpu_mask own_mask;
    TRI_CHECK(sched_getaffinity(0, sizeof own_mask, own_mask.sets) == 0, "sched_getaffinity failed: %s",
              strerror(errno));
    *mask = own_mask;
    if (!CPU_EQUAL_S(sizeof own_mask, own_mask.sets, initial_mask.sets))
        add_all_thread_masks(mask);
    return !CPU_EQUAL_S(sizeof own_mask, own_mask.sets, mask->sets);
}

[[gnu::constructor]] static void record_initial_mask(void) {
    const int saved_errno = errno;
    add_all_thread_masks(&initial_mask);
    errno = saved_errno;
}

size_t tri_count_process_cpus(void) {
    struct cpu_mask mask;
    read_process_mask(&mask);
    return (size_t)CPU_COUNT_S(sizeof mask, mask.sets);
}

/* After a failure the thread keeps its inherited mask, which is only slower. */
void tri_use_process_affinity(void) {
    struct cpu_mask mask;
    if (read_process_mask(&mask))
        sched_setaffinity(0, sizeof mask, mask.sets);
}
