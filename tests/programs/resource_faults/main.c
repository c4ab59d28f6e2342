/* tricolor-resource-faults once|persistent OPTIONS
 *
 * Runs the embedder in a series of child processes. The first resource request fails in the first child, the
 * second request in the second child, and so on until a child makes no failing request. Prints the count of
 * each outcome, or the output of the first child that did not end cleanly. Set
 * GLIBC_TUNABLES=glibc.pthread.stack_cache_size=0, or cached thread stacks are reported as leaks. */
#include "embedder.h"
#include "injection.h"

#include <nss.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static constexpr unsigned TIMEOUT_SECONDS = 60;
static constexpr size_t OUTPUT_BYTES = 1 << 16;

/* A child's exit status. The values differ from the status with which the library ends a process. */
enum outcome { REPORTED = TRI_OUT_OF_MEMORY + 1, SURVIVED, NOT_INJECTED, UNCLEAN };

static enum outcome run_attempt(const char *options, size_t request_index, bool is_persistent) {
    const struct resource_usage before = get_resource_usage();
    enable_faults(request_index, is_persistent);
    const bool has_failed = run_embedder(options);
    const struct resource_usage after = get_resource_usage();
    TRI_CHECK(memcmp(&before, &after, sizeof after) == 0,
              "leaked: %ld blocks, %ld mapped bytes, %ld threads, %ld files",
              after.block_count - before.block_count, after.mapped_bytes - before.mapped_bytes,
              after.thread_count - before.thread_count, after.file_count - before.file_count);
    for (enum request_kind kind = 0; kind < REQUEST_KIND_COUNT; kind++)
        if (has_injected_fault(kind))
            return has_failed ? REPORTED : SURVIVED;
    return NOT_INJECTED;
}

static bool is_clean_exit(int status) {
    return WIFEXITED(status) && WEXITSTATUS(status) >= REPORTED && WEXITSTATUS(status) <= NOT_INJECTED;
}

static enum outcome run_attempt_in_child(const char *options, size_t request_index, bool is_persistent) {
    const int file = memfd_create("output", 0);
    const pid_t child = fork();
    if (child == 0) {
        dup2(file, STDOUT_FILENO);
        dup2(file, STDERR_FILENO);
        alarm(TIMEOUT_SECONDS);
        _exit((int)run_attempt(options, request_index, is_persistent));
    }
    int status = 0;
    char output[OUTPUT_BYTES] = "";
    TRI_CHECK(child > 0 && waitpid(child, &status, 0) == child &&
                  pread(file, output, sizeof output - 1, 0) >= 0,
              "cannot run a child");
    close(file);
    if (is_clean_exit(status))
        return (enum outcome)WEXITSTATUS(status);
    fprintf(stderr, "request %zu: wait status %#x\n%s", request_index, (unsigned)status, output);
    return UNCLEAN;
}

/* Triggers the C library's one-time allocations, which would otherwise be reported as leaks. */
static void initialize_libc(void) {
    setvbuf(stdout, nullptr, _IONBF, 0);
    setenv("TZ", "UTC0", true);
    tzset();
    /* Otherwise a failed lookup would load the next NSS module. */
    __nss_configure_lookup("passwd", "files");
    getpwuid(geteuid());
}

int main(int argc, char **argv) {
    TRI_CHECK(argc == 3, "usage: %s once|persistent OPTIONS", argv[0]);
    initialize_libc();
    size_t counts[UNCLEAN + 1] = {};
    for (size_t request_index = 1; !counts[NOT_INJECTED] && !counts[UNCLEAN]; request_index++)
        counts[run_attempt_in_child(argv[2], request_index, strcmp(argv[1], "persistent") == 0)]++;
    printf("{\"reported\": %zu, \"survived\": %zu}\n", counts[REPORTED], counts[SURVIVED]);
    return counts[UNCLEAN] > 0;
}
