/* A file is written under a hidden temporary name and then linked or renamed to its final name. Unlike
 * rename(2), link(2) fails if the final name exists, on NFS too, so the first of several writers wins. */
#include "files.h"

#include "new_file.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static constexpr size_t MAX_FILE_MIB = 64;

struct path format_path(const char *format, ...) {
    struct path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

static bool fail_with_errno(const char *operation, const char *path, struct tri_error *error) {
    return tri_fail(error, TRI_BAD_INPUT, "cannot %s %s: %s", operation, path, strerror(errno));
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool read_regular_file(const char *path, struct byte_buffer *content, struct tri_error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_with_errno("read", path, error);
    const size_t file_size = (size_t)status.st_size;
    if (!S_ISREG(status.st_mode))
        return tri_fail(error, TRI_BAD_INPUT, "cannot read %s: it is not a regular file", path);
    if (file_size > MAX_FILE_MIB * TRI_MIB)
        return tri_fail(error, TRI_BAD_INPUT, "cannot read %s: it is larger than %zu MiB", path,
                        MAX_FILE_MIB);
    FILE *const file = fopen(path, "re");
    if (!file)
        return fail_with_errno("read", path, error);
    content->data = calloc(file_size + 1, 1);
    content->size = content->data ? fread(content->data, 1, file_size, file) : 0;
    const bool succeeded = (content->data && !ferror(file)) || fail_with_errno("read", path, error);
    fclose(file);
    return succeeded;
}

const char *skip_utf8_bom(const char *text) {
    const char *const rest = tri_skip_prefix(text, "\xEF\xBB\xBF");
    return rest ? rest : text;
}

static bool create_parent_directories(const char *path, struct tri_error *error) {
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        const struct path parent = format_path("%.*s", (int)(slash - path), path);
        if (mkdir(parent.text, ACCESSPERMS) != 0 && errno != EEXIST)
            return fail_with_errno("create the directory", parent.text, error);
    }
    return true;
}

/* Returns a hidden name in the directory of `path`. The name is random because process ids are not unique
 * across the nodes that share a file system. */
static struct path make_temporary_path(const char *path) {
    uint64_t suffix = 0;
    TRI_CHECK(getrandom(&suffix, sizeof suffix, 0) == sizeof suffix, "getrandom failed: %s", strerror(errno));
    return format_path("%.*s.%016" PRIx64 ".tmp", (int)(basename(path) - path), path, suffix);
}

/* `publish` gives the temporary file its final name. It is link or rename, or null to discard the file. */
static bool write_via_temporary_file(const char *path, const char *data, size_t size,
                                     int (*publish)(const char *, const char *), struct tri_error *error) {
    const struct path temporary = make_temporary_path(path);
    FILE *const file = open_new_file(temporary.text);
    if (!file)
        return fail_with_errno("write", path, error);
    fwrite(data, 1, size, file);
    if (!close_new_file(file, temporary.text))
        return fail_with_errno("write", path, error);
    const bool succeeded = !publish || publish(temporary.text, path) == 0 || errno == EEXIST ||
                           fail_with_errno("write", path, error);
    unlink(temporary.text);
    return succeeded;
}

bool write_file_if_absent(const char *path, const char *data, size_t size, struct tri_error *error) {
    return file_exists(path) || (create_parent_directories(path, error) &&
                                 write_via_temporary_file(path, data, size, link, error));
}

bool replace_file_atomically(const char *path, const char *data, size_t size, struct tri_error *error) {
    return write_via_temporary_file(path, data, size, rename, error);
}

bool check_file_creatable(const char *path, struct tri_error *error) {
    return write_via_temporary_file(path, "\n", 1, nullptr, error);
}

bool check_directory_writable(const char *directory, struct tri_error *error) {
    const struct path prefix = format_path("%s/", directory);
    return create_parent_directories(prefix.text, error) && check_file_creatable(prefix.text, error);
}

static int is_visible_entry(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

bool list_directory(const char *directory, struct tri_strings *names, struct tri_error *error) {
    struct dirent **entries = nullptr;
    const int entry_count = scandir(directory, &entries, is_visible_entry, versionsort);
    if (entry_count < 0 && errno != ENOENT)
        return fail_with_errno("read the directory", directory, error);
    for (int i = 0; i < entry_count; i++) {
        tri_strings_add(names, "%s", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return true;
}
