#include "scratch.h"

#include <criterion/criterion.h>

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char scratch_directory[] = "/tmp/tricolor-test-XXXXXX";

void enter_scratch_directory(void) {
    cr_assert(mkdtemp(scratch_directory) && chdir(scratch_directory) == 0);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

void remove_scratch_directory(void) {
    nftw(scratch_directory, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

void write_text_file(const char *path, const char *text) {
    FILE *const file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
}

char *read_text_file(const char *path) {
    FILE *const file = fopen(path, "r");
    char *text = nullptr;
    size_t capacity = 0;
    cr_assert(file && getdelim(&text, &capacity, '\0', file) > 0, "%s is missing or empty", path);
    fclose(file);
    return text;
}

void run_shell(const char *format, ...) {
    char command[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    /* NOLINTNEXTLINE(bugprone-command-processor): the commands are the tests' own shell scripts. */
    const int status = system(command);
    cr_assert_eq(status, 0, "the command failed: %s", command);
}
