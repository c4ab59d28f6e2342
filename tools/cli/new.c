/* `tricolor new`: validates a collector's name, and writes the skeleton project to a directory of that name.
 */
#include "commands.h"
#include "skeleton.h"

#include "common/new_file.h"
#include "util/text.h"

#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static constexpr int MAX_NAME_LENGTH = 32;

/* Validates `name`, and converts it to a C identifier. */
static bool parse_collector_name(const char *name, char identifier[MAX_NAME_LENGTH + 1],
                                 struct tri_error *error) {
    if (!islower((unsigned char)*name) || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")] ||
        strlen(name) > MAX_NAME_LENGTH)
        return tri_fail(error, TRI_BAD_INPUT,
                        "invalid collector name '%s'; expected a lower-case letter followed by at most %d "
                        "lower-case letters, digits, '-' or '_'",
                        name, MAX_NAME_LENGTH - 1);
    snprintf(identifier, MAX_NAME_LENGTH + 1, "%s", name);
    for (char *hyphen; (hyphen = strchr(identifier, '-'));)
        *hyphen = '_';
    for (const struct tri_collector *const *each = tri_collectors; *each; each++)
        if (tri_is_same_string((*each)->name, name) || tri_is_same_string((*each)->name, identifier))
            return tri_fail(error, TRI_BAD_INPUT, "there is already a collector called '%s'", (*each)->name);
    return true;
}

/* Writes this program's directory to `escaped`, escaped for use in a quoted CMake argument. */
static bool find_program_directory(char escaped[2 * PATH_MAX], struct tri_error *error) {
    char executable_path[PATH_MAX];
    if (!find_executable_path(executable_path, error))
        return false;
    for (const char *source = dirname(executable_path); *source; *escaped++ = *source++)
        if (strchr("\\\"$", *source))
            *escaped++ = '\\';
    *escaped = '\0';
    return true;
}

static void format_file_path(char path[PATH_MAX], const char *name, const struct skeleton_file *file) {
    const char *const suffix = tri_skip_prefix(file->name, "%NAME%");
    snprintf(path, PATH_MAX, "%s/%s%s", name, suffix ? name : "", suffix ? suffix : file->name);
}

static bool write_skeleton_file(const struct skeleton_file *file, const struct skeleton_values *values,
                                struct tri_error *error) {
    char path[PATH_MAX];
    format_file_path(path, values->name, file);
    FILE *const output = open_new_file(path);
    if (output)
        expand_template(output, file->text, values);
    return (output && close_new_file(output, path)) ||
           tri_fail(error, TRI_BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
}

/* This command created the directory `name`, so none of the files in it is the user's. */
static void remove_project(const char *name) {
    char path[PATH_MAX];
    for (const struct skeleton_file *file = skeleton_files; file->name; file++) {
        format_file_path(path, name, file);
        unlink(path);
    }
    rmdir(name);
}

bool command_new(const char *const *argv, struct tri_error *error) {
    const char *const name = argv[0];
    if (!name || argv[1])
        return tri_fail(error, TRI_BAD_INPUT, "usage: tricolor new NAME");
    char identifier[MAX_NAME_LENGTH + 1];
    char program_directory[2 * PATH_MAX];
    if (!parse_collector_name(name, identifier, error) || !find_program_directory(program_directory, error))
        return false;
    if (mkdir(name, ACCESSPERMS) != 0)
        return errno == EEXIST ? tri_fail(error, TRI_BAD_INPUT,
                                          "./%s already exists; choose another name, or move it", name)
                               : tri_fail(error, TRI_BAD_INPUT, "cannot create the directory ./%s: %s", name,
                                          strerror(errno));
    const struct skeleton_values values = {name, identifier, program_directory};
    for (const struct skeleton_file *file = skeleton_files; file->name; file++)
        if (!write_skeleton_file(file, &values, error)) {
            remove_project(name);
            return false;
        }
    expand_template(
        stdout,
        "Wrote a concurrent mark-sweep collector: %NAME%/%NAME%.c, with its barrier in %NAME%/barrier.h. "
        "Next:\n"
        "\n"
        "    cd %NAME%\n"
        "    cmake -S . -B build && cmake --build build --parallel $(nproc)\n"
        "    build/tricolor check --collector %NAME%\n"
        "    build/tricolor run splay --collector %NAME%\n",
        &values);
    return true;
}
