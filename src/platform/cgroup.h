/* The limits that Linux's control groups, version 1 or 2, put on this process. */
#ifndef TRICOLOR_PLATFORM_CGROUP_H
#define TRICOLOR_PLATFORM_CGROUP_H

#include <tricolor/platform.h>

/* Returns the lowest limits among the process's groups and their ancestors. A field with no limit has the
 * maximum value of its type. `root` is prefixed to every path; it is "" except in tests. */
struct tri_machine tri_read_cgroup_limits(const char *root);

#endif
