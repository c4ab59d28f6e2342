/* The linker's --wrap option redirects the library's calls to this file. The malloc family is replaced
 * instead, so that the C library's allocations on the library's behalf fail too. */
#include "injection.h"

#include <errno.h>
#include <fcntl.h>
#include <jemalloc/jemalloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

/* Only the file descriptors below this limit are counted. */
static constexpr int DESCRIPTOR_LIMIT = 64;

/* Makes jemalloc poison freed memory, to expose a use after free on an error path. */
const char *malloc_conf = "junk:true";

static _Atomic size_t request_count, first_failing_index, last_failing_index;
static _Atomic bool has_failed[REQUEST_KIND_COUNT];
static _Atomic long block_count, mapped_bytes, thread_count;

void enable_faults(size_t request_index, bool is_persistent) {
    request_count = 0;
    first_failing_index = request_index;
    last_failing_index = is_persistent ? SIZE_MAX : request_index;
}

void disable_faults(void) {
    last_failing_index = 0;
}

bool has_injected_fault(enum request_kind kind) {
    return has_failed[kind];
}

struct resource_usage get_resource_usage(void) {
    struct resource_usage usage = {block_count, mapped_bytes, thread_count, 0};
    for (int file = 0; file < DESCRIPTOR_LIMIT; file++)
        usage.file_count += fcntl(file, F_GETFD) >= 0;
    return usage;
}

static bool should_fail(enum request_kind kind) {
    const size_t request_index = ++request_count;
    if (request_index < first_failing_index || request_index > last_failing_index)
        return false;
    has_failed[kind] = true;
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
#define WRAP(result, name, ...)        \
    result __real_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__)

WRAP(void *, mallocx, size_t size, int flags) {
    void *const memory = should_fail(REQUEST_MEMORY) ? nullptr : __real_mallocx(size, flags);
    block_count += memory != nullptr;
    return memory;
}

WRAP(void *, rallocx, void *memory, size_t size, int flags) {
    return should_fail(REQUEST_MEMORY) ? nullptr : __real_rallocx(memory, size, flags);
}

WRAP(void, dallocx, void *memory, int flags) {
    block_count--;
    __real_dallocx(memory, flags);
}

/* An arena and the block that describes it are cached for later heaps, so that block is not counted. */
WRAP(int, mallctl, const char *name, void *old, size_t *old_size, void *new, size_t new_size) {
    if (strcmp(name, "arenas.create") == 0) {
        if (should_fail(REQUEST_MEMORY))
            return EAGAIN;
        block_count--;
    }
    return __real_mallctl(name, old, old_size, new, new_size);
}

void *malloc(size_t size) {
    return __wrap_mallocx(tri_max(size, 1), 0);
}

void *calloc(size_t count, size_t size) {
    return __wrap_mallocx(tri_max(count * size, 1), MALLOCX_ZERO);
}

void *realloc(void *memory, size_t size) {
    return memory ? __wrap_rallocx(memory, tri_max(size, 1), 0) : __wrap_mallocx(tri_max(size, 1), 0);
}

void free(void *memory) {
    if (memory)
        __wrap_dallocx(memory, 0);
}

WRAP(void *, mmap, void *address, size_t size, int protection, int flags, int file, off_t offset) {
    void *const memory = should_fail(REQUEST_MAPPING)
                             ? MAP_FAILED
                             : __real_mmap(address, size, protection, flags, file, offset);
    mapped_bytes += memory == MAP_FAILED ? 0 : (long)size;
    return memory;
}

WRAP(int, munmap, void *address, size_t size) {
    mapped_bytes -= (long)size;
    return __real_munmap(address, size);
}

WRAP(int, madvise, void *address, size_t size, int advice) {
    return should_fail(REQUEST_ADVICE) ? -1 : __real_madvise(address, size, advice);
}

/* The real pthread_create also fails if its call to calloc does. */
WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *context) {
    const int error_code =
        should_fail(REQUEST_THREAD) ? EAGAIN : __real_pthread_create(thread, attributes, run, context);
    if (error_code)
        has_failed[REQUEST_THREAD] = true;
    thread_count += !error_code;
    return error_code;
}

WRAP(int, pthread_join, pthread_t thread, void **result) {
    thread_count--;
    return __real_pthread_join(thread, result);
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
