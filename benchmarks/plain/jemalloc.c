/* Configures jemalloc to use and retain huge pages, and detects leaks with its per-thread counters. */
#include "allocator.h"

const char allocator_name[] = "jemalloc";
const char *malloc_conf = "thp:always,dirty_decay_ms:-1";

static int64_t leaked_bytes; /* atomic */

static int64_t read_counter(const char *name) {
    uint64_t value;
    size_t size_bytes = sizeof value;
    TRI_CHECK(mallctl(name, &value, &size_bytes, nullptr, 0) == 0, "jemalloc has no counter '%s'", name);
    return (int64_t)value;
}

static int64_t get_thread_net_bytes(void) {
    return read_counter("thread.allocated") - read_counter("thread.deallocated");
}

void allocator_start(size_t) {
    const int64_t before_bytes = get_thread_net_bytes();
    void *const probe = check_allocation(mallocx(1, 0));
    TRI_CHECK(get_thread_net_bytes() > before_bytes, "jemalloc does not count what it allocates");
    free_object(probe, 1);
}

void allocator_enter_thread(void) {
    __atomic_fetch_sub(&leaked_bytes, get_thread_net_bytes(), __ATOMIC_RELAXED);
}

void allocator_leave_thread(void) {
    __atomic_fetch_add(&leaked_bytes, get_thread_net_bytes(), __ATOMIC_RELAXED);
}

void allocator_record_pauses(struct tri_histogram *) {
}

int64_t allocator_get_leaked_bytes(void) {
    return leaked_bytes;
}
