/* The native memory that a heap owns. toolkit/memory.h has the part of this that collectors use. */
#ifndef TRICOLOR_RUNTIME_MEMORY_H
#define TRICOLOR_RUNTIME_MEMORY_H

#include <tricolor/toolkit/memory.h>

/* As tri_arena_open, but it fills `error` on failure. */
[[nodiscard]] struct tri_arena *tri_heap_open_arena(struct tri_error *error);

/* Reserves zeroed pages that last as long as the heap. `purpose` appears in the error message. */
[[nodiscard]] void *tri_heap_map_pages(struct tri_heap *heap, size_t size_bytes, bool uses_huge_pages,
                                       const char *purpose, struct tri_error *error);

/* Returns the resident size of all mappings of tri_heap_map_pages, except the one for objects. */
size_t tri_count_resident_table_bytes(struct tri_heap *heap);

/* Runs the functions of tri_heap_add_cleanup, newest first, and then frees all tables and mappings. */
void tri_heap_run_cleanups(struct tri_heap *heap);

#endif
