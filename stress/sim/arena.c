/* Bump allocators for the memory of one simulated run. The heap lies at the start of a reservation that
 * covers every address that a reference can encode, and the rest of that reservation is inaccessible. A
 * corrupt reference therefore faults deterministically, and cannot damage the stress tool's memory. */
#include "internal.h"

#include <string.h>
#include <sys/mman.h>

constexpr size_t HEAP_RESERVATION_BYTES = 64 * TRI_GIB;
constexpr size_t POOL_BYTES = 4 * TRI_GIB;
constexpr size_t MAX_PAGE_BYTES = 1 << 16; /* The largest base page size of any supported system. */

struct pool {
    char *start; /* Null until the first allocation. */
    size_t used_bytes;
};

static struct pool program_pool;
static struct pool scratch_pool;
static struct pool heap_pool;
static size_t heap_accessible_bytes;

static char *reserve_address_space(size_t size_bytes, int protection) {
    char *const start =
        mmap(nullptr, size_bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    TRI_CHECK(start != MAP_FAILED, "the simulator cannot reserve %zu GiB of address space",
              size_bytes / TRI_GIB);
    return start;
}

static void *allocate_from_pool(struct pool *pool, size_t size_bytes) {
    if (!pool->start)
        pool->start = reserve_address_space(POOL_BYTES, PROT_READ | PROT_WRITE);
    TRI_CHECK(size_bytes <= POOL_BYTES - pool->used_bytes,
              "an allocation of %zu bytes exceeds the limit of %zu GiB for a simulated run", size_bytes,
              POOL_BYTES / TRI_GIB);
    char *const memory = pool->start + pool->used_bytes;
    pool->used_bytes += tri_round_up(size_bytes, TRI_CACHE_LINE_BYTES);
    return memory;
}

void *arena_allocate(size_t size_bytes) {
    return allocate_from_pool(&program_pool, size_bytes);
}

void *arena_allocate_scratch(size_t size_bytes) {
    return allocate_from_pool(&scratch_pool, size_bytes);
}

void *arena_allocate_heap(size_t size_bytes) {
    if (heap_pool.used_bytes) /* Only the first heap of a run gets the guarded reservation. */
        return arena_allocate(size_bytes);
    if (!heap_pool.start)
        heap_pool.start = reserve_address_space(HEAP_RESERVATION_BYTES, PROT_NONE);
    heap_pool.used_bytes = tri_round_up(size_bytes, MAX_PAGE_BYTES);
    if (heap_pool.used_bytes != heap_accessible_bytes) {
        mprotect(heap_pool.start, heap_accessible_bytes, PROT_NONE);
        mprotect(heap_pool.start, heap_pool.used_bytes, PROT_READ | PROT_WRITE);
        heap_accessible_bytes = heap_pool.used_bytes;
    }
    return heap_pool.start;
}

static void clear_pool(struct pool *pool) {
    if (pool->used_bytes)
        memset(pool->start, 0, pool->used_bytes);
    pool->used_bytes = 0;
}

void arena_reset(void) {
    clear_pool(&program_pool);
    clear_pool(&heap_pool);
    scratch_pool.used_bytes = 0;
}
