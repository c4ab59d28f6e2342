/* The entry point of `tricolor`: dispatches to a command, and converts its error to a message and an exit
 * status. */
#include "commands.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct command {
    const char *name;
    command_fn *run;
} commands[] = {
    {"run", command_run},         {"demo", command_demo},         {"stress", command_stress},
    {"compare", command_compare}, {"report", command_report},     {"new", command_new},
    {"check", command_check},     {"list", command_list},         {"help", command_help},
    {"scaling", command_scaling}, {"--version", command_version},
};

bool matches_arguments(const char *const *argv, const char *const *expected) {
    for (; *argv && *expected; argv++, expected++)
        if (strcmp(*argv, *expected) != 0)
            return false;
    return !*argv && !*expected;
}

bool find_executable_path(char path[PATH_MAX], struct tri_error *error) {
    return realpath("/proc/self/exe", path) ||
           tri_fail(error, TRI_BAD_INPUT, "cannot resolve /proc/self/exe: %s", strerror(errno));
}

static bool dispatch_command(const char *const *argv, struct tri_error *error) {
    if (!*argv)
        return tri_fail(error, TRI_BAD_INPUT, "no command given; see 'tricolor help'");
    for (const char *const *argument = argv; *argument; argument++)
        if (strcmp(*argument, "--help") == 0 || strcmp(*argument, "-h") == 0)
            return command_help((const char *const[]){nullptr}, error);
    for (size_t i = 0; i < TRI_COUNT(commands); i++)
        if (strcmp(*argv, commands[i].name) == 0)
            return commands[i].run(argv + 1, error);
    return tri_fail(error, TRI_BAD_INPUT, "unknown command '%s'; see 'tricolor help'", *argv);
}

static bool flush_output(struct tri_error *error) {
    if (fflush(stdout) != 0 || ferror(stdout))
        return tri_fail(error, TRI_BAD_INPUT, "cannot write to standard output: %s", strerror(errno));
    return true;
}

int main(int, char **argv) {
    struct tri_error error;
    if (dispatch_command((const char *const *)argv + 1, &error) && flush_output(&error))
        return TRI_OK;
    fflush(stdout);
    fprintf(stderr, "tricolor: %s\n", error.message);
    return (int)error.status;
}
