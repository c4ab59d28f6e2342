/* Tests the machine's CPU and memory limits: the affinity mask, and control groups in synthetic file
 * trees. */
#include "support/scratch.h"

#include "platform/cgroup.h"
#include "util/random.h"

#include <criterion/criterion.h>

#include <dirent.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The scratch directory serves as the root of the file system. */
static const char root[] = ".";

static void write_under_root(const char *name, const char *text) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    write_text_file(path, text);
}

static void expect_limits(unsigned cpus, size_t memory_bytes) {
    const struct tri_machine limits = tri_read_cgroup_limits(root);
    cr_expect_eq(limits.cpus, cpus, "%u processors", limits.cpus);
    cr_expect_eq(limits.memory_bytes, memory_bytes, "%zu bytes", limits.memory_bytes);
}

static void set_up_version_2_group(void) {
    write_under_root("/proc/self/mountinfo",
                     "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                     "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
    write_under_root("/proc/self/cgroup", "0::/jobs/one\n");
}

TestSuite(cgroup, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .timeout = TRI_TEST_SECONDS);

Test(cgroup, without_proc_there_is_no_limit) {
    expect_limits(UINT_MAX, SIZE_MAX);
}

Test(cgroup, max_is_no_limit) {
    set_up_version_2_group();
    write_under_root("/sys/fs/cgroup/jobs/one/cpu.max", "max 100000\n");
    write_under_root("/sys/fs/cgroup/jobs/one/memory.max", "max\n");
    expect_limits(UINT_MAX, SIZE_MAX);
}

Test(cgroup, a_fractional_cpu_quota_is_rounded_up) {
    set_up_version_2_group();
    write_under_root("/sys/fs/cgroup/jobs/one/cpu.max", "125000 50000\n");
    expect_limits(3, SIZE_MAX);
}

Test(cgroup, the_lowest_ancestor_limit_applies) {
    set_up_version_2_group();
    write_under_root("/sys/fs/cgroup/jobs/one/cpu.max", "800000 100000\n");
    write_under_root("/sys/fs/cgroup/jobs/one/memory.max", "1073741824\n");
    write_under_root("/sys/fs/cgroup/jobs/memory.max", "4294967296\n");
    write_under_root("/sys/fs/cgroup/cpu.max", "200000 100000\n");
    write_under_root("/sys/fs/cgroup/jobs/other/memory.max", "4096\n");
    write_under_root("/sys/fs/memory.max", "4096\n");
    expect_limits(2, TRI_GIB);
}

/* Each level of the hierarchy has either a random limit or "max". */
Test(cgroup, random_ancestor_limits_give_their_minimum) {
    static const char *const files[] = {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/jobs/memory.max",
                                        "/sys/fs/cgroup/jobs/one/memory.max"};
    set_up_version_2_group();
    for (uint64_t seed = 0; seed < 30; seed++) {
        struct tri_random random = {seed};
        size_t expected_bytes = SIZE_MAX;
        for (size_t i = 0; i < TRI_COUNT(files); i++) {
            const size_t limit = (size_t)tri_random_between(&random, 1, 1000) << 25;
            const bool has_limit = tri_random_one_in(&random, 2);
            char text[32];
            snprintf(text, sizeof text, "%zu\n", limit);
            write_under_root(files[i], has_limit ? text : "max\n");
            expected_bytes = has_limit ? tri_min(expected_bytes, limit) : expected_bytes;
        }
        expect_limits(UINT_MAX, expected_bytes);
    }
}

Test(cgroup, version_1_has_a_group_for_each_controller) {
    write_under_root("/proc/self/mountinfo",
                     "31 30 0:27 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
                     "32 30 0:28 / /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
                     "33 30 0:29 / /cg/memory rw - cgroup cgroup rw,memory\n"
                     "34 30 0:30 / /cg/unified rw - cgroup2 cgroup2 rw\n");
    write_under_root("/proc/self/cgroup", "4:memory:/a/b\n3:cpuset:/a\n2:cpu,cpuacct:/c\n0::/\n");
    write_under_root("/cg/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    write_under_root("/cg/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    write_under_root("/cg/cpu,cpuacct/a/cpu.cfs_quota_us", "100000\n");
    write_under_root("/cg/cpu,cpuacct/a/cpu.cfs_period_us", "100000\n");
    write_under_root("/cg/cpu,cpuacct/c/cpu.cfs_quota_us", "400000\n");
    write_under_root("/cg/cpu,cpuacct/c/cpu.cfs_period_us", "100000\n");
    write_under_root("/cg/memory/a/b/memory.limit_in_bytes", "9223372036854771712\n");
    write_under_root("/cg/memory/a/memory.limit_in_bytes", "536870912\n");
    expect_limits(4, 512 * TRI_MIB);
}

Test(cgroup, a_container_reads_only_its_mounted_subtree) {
    write_under_root("/proc/self/mountinfo",
                     "33 30 0:29 /docker/abc /cg ro - cgroup cgroup rw,memory\n"
                     "34 30 0:29 /docker/ab /neighbour ro - cgroup cgroup rw,memory\n");
    write_under_root("/proc/self/cgroup", "4:memory:/docker/abc\n");
    write_under_root("/cg/memory.limit_in_bytes", "268435456\n");
    write_under_root("/neighbour/memory.limit_in_bytes", "4096\n");
    expect_limits(UINT_MAX, 256 * TRI_MIB);
}

Test(cgroup, malformed_lines_are_skipped) {
    write_under_root("/proc/self/mountinfo", "\n1 2 - cgroup2\n - \n30 22 0:26 / /cg rw - cgroup2 none rw\n");
    write_under_root("/proc/self/cgroup", "\n0:\n0::/\n");
    write_under_root("/cg/cpu.max", "");
    write_under_root("/cg/memory.max", "1048576\n");
    expect_limits(UINT_MAX, TRI_MIB);
}

static void pin_thread(pid_t thread_id, int cpu) {
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET((size_t)cpu, &mask);
    TRI_CHECK(sched_setaffinity(thread_id, sizeof mask, &mask) == 0, "cannot pin thread %d", thread_id);
}

Test(machine, follows_the_affinity_mask_of_the_whole_process) {
    const int cpu = sched_getcpu();
    DIR *const threads = opendir("/proc/self/task");
    cr_assert_not_null(threads);
    for (const struct dirent *entry; (entry = readdir(threads));)
        if (entry->d_name[0] != '.')
            pin_thread((pid_t)strtol(entry->d_name, nullptr, 10), cpu);
    closedir(threads);
    cr_expect_eq(tri_machine().cpus, 1);
}

static void read_own_mask(void *mask) {
    sched_getaffinity(0, sizeof(cpu_set_t), mask);
}

struct pinned_view {
    unsigned cpu_count;
    cpu_set_t child_mask; /* The mask of a thread that the pinned thread starts. */
};

static void run_and_join_thread(void (*run)(void *context), void *context) {
    struct tri_thread thread;
    struct tri_error error;
    TRI_CHECK(tri_thread_start(&thread, "test", run, context, &error), "%s", error.message);
    tri_thread_join(&thread);
}

static void observe_while_pinned(void *context) {
    struct pinned_view *const view = context;
    pin_thread(0, sched_getcpu());
    view->cpu_count = tri_machine().cpus;
    run_and_join_thread(read_own_mask, &view->child_mask);
}

Test(machine, a_pinned_thread_narrows_neither_the_cpu_count_nor_new_threads) {
    cpu_set_t process_mask;
    read_own_mask(&process_mask);
    struct pinned_view view;
    run_and_join_thread(observe_while_pinned, &view);
    cr_expect_eq(view.cpu_count, tri_machine().cpus);
    cr_expect(CPU_EQUAL(&view.child_mask, &process_mask));
}

Test(machine, has_no_more_than_the_physical_memory) {
    cr_expect_gt(tri_machine().memory_bytes, TRI_MIB);
    cr_expect_leq(tri_machine().memory_bytes,
                  (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE));
}

Test(cgroup, the_version_1_limit_of_an_ancestor_outside_the_mount_applies) {
    write_under_root("/proc/self/mountinfo",
                     "31 22 0:27 /pod/app /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n");
    write_under_root("/proc/self/cgroup", "9:memory:/pod/app\n");
    write_under_root("/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    write_under_root("/sys/fs/cgroup/memory/memory.stat",
                     "cache 4096\nhierarchical_memory_limit 1073741824\nhierarchical_memsw_limit 8192\n");
    expect_limits(UINT_MAX, TRI_GIB);
}

/* systemd escapes a hyphen with a backslash, which mountinfo escapes again and /proc/self/cgroup does not. */
Test(cgroup, escapes_in_mount_paths_are_decoded) {
    write_under_root("/proc/self/mountinfo",
                     "30 22 0:26 /a\\134x2db /my\\040cgroups rw - cgroup2 cgroup2 rw\n");
    write_under_root("/proc/self/cgroup", "0::/a\\x2db/job\n");
    write_under_root("/my cgroups/job/memory.max", "1073741824\n");
    expect_limits(UINT_MAX, TRI_GIB);
}
