#include "output_files.h"

#include "common/files.h"
#include "stress/failure_file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static constexpr int MAX_LINK_DEPTH = 40; /* Linux has the same limit. */

static bool is_graph_file(const char *path) {
    char first_line[32] = "";
    FILE *const file = fopen(path, "re");
    const bool is_graph =
        file && fgets(first_line, sizeof first_line, file) && tri_skip_prefix(first_line, "digraph heap {");
    if (file)
        fclose(file);
    return is_graph;
}

static const struct {
    const char *option;
    const char *description;
    bool (*matches_file)(const char *path);
} output_kinds[] = {
    [OUTPUT_FAILURE] = {"--save", "a failure", is_failure_file},
    [OUTPUT_GRAPH] = {"--dot", "a graph", is_graph_file},
};

static bool fail_to_write(const char *path, int error_code, struct tri_error *error) {
    return tri_fail(error, TRI_BAD_INPUT, "cannot write %s: %s", path, strerror(error_code));
}

static bool is_same_inode(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Returns the standard stream that a link such as /dev/stderr refers to, or null. The stream may be
 * redirected to a regular file, which must not be replaced. */
static FILE *find_standard_stream(const char *path) {
    FILE *const streams[] = {stdout, stderr};
    struct stat file;
    struct stat stream;
    if (lstat(path, &file) != 0 || S_ISREG(file.st_mode) || stat(path, &file) != 0)
        return nullptr;
    for (size_t i = 0; i < TRI_COUNT(streams); i++)
        if (fstat(fileno(streams[i]), &stream) == 0 && is_same_inode(&file, &stream))
            return streams[i];
    return nullptr;
}

/* The result ends with a slash, or is empty for the working directory. */
static struct path get_directory_prefix(const char *path) {
    return format_path("%.*s", (int)(basename(path) - path), path);
}

/* Unlike realpath, this also resolves a link whose target does not exist yet. */
static struct path resolve_links(const char *path) {
    struct path resolved = format_path("%s", path);
    for (int depth = 0; depth < MAX_LINK_DEPTH; depth++) {
        struct path target = {};
        if (readlink(resolved.text, target.text, sizeof target.text - 1) < 0)
            break;
        resolved = target.text[0] == '/'
                       ? target
                       : format_path("%s%s", get_directory_prefix(resolved.text).text, target.text);
    }
    return resolved;
}

static bool stat_parent_directory(const char *path, struct stat *status) {
    return stat(format_path("%s.", get_directory_prefix(path).text).text, status) == 0;
}

static bool is_same_destination(const char *first_path, const char *second_path) {
    if (find_standard_stream(first_path))
        return tri_is_same_string(first_path, second_path);
    const struct path first = resolve_links(first_path);
    const struct path second = resolve_links(second_path);
    struct stat first_directory;
    struct stat second_directory;
    return tri_is_same_string(basename(first.text), basename(second.text)) &&
           stat_parent_directory(first.text, &first_directory) &&
           stat_parent_directory(second.text, &second_directory) &&
           is_same_inode(&first_directory, &second_directory);
}

static bool check_output_path(enum output_kind kind, const char *path, struct tri_error *error) {
    if (!*path)
        return tri_fail(error, TRI_BAD_INPUT, "%s needs a file name", output_kinds[kind].option);
    if (find_standard_stream(path))
        return true;
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT)
        return fail_to_write(path, errno, error);
    if (exists && S_ISDIR(status.st_mode))
        return fail_to_write(path, EISDIR, error);
    if (exists && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode)))
        return true;
    if (exists &&
        (!S_ISREG(status.st_mode) || (status.st_size > 0 && !output_kinds[kind].matches_file(path))))
        return tri_fail(error, TRI_BAD_INPUT,
                        "%s does not replace %s, which is not %s that 'tricolor stress' saved; remove it or "
                        "give another path",
                        output_kinds[kind].option, path, output_kinds[kind].description);
    return check_file_creatable(resolve_links(path).text, error);
}

bool check_output_paths(const char *save_path, const char *dot_path, struct tri_error *error) {
    if (save_path && dot_path && is_same_destination(save_path, dot_path))
        return tri_fail(error, TRI_BAD_INPUT, "--save and --dot name the same file, %s", dot_path);
    return (!save_path || check_output_path(OUTPUT_FAILURE, save_path, error)) &&
           (!dot_path || check_output_path(OUTPUT_GRAPH, dot_path, error));
}

/* Replaces a regular file atomically. A standard stream, a device or a pipe is written in place. */
static bool write_text(const char *path, const char *text, struct tri_error *error) {
    FILE *const stream = find_standard_stream(path);
    if (stream)
        return (fputs(text, stream) >= 0 && fflush(stream) == 0) || fail_to_write(path, errno, error);
    struct stat status;
    if (stat(path, &status) != 0 || S_ISREG(status.st_mode))
        return replace_file_atomically(resolve_links(path).text, text, strlen(text), error);
    FILE *const file = fopen(path, "we");
    const bool is_written = file && fputs(text, file) >= 0;
    return (file && fclose(file) == 0 && is_written) || fail_to_write(path, errno, error);
}

bool write_output_file(enum output_kind kind, const char *path, const char *text) {
    struct tri_error error;
    /* The path is checked again, because another file may have appeared there during the campaign. */
    const bool is_saved = text ? check_output_path(kind, path, &error) && write_text(path, text, &error)
                               : tri_fail(&error, TRI_BAD_INPUT, "cannot serialise the contents of %s", path);
    if (!is_saved)
        fprintf(stderr, "tricolor: %s\n", error.message);
    return is_saved;
}
