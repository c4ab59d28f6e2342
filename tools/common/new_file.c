#include "new_file.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_pipe_or_device(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode));
}

FILE *open_new_file(const char *path) {
    /* By default SIGXFSZ kills the process, which would leave a partial file and no error message. */
    signal(SIGXFSZ, SIG_IGN);
    return fopen(path, is_pipe_or_device(path) ? "we" : "wxe");
}

bool close_new_file(FILE *file, const char *path) {
    int first_errno = ferror(file) ? errno : 0;
    const bool is_regular_file = !is_pipe_or_device(path);
    if (!first_errno && (fflush(file) != 0 || (is_regular_file && fsync(fileno(file)) != 0)))
        first_errno = errno;
    if (fclose(file) != 0 && !first_errno)
        first_errno = errno;
    if (first_errno && is_regular_file)
        unlink(path);
    errno = first_errno;
    return !first_errno;
}
