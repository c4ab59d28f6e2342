/* Native memory for one heap's metadata: a jemalloc arena, whose statistics give the metadata's footprint.
 * The functions that return a pointer return null if native memory is exhausted. */
#ifndef TRICOLOR_PLATFORM_ARENA_H
#define TRICOLOR_PLATFORM_ARENA_H

#include <tricolor/base.h>

struct tri_arena;

[[nodiscard]] struct tri_arena *tri_arena_open(void);

/* The caller must have freed every allocation of `arena`. */
void tri_arena_close(struct tri_arena *arena);

/* The memory is zeroed and aligned to a cache line. */
[[nodiscard]] void *tri_arena_allocate(struct tri_arena *arena, size_t size_bytes);

/* These behave like realloc and free. */
[[nodiscard]] void *tri_arena_resize(struct tri_arena *arena, void *memory, size_t size_bytes);
void tri_arena_free(struct tri_arena *arena, void *memory);

size_t tri_arena_get_used_bytes(const struct tri_arena *arena);

/* A fork holds the lock of the cache of closed arenas, so that the child's copy is consistent. */
void tri_arena_lock_cache(void);
void tri_arena_unlock_cache(void);

#endif
