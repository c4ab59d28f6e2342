/* The kernel's files on control groups. The parts are mountinfo, cgroup, and then the files of limits. */
#include "fuzz/fuzz.h"

#include "platform/cgroup.h"

#include <limits.h>

/* The parser rejects nothing, so an input counts as accepted if it sets a limit. */
bool fuzz_parse(char *text, size_t length, struct tri_error *error) {
    static const char *const paths[] = {
        "root/proc/self/mountinfo",     "root/proc/self/cgroup",      "root/cg/a/cpu.max",
        "root/cg/a/b/memory.max",       "root/cg/a/cpu.cfs_quota_us", "root/cg/a/cpu.cfs_period_us",
        "root/cg/memory.limit_in_bytes"};
    if (memmem(text, length, "..", 2))
        return tri_fail(error, TRI_BAD_INPUT, "a path could lead out of the work directory");
    for (size_t i = 0; i < TRI_COUNT(paths); i++) {
        const char *const part = fuzz_next_part(&text);
        fuzz_write_file(paths[i], part, part ? strlen(part) : 0);
    }
    const struct tri_machine limits = tri_read_cgroup_limits("root");
    TRI_CHECK(limits.cpus > 0 && limits.memory_bytes > 0, "a limit leaves nothing to run on");
    return limits.cpus < UINT_MAX || limits.memory_bytes < SIZE_MAX ||
           tri_fail(error, TRI_BAD_INPUT, "there is no limit");
}
