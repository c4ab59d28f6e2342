/* Reads control-group limits. /proc/self/cgroup names the process's group in each hierarchy, and
 * /proc/self/mountinfo gives the mount point of a subtree of each hierarchy. The limits of all visible
 * ancestors apply too. A file that is missing, or that contains "max" or -1, sets no limit. */
#include "platform/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct mount {
    const char *subtree; /* The group that is mounted at `mount_point`. */
    const char *mount_point;
    const char *type;
    const char *options; /* Version 1 lists its controllers here. */
};

static FILE *open_in_directory(const char *directory, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", directory, name) < PATH_MAX ? fopen(path, "re") : nullptr;
}

/* Returns the integer at `field_index` in the file's first line, or 0 if it is missing or not positive. */
static size_t read_limit(const char *directory, const char *name, unsigned field_index) {
    FILE *const file = open_in_directory(directory, name);
    if (!file)
        return 0;
    char line[64];
    char *rest = fgets(line, sizeof line, file);
    fclose(file);
    long long value = 0;
    for (unsigned i = 0; rest && i <= field_index; i++)
        value = strtoll(rest, &rest, 10);
    return value > 0 ? (size_t)value : 0;
}

/* Returns version 1's effective memory limit, which includes that of ancestors outside the mount, or 0. */
static size_t read_hierarchical_limit(const char *directory) {
    static const char key[] = "hierarchical_memory_limit ";
    FILE *const file = open_in_directory(directory, "memory.stat");
    if (!file)
        return 0;
    size_t limit_bytes = 0;
    for (char line[128]; fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0)
            limit_bytes = strtoull(line + strlen(key), nullptr, 10);
    fclose(file);
    return limit_bytes;
}

static void lower_limits(struct tri_machine *limits, size_t quota_us, size_t period_us, size_t memory_bytes) {
    if (quota_us && period_us)
        limits->cpus = (unsigned)tri_min(limits->cpus, tri_divide_up(quota_us, period_us));
    if (memory_bytes)
        limits->memory_bytes = tri_min(limits->memory_bytes, memory_bytes);
}

static void read_group_limits(struct tri_machine *limits, const char *directory, bool is_version_2) {
    if (is_version_2) {
        lower_limits(limits, read_limit(directory, "cpu.max", 0), read_limit(directory, "cpu.max", 1),
                     read_limit(directory, "memory.max", 0));
    } else {
        lower_limits(limits, read_limit(directory, "cpu.cfs_quota_us", 0),
                     read_limit(directory, "cpu.cfs_period_us", 0),
                     read_limit(directory, "memory.limit_in_bytes", 0));
        lower_limits(limits, 0, 0, read_hierarchical_limit(directory));
    }
}

/* Returns whether the comma-separated `list` contains `item`. An empty list contains the empty item. */
static bool has_list_item(const char *list, const char *item) {
    for (const char *end;; list = end + 1) {
        end = strchrnul(list, ',');
        if ((size_t)(end - list) == strlen(item) && strncmp(list, item, strlen(item)) == 0)
            return true;
        if (!*end)
            return false;
    }
}

/* Decodes a path from mountinfo in place. The kernel writes a space, tab, newline or backslash as a backslash
 * and three octal digits. */
static char *unescape_path(char *path) {
    char *to = path;
    for (const char *from = path; *from; to++) {
        const bool is_escape = from[0] == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = (char)(is_escape ? (from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0') : from[0]);
        from += is_escape ? 4 : 1;
    }
    *to = '\0';
    return path;
}

/* Splits "ID PARENT DEVICE SUBTREE MOUNT_POINT FLAGS... - TYPE SOURCE OPTIONS" in place. */
static bool parse_mount(char *line, struct mount *mount) {
    char *tail = strstr(line, " - ");
    if (!tail)
        return false;
    *tail = '\0';
    tail += strlen(" - ");
    for (int i = 0; i < 3; i++)
        strsep(&line, " ");
    char *const subtree = strsep(&line, " ");
    char *const mount_point = strsep(&line, " ");
    if (!subtree || !mount_point)
        return false;
    mount->subtree = unescape_path(subtree);
    mount->mount_point = unescape_path(mount_point);
    mount->type = strsep(&tail, " ");
    strsep(&tail, " ");
    mount->options = strsep(&tail, "\n");
    return mount->options != nullptr;
}

/* Returns the path of `group` relative to `subtree`, or null if `group` is outside `subtree`. */
static const char *get_relative_path(const char *subtree, const char *group) {
    const size_t length = strcmp(subtree, "/") == 0 ? 0 : strlen(subtree);
    if (strncmp(group, subtree, length) != 0 || (group[length] != '/' && group[length] != '\0'))
        return nullptr;
    return group + length;
}

static void read_ancestor_limits(struct tri_machine *limits, const char *root, const struct mount *mount,
                                 const char *group) {
    const char *const relative_path = get_relative_path(mount->subtree, group);
    char directory[PATH_MAX];
    if (!relative_path ||
        snprintf(directory, sizeof directory, "%s%s%s/", root, mount->mount_point, relative_path) >= PATH_MAX)
        return;
    char *const mount_point_end = directory + strlen(root) + strlen(mount->mount_point);
    for (char *slash; (slash = strrchr(mount_point_end, '/'));) {
        *slash = '\0';
        read_group_limits(limits, directory, strcmp(mount->type, "cgroup2") == 0);
    }
}

/* Lines of /proc/self/cgroup are "ID:CONTROLLERS:GROUP", with no controllers for version 2. */
static void read_hierarchy_limits(struct tri_machine *limits, const char *root, const struct mount *mount,
                                  const char *controller) {
    FILE *const groups = open_in_directory(root, "proc/self/cgroup");
    if (!groups)
        return;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *const controllers = strsep(&rest, ":");
        const char *const group = strsep(&rest, "\n");
        if (group && has_list_item(controllers, controller))
            read_ancestor_limits(limits, root, mount, group);
    }
    fclose(groups);
}

struct tri_machine tri_read_cgroup_limits(const char *root) {
    struct tri_machine limits = {.cpus = UINT_MAX, .memory_bytes = SIZE_MAX};
    FILE *const mounts = open_in_directory(root, "proc/self/mountinfo");
    if (!mounts)
        return limits;
    for (char line[2 * PATH_MAX]; fgets(line, sizeof line, mounts);) {
        struct mount mount;
        if (!parse_mount(line, &mount))
            continue;
        const bool is_version_1 = strcmp(mount.type, "cgroup") == 0;
        if (strcmp(mount.type, "cgroup2") == 0)
            read_hierarchy_limits(&limits, root, &mount, "");
        else if (is_version_1 && has_list_item(mount.options, "cpu"))
            read_hierarchy_limits(&limits, root, &mount, "cpu");
        else if (is_version_1 && has_list_item(mount.options, "memory"))
            read_hierarchy_limits(&limits, root, &mount, "memory");
    }
    fclose(mounts);
    return limits;
}
