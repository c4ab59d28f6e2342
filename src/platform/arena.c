#include "platform/arena.h"

#include "util/saved_errno.h"

#include <stdlib.h>
#include <string.h>

#ifndef TRI_PLAIN_MALLOC

#include <jemalloc/jemalloc.h>
#include <pthread.h>
#include <stdio.h>

/* jemalloc returns freed pages to the system only during later activity in their arena, which a closed arena
 * does not have. So closing purges an arena that has been asked for this much. A lower threshold retains less
 * memory, and makes small heaps slower to create and destroy. */
static constexpr size_t PURGE_THRESHOLD_BYTES = 512 * TRI_KIB;

struct tri_arena {
    unsigned index;
    size_t
        requested_bytes; /* The total of all requests since the last purge, updated with relaxed atomics. */
    struct tri_arena *next_free; /* Guarded by `free_arenas_lock`. */
};

/* Creating and destroying a jemalloc arena takes longer than the rest of a small heap's setup, so closed
 * arenas are cached in `free_arenas` for later heaps. */
static pthread_mutex_t free_arenas_lock = PTHREAD_MUTEX_INITIALIZER;
static struct tri_arena *free_arenas;

void tri_arena_lock_cache(void) {
    pthread_mutex_lock(&free_arenas_lock);
}

void tri_arena_unlock_cache(void) {
    pthread_mutex_unlock(&free_arenas_lock);
}

struct tri_arena *tri_arena_open(void) {
    pthread_mutex_lock(&free_arenas_lock);
    struct tri_arena *arena = free_arenas;
    if (arena)
        free_arenas = arena->next_free;
    pthread_mutex_unlock(&free_arenas_lock);
    if (arena)
        return arena;

    arena = calloc(1, sizeof *arena);
    size_t size = sizeof arena->index;
    if (arena && mallctl("arenas.create", &arena->index, &size, nullptr, 0) == 0)
        return arena;
    free(arena);
    return nullptr;
}

static size_t read_statistic(const struct tri_arena *arena, const char *statistic) {
    char name[64];
    snprintf(name, sizeof name, "stats.arenas.%u.%s", arena->index, statistic);
    size_t value = 0;
    size_t size = sizeof value;
    mallctl(name, &value, &size, nullptr, 0);
    return value;
}

void tri_arena_close(struct tri_arena *arena) {
    if (arena->requested_bytes >= PURGE_THRESHOLD_BYTES) {
        char name[64];
        snprintf(name, sizeof name, "arena.%u.purge", arena->index);
        mallctl(name, nullptr, nullptr, nullptr, 0);
        arena->requested_bytes = 0;
    }
    pthread_mutex_lock(&free_arenas_lock);
    arena->next_free = free_arenas;
    free_arenas = arena;
    pthread_mutex_unlock(&free_arenas_lock);
}

/* The thread cache is bypassed, because it could return another arena's memory. */
static int get_allocation_flags(const struct tri_arena *arena) {
    return MALLOCX_ARENA(arena->index) | MALLOCX_TCACHE_NONE;
}

void *tri_arena_allocate(struct tri_arena *arena, size_t size_bytes) {
    TRI_PRESERVE_ERRNO();
    __atomic_fetch_add(&arena->requested_bytes, size_bytes, __ATOMIC_RELAXED);
    void *const memory =
        mallocx(size_bytes, get_allocation_flags(arena) | MALLOCX_ALIGN(TRI_CACHE_LINE_BYTES));
    return memory ? memset(memory, 0, size_bytes) : nullptr; /* MALLOCX_ZERO would make system calls. */
}

void *tri_arena_resize(struct tri_arena *arena, void *memory, size_t size_bytes) {
    TRI_PRESERVE_ERRNO();
    __atomic_fetch_add(&arena->requested_bytes, size_bytes, __ATOMIC_RELAXED);
    return memory ? rallocx(memory, size_bytes, get_allocation_flags(arena))
                  : mallocx(size_bytes, get_allocation_flags(arena));
}

void tri_arena_free(struct tri_arena *arena, void *memory) {
    TRI_PRESERVE_ERRNO();
    if (memory)
        dallocx(memory, get_allocation_flags(arena));
}

size_t tri_arena_get_used_bytes(const struct tri_arena *arena) {
    TRI_PRESERVE_ERRNO();
    uint64_t epoch = 1;
    mallctl("epoch", nullptr, nullptr, &epoch, sizeof epoch); /* Refreshes the statistics. */
    return read_statistic(arena, "small.allocated") + read_statistic(arena, "large.allocated");
}

#else /* Plain malloc, for sanitizers, which must see every allocation, and for builds without jemalloc. */

#include <malloc.h>

struct tri_arena {
    size_t used_bytes; /* A statistic, accessed with relaxed atomics. */
};

void tri_arena_lock_cache(void) {
}

void tri_arena_unlock_cache(void) {
}

struct tri_arena *tri_arena_open(void) {
    return calloc(1, sizeof(struct tri_arena));
}

void tri_arena_close(struct tri_arena *arena) {
    free(arena);
}

static void *record_allocation(struct tri_arena *arena, void *memory, size_t replaced_bytes) {
    if (memory)
        __atomic_fetch_add(&arena->used_bytes, malloc_usable_size(memory) - replaced_bytes, __ATOMIC_RELAXED);
    return memory;
}

void *tri_arena_allocate(struct tri_arena *arena, size_t size_bytes) {
    TRI_PRESERVE_ERRNO();
    void *const memory = aligned_alloc(TRI_CACHE_LINE_BYTES, tri_round_up(size_bytes, TRI_CACHE_LINE_BYTES));
    return record_allocation(arena, memory ? memset(memory, 0, size_bytes) : nullptr, 0);
}

void *tri_arena_resize(struct tri_arena *arena, void *memory, size_t size_bytes) {
    TRI_PRESERVE_ERRNO();
    const size_t replaced_bytes = malloc_usable_size(memory);
    return record_allocation(arena, realloc(memory, size_bytes), replaced_bytes);
}

void tri_arena_free(struct tri_arena *arena, void *memory) {
    TRI_PRESERVE_ERRNO();
    __atomic_fetch_sub(&arena->used_bytes, malloc_usable_size(memory), __ATOMIC_RELAXED);
    free(memory);
}

size_t tri_arena_get_used_bytes(const struct tri_arena *arena) {
    TRI_PRESERVE_ERRNO();
    return __atomic_load_n(&arena->used_bytes, __ATOMIC_RELAXED);
}

#endif
