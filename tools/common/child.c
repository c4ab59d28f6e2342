/* The child's standard output and error are in-memory files (memfd), so that it never blocks on a reader or a
 * disk while it is being timed. */
#include "child.h"

#include "util/error.h"

#include <tricolor/platform.h>

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

[[noreturn]] static void exec_program(const char *program, const char *working_directory,
                                      const char *const *arguments, unsigned timeout_s, pid_t parent_pid) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGALRM, SIG_DFL);
    alarm(timeout_s); /* A pending alarm is preserved across exec. */

    /* getppid detects a parent that died before the prctl. */
    if (getppid() == parent_pid && chdir(working_directory) == 0)
        execv(program, (char *const *)arguments);
    perror("tricolor: cannot start a run");
    _exit(TRI_BAD_INPUT);
}

static char *read_captured_output(int fd) {
    const off_t size = lseek(fd, 0, SEEK_END);
    TRI_CHECK(size >= 0, "cannot seek in a run's output: %s", strerror(errno));
    char *const text = calloc((size_t)size + 1, 1);
    if (!text)
        tri_exit_native_memory("a run's output");
    TRI_CHECK(pread(fd, text, (size_t)size, 0) >= 0, "cannot read a run's output: %s", strerror(errno));
    return text;
}

bool run_child_program(struct child_result *result, const char *program, const char *working_directory,
                       const char *const *arguments, unsigned timeout_s, struct tri_error *error) {
    const int stdout_fd = memfd_create("out", MFD_CLOEXEC);
    const int stderr_fd = memfd_create("err", MFD_CLOEXEC);
    const uint64_t start_ns = tri_now_ns();
    const pid_t parent_pid = getpid();
    signal(SIGCHLD, SIG_DFL); /* With an inherited SIG_IGN, waitpid would get no status. */
    const pid_t pid = stdout_fd < 0 || stderr_fd < 0 ? -1 : fork();
    if (pid == 0) {
        dup2(stdout_fd, STDOUT_FILENO);
        dup2(stderr_fd, STDERR_FILENO);
        exec_program(program, working_directory, arguments, timeout_s, parent_pid);
    }
    int status = 0;
    const bool has_terminated = pid > 0 && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid;
    if (has_terminated)
        *result = (struct child_result){.exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                                        .signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                                        .timed_out = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM,
                                        .elapsed_ns = tri_now_ns() - start_ns,
                                        .stdout_text = read_captured_output(stdout_fd),
                                        .stderr_text = read_captured_output(stderr_fd)};
    else
        tri_fail(error, TRI_BAD_INPUT, "cannot start a run: %s", strerror(errno));
    close(stdout_fd);
    close(stderr_fd);
    return has_terminated;
}

bool run_child_process(struct child_result *result, const char *working_directory,
                       const char *const *arguments, unsigned timeout_s, struct tri_error *error) {
    /* /proc/self/exe refers to the running executable even after a rebuild has replaced its file. */
    return run_child_program(result, "/proc/self/exe", working_directory, arguments, timeout_s, error);
}
