#include "fuzz.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* After a failure this directory remains, and contains the input. */
static char work_directory[] = "/tmp/tricolor-fuzz-XXXXXX";

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

static void remove_work_directory(void) {
    nftw(work_directory, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

/* Returns a file descriptor of the original working directory. */
static int enter_work_directory(void) {
    static int original_directory_fd = -1;
    if (original_directory_fd < 0) {
        original_directory_fd = open(".", O_PATH | O_CLOEXEC);
        TRI_CHECK(original_directory_fd >= 0 && mkdtemp(work_directory) && atexit(remove_work_directory) == 0,
                  "cannot create a temporary directory: %m");
    }
    TRI_CHECK(chdir(work_directory) == 0, "cannot enter %s: %m", work_directory);
    return original_directory_fd;
}

void fuzz_write_file(const char *path, const char *text, size_t length) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char parent[PATH_MAX];
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        mkdir(parent, ACCESSPERMS);
    }
    remove(path); /* to truncate it would make some file systems wait for the disk */
    if (!text)
        return;
    FILE *const file = fopen(path, "we");
    TRI_CHECK(file && fwrite(text, 1, length, file) == length && fclose(file) == 0, "cannot write %s: %m",
              path);
}

char *fuzz_next_part(char **rest) {
    return strsep(rest, "\f");
}

bool fuzz_check_message(const char *file, bool accepted, const struct tri_error *error) {
    TRI_CHECK(accepted || strstr(error->message, file), "an error message does not name '%s': %s", file,
              error->message);
    return accepted;
}

bool fuzz_run_input(const uint8_t *data, size_t size) {
    const int original_directory_fd = enter_work_directory();
    char *const text = calloc(size + 1, 1);
    TRI_CHECK(text, "no memory");
    memcpy(text, data, size);
    fuzz_write_file(INPUT_FILE, text, size);
    struct tri_error error = {};
    const bool accepted = fuzz_parse(text, size, &error);
    TRI_CHECK(accepted || (error.status == TRI_BAD_INPUT && *error.message),
              "%s/" INPUT_FILE " was rejected with status %d and the message '%s'", work_directory,
              error.status, error.message);
    free(text);
    TRI_CHECK(fchdir(original_directory_fd) == 0, "cannot leave %s: %m", work_directory);
    return accepted;
}
