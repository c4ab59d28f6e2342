/* Runs the `tricolor` program in a child process whose output goes to temporary files. */
#include "cli_harness.h"

#include <signal.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static constexpr int SIGNAL_STATUS_BASE = 128;
static constexpr int EXEC_FAILED_STATUS = 127;

static void read_and_close(FILE *file, char text[CLI_OUTPUT_BYTES]) {
    cr_assert_eq(fseek(file, 0, SEEK_SET), 0);
    const size_t length = fread(text, 1, CLI_OUTPUT_BYTES, file);
    cr_assert_lt(length, CLI_OUTPUT_BYTES, "the output exceeds CLI_OUTPUT_BYTES (%zu)", CLI_OUTPUT_BYTES);
    text[length] = '\0';
    fclose(file);
}

struct cli_result run_executable(const char *program, const char *format, ...) {
    struct cli_result run = {.command = "exec \"$0\" "};
    const size_t start = strlen(run.command);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(run.command + start, sizeof run.command - start, format, arguments);
    va_end(arguments);

    FILE *const out = tmpfile();
    FILE *const err = tmpfile();
    cr_assert(out && err);
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* Kills the child if the test times out. */
        dup2(fileno(out), STDOUT_FILENO);
        dup2(fileno(err), STDERR_FILENO);
        execl("/bin/sh", "sh", "-c", run.command, program, nullptr);
        _exit(EXEC_FAILED_STATUS);
    }
    int status = 0;
    cr_assert(child > 0 && waitpid(child, &status, 0) == child);
    run.status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS_BASE + WTERMSIG(status);
    read_and_close(out, run.out);
    read_and_close(err, run.err);
    return run;
}

json_t *parse_cli_json(const struct cli_result *run) {
    cr_assert_eq(run->status, TRI_OK, "%s: status %d\n%s", run->command, run->status, run->err);
    cr_assert_eq(strcspn(run->out, "\n") + 1, strlen(run->out), "expected one line of output, but got: %s",
                 run->out);
    json_error_t error;
    json_t *const json = json_loads(run->out, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &error);
    cr_assert(json_is_object(json), "%s in %s", error.text, run->out);
    return json;
}

double get_json_number(const json_t *object, const char *key) {
    const json_t *const value = json_object_get(object, key);
    cr_assert(json_is_number(value), "the JSON member '%s' is missing or not a number", key);
    return json_number_value(value);
}

const char *get_json_string(const json_t *object, const char *key) {
    const json_t *const value = json_object_get(object, key);
    cr_assert(json_is_string(value), "the JSON member '%s' is missing or not a string", key);
    return json_string_value(value);
}

void expect_substring(const char *text, const char *substring) {
    cr_expect_not_null(strstr(text, substring), "expected '%s' in:\n%s", substring, text);
}

void expect_failure(const struct cli_result *run, enum tri_status status, const char *expected_message) {
    cr_expect_eq(run->status, (int)status, "%s: status %d\n%s", run->command, run->status, run->err);
    cr_expect_str_empty(run->out, "%s: %s", run->command, run->out);
    expect_substring(run->err, expected_message);
}

const struct tri_collector *find_collector_with_traits(unsigned mask, unsigned traits) {
    const struct tri_collector *const *collector = tri_collectors;
    while (*collector && ((*collector)->traits & mask) != traits)
        collector++;
    cr_assert_not_null(*collector, "no collector has the traits %#x", traits);
    return *collector;
}
