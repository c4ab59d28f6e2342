/* `tricolor stress` needs the checked build of the whole library, so it executes tricolor-checked, which is
 * in the same directory as this program. */
#include "commands.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool execute_checked_program(const char *command, const char *const *argv, struct tri_error *error) {
    char executable_path[PATH_MAX];
    char path[PATH_MAX + 16];
    if (!find_executable_path(executable_path, error))
        return false;
    snprintf(path, sizeof path, "%s-checked", executable_path);
    size_t argument_count = 0;
    while (argv[argument_count])
        argument_count++;
    const char *arguments[argument_count + 3];
    arguments[0] = path;
    arguments[1] = command;
    memcpy(arguments + 2, argv, (argument_count + 1) * sizeof *argv);
    execv(path, (char *const *)arguments);
    return tri_fail(error, TRI_BAD_INPUT, "cannot execute %s: %s", path, strerror(errno));
}

bool command_stress(const char *const *argv, struct tri_error *error) {
    return execute_checked_program("stress", argv, error);
}

bool list_scenarios(struct tri_error *error) {
    return execute_checked_program("list", (const char *const[]){"scenarios", nullptr}, error);
}
