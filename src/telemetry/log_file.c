/* Naming, opening and rotating log files. */
#include "telemetry/log_file.h"

#include "platform/process.h"
#include "util/text.h"

#include <tricolor/platform.h>

#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static constexpr size_t ARCHIVE_PATH_BYTES = PATH_MAX + 16;

static bool expand_pattern(const char *pattern, char path[PATH_MAX]) {
    size_t length = 0;
    while (*pattern) {
        char expansion[HOST_NAME_MAX + 1] = {*pattern};
        size_t consumed_length = 1;
        if (tri_skip_prefix(pattern, "%p")) {
            snprintf(expansion, sizeof expansion, "%d", tri_get_process_id());
            consumed_length = strlen("%p");
        } else if (tri_skip_prefix(pattern, "%t")) {
            const time_t now = (time_t)(tri_wall_clock_ns() / TRI_NS_PER_S);
            struct tm local;
            strftime(expansion, sizeof expansion, "%Y-%m-%d_%H-%M-%S", localtime_r(&now, &local));
            consumed_length = strlen("%t");
        } else if (tri_skip_prefix(pattern, "%hn")) {
            gethostname(expansion, sizeof expansion);
            consumed_length = strlen("%hn");
        }
        pattern += consumed_length;
        length += (size_t)snprintf(path + length, PATH_MAX - length, "%s", expansion);
        if (length >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return false;
        }
    }
    return true;
}

static bool create_parent_directories(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const bool exists = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
        if (!exists)
            return false;
    }
    return true;
}

static void format_archive_path(const struct tri_log_file *file, unsigned index,
                                char path[ARCHIVE_PATH_BYTES]) {
    const unsigned count = file->rotation.file_count;
    snprintf(path, ARCHIVE_PATH_BYTES, "%s.%0*u", file->path, 1 + (count > 10) + (count > 100), index);
}

/* Returns the first unused archive index, or that of the oldest archive if all are used. */
static unsigned choose_first_archive_index(const struct tri_log_file *file) {
    unsigned oldest_index = 0;
    uint64_t oldest_ns = UINT64_MAX;
    for (unsigned index = 0; index < file->rotation.file_count; index++) {
        char path[ARCHIVE_PATH_BYTES];
        format_archive_path(file, index, path);
        struct stat status;
        if (stat(path, &status) != 0)
            return index;
        const uint64_t modified_ns =
            (uint64_t)status.st_mtim.tv_sec * TRI_NS_PER_S + (uint64_t)status.st_mtim.tv_nsec;
        if (modified_ns < oldest_ns) {
            oldest_index = index;
            oldest_ns = modified_ns;
        }
    }
    return oldest_index;
}

static bool archive_current_file(struct tri_log_file *file) {
    char path[ARCHIVE_PATH_BYTES];
    format_archive_path(file, file->next_archive_index, path);
    file->next_archive_index = (file->next_archive_index + 1) % file->rotation.file_count;
    return rename(file->path, path) == 0;
}

static bool open_stream(struct tri_log_file *file, const char *mode) {
    file->size_bytes = 0;
    file->stream = fopen(file->path, mode);
    return file->stream != nullptr;
}

static bool open_first_file(struct tri_log_file *file) {
    if (!create_parent_directories(file->path))
        return false;
    file->owner_pid = tri_get_process_id();
    struct stat status;
    const bool exists = lstat(file->path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        /* A pipe, or a link such as /dev/stdout, must not be renamed. */
        file->rotation.file_count = 0;
        file->owner_pid = 0;
        return open_stream(file, "ae");
    }
    file->next_archive_index = choose_first_archive_index(file);
    if (exists && status.st_size > 0 && file->rotation.file_count > 0 && !archive_current_file(file))
        return false;
    return open_stream(file, "we");
}

bool tri_log_file_open(struct tri_log_file *file, const char *pattern, struct tri_log_rotation rotation,
                       struct tri_error *error) {
    *file = (struct tri_log_file){.pattern = pattern, .rotation = rotation};
    if (expand_pattern(pattern, file->path) && open_first_file(file))
        return true;
    return tri_fail(error, TRI_BAD_INPUT, "Cannot open the log file '%.600s': %s", pattern, strerror(errno));
}

/* A child that kept the inherited stream would mix its lines with its parent's, and rotate its parent's file.
 */
static bool reopen_in_child(struct tri_log_file *file) {
    char pattern[PATH_MAX + sizeof ".pid%p"];
    snprintf(pattern, sizeof pattern, "%s%s", file->pattern, strstr(file->pattern, "%p") ? "" : ".pid%p");
    tri_log_file_close(file);
    return expand_pattern(pattern, file->path) && open_first_file(file);
}

bool tri_log_file_write(struct tri_log_file *file, const char *text, size_t length) {
    if (file->owner_pid && file->owner_pid != tri_get_process_id() && !reopen_in_child(file))
        return false;
    if (fwrite(text, 1, length, file->stream) != length || fflush(file->stream) != 0)
        return false;
    file->size_bytes += length;
    const struct tri_log_rotation rotation = file->rotation;
    if (rotation.file_count == 0 || rotation.file_bytes == 0 || file->size_bytes < rotation.file_bytes)
        return true;
    tri_log_file_close(file);
    return (archive_current_file(file) || errno == ENOENT) && open_stream(file, "we");
}

void tri_log_file_close(struct tri_log_file *file) {
    if (file->stream)
        fclose(file->stream);
    file->stream = nullptr;
}
