/* Creates the fixtures of the contracts' tests. */
#include "contract.h"

static struct fixture *print_and_open_fixture(const struct candidate *candidate, size_t heap_bytes,
                                              const char *options, bool verifies_heap) {
    const char *const name = candidate->collector->name;
    if (heap_bytes)
        printf("%zu KiB%s", heap_bytes * get_heap_size_factor(name) / TRI_KIB, *options ? ", " : "");
    puts(options);
    fflush(stdout);
    return fixture_open_with(name, heap_bytes, options, candidate->options, verifies_heap);
}

struct fixture *candidate_open(const struct candidate *candidate, size_t heap_bytes, const char *options) {
    return print_and_open_fixture(candidate, heap_bytes, options, true);
}

struct fixture *candidate_open_unverified(const struct candidate *candidate, size_t heap_bytes,
                                          const char *options) {
    return print_and_open_fixture(candidate, heap_bytes, options, false);
}

struct fixture *candidate_open_next_mode(const struct candidate *candidate, struct fixture *previous,
                                         size_t heap_bytes, const char *options) {
    const bool is_concurrent = candidate->collector->traits & TRI_CONCURRENT;
    const bool uses_cycles = previous && is_concurrent && !previous->collects_concurrently;
    if (previous)
        fixture_close(previous);
    if (previous && !uses_cycles)
        return nullptr;
    char all_options[256];
    snprintf(all_options, sizeof all_options, "%s%s-XX:%cExplicitGCInvokesConcurrent", options,
             *options ? " " : "", uses_cycles ? '+' : '-');
    struct fixture *const fixture = candidate_open(candidate, heap_bytes, all_options);
    fixture->collects_concurrently = uses_cycles;
    return fixture;
}
