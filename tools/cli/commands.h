/* The commands of `tricolor`. Each receives the null-terminated arguments that follow its name. */
#ifndef TRICOLOR_CLI_COMMANDS_H
#define TRICOLOR_CLI_COMMANDS_H

#include <tricolor/collector.h>

#include <limits.h>

typedef bool command_fn(const char *const *argv, struct tri_error *error);

command_fn command_check;
command_fn command_compare;
command_fn command_demo;
command_fn command_help;
command_fn command_list;
command_fn command_new;
command_fn command_report;
command_fn command_run;
command_fn command_scaling;
command_fn command_stress;
command_fn command_version;

/* Stores the absolute path of this program's executable in `path`. */
bool find_executable_path(char path[PATH_MAX], struct tri_error *error);

void list_contracts(void);
bool list_scenarios(struct tri_error *error);
bool collector_has_fault(const struct tri_collector *collector, const char *fault);

/* Whether `argv` consists of exactly the strings that follow it. */
#define MATCHES_ARGUMENTS(argv, ...) matches_arguments(argv, (const char *const[]){__VA_ARGS__, nullptr})
bool matches_arguments(const char *const *argv, const char *const *expected);

#endif
