/* The memory that the runtime manages for a collector: the heap's address space, side tables and metadata.
 * The runtime frees the address space and the tables when it destroys the heap. */
#ifndef TRICOLOR_TOOLKIT_MEMORY_H
#define TRICOLOR_TOOLKIT_MEMORY_H

#include <tricolor/toolkit/layout.h>

TRI_BEGIN_DECLS

/* ---- The address space ---- */

/* From `create`, once: reserves the address space for a heap of `size_bytes`, and stores the collector's part
 * in `*words`. That part starts at a multiple of `alignment_bytes`, a power of two, above the pinned space.
 * Its words are zero, and use no memory until they are touched. */
bool tri_heap_reserve(struct tri_heap *heap, size_t size_bytes, size_t alignment_bytes,
                      struct tri_range *words, struct tri_error *error);

/* Before tri_heap_reserve: adds up to `extra_bytes` to the reservation, as far as references can address.
 * With the trait TRI_DOUBLE_ADDRESS_SPACE, tri_heap_reserve fails unless they can address twice the heap's
 * size. The collector must still limit the memory that it uses to the heap's size. */
void tri_heap_reserve_extra_address_space(struct tri_heap *heap, size_t extra_bytes);

/* After tri_heap_reserve: returns the heap's base address and type table. */
struct tri_objects tri_heap_objects(const struct tri_heap *heap);

/* After tri_heap_reserve: returns the size of the reservation. A side table covers the words below it. */
size_t tri_heap_extent_words(const struct tri_heap *heap);

/* After tri_heap_reserve: returns the range that is reserved for pinned objects. */
struct tri_range tri_heap_get_pinned_space(const struct tri_heap *heap);

/* The most memory to commit or uncommit between two polls or yields. It takes up to about a millisecond. */
#define TRI_COMMIT_STEP_WORDS ((size_t)TRI_BATCH(TRI_MIB, TRI_KIB) / TRI_WORD_BYTES)

/* Declares that the collector starts to use `words`. Under AlwaysPreTouch it touches their pages. */
void tri_heap_commit(struct tri_heap *heap, struct tri_range words);

/* Returns the memory of `words` to the operating system. */
void tri_heap_uncommit(struct tri_heap *heap, struct tri_range words);

/* Zeroes `words`, and uncommits the pages that lie entirely within them. */
void tri_heap_zero_range(struct tri_heap *heap, struct tri_range words);

/* From `create`: declares that memory which the collector allocates within `words` is already zero, so that
 * the runtime does not zero it again. */
void tri_heap_set_zeroed_range(struct tri_heap *heap, struct tri_range words);

/* ---- Tables and metadata ---- */

/* Returns zeroed, cache-aligned memory that lasts as long as the heap, or null on failure. Only the touched
 * pages of a large table become resident. */
TRI_NODISCARD void *tri_heap_allocate_table(struct tri_heap *heap, size_t size_bytes,
                                            struct tri_error *error);

/* As tri_heap_allocate_table, for a table that is indexed by heap address. It uses huge pages if the heap
 * does. */
void *tri_heap_side_table(struct tri_heap *heap, size_t size_bytes, struct tri_error *error);

/* From `create`: as tri_heap_commit, for the part of a side table that covers `words`. Each byte of `table`
 * covers `words_per_byte` heap words. */
void tri_heap_commit_table(struct tri_heap *heap, void *table, size_t words_per_byte, struct tri_range words);

/* Zeroes `size_bytes` at `table`, and uncommits the pages that lie entirely within them. */
void tri_zero_table(void *table, size_t size_bytes);

/* As realloc, in the heap's metadata arena. Any thread may call it. */
TRI_NODISCARD void *tri_resize_metadata(struct tri_heap *heap, void *memory, size_t size_bytes);

/* As free, for memory from tri_resize_metadata. Any thread may call it. */
void tri_free_metadata(struct tri_heap *heap, void *memory);

/* Registers `function` to run when the heap is destroyed, after its cycle thread has exited and before its
 * tables are freed. Cleanups run in reverse order of registration. On failure it runs `function` immediately
 * and returns false. */
TRI_NODISCARD bool tri_heap_add_cleanup(struct tri_heap *heap, void (*function)(void *context), void *context,
                                        struct tri_error *error);

/* From `create` only: registers `function` to run in the child of each fork, before `fork` returns. The
 * heap's threads were at yields or idle, and do not exist in the child, so `function` resets what they would
 * have released. If a cycle was running, `collect` later receives a request that is not explicit and has no
 * size, and must abandon that cycle. */
TRI_NODISCARD bool tri_heap_add_fork_reset(struct tri_heap *heap, void (*function)(void *context),
                                           void *context, struct tri_error *error);

TRI_END_DECLS

#endif
