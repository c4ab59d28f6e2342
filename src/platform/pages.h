/* Virtual memory. */
#ifndef TRICOLOR_PLATFORM_PAGES_H
#define TRICOLOR_PLATFORM_PAGES_H

#include <tricolor/base.h>

static constexpr size_t TRI_HUGE_PAGE_BYTES = 2 * TRI_MIB;

/* A range of virtual memory. */
struct tri_pages {
    char *start;
    size_t size_bytes;
};

size_t tri_get_page_bytes(void);

/* Returns the process's RLIMIT_DATA, or SIZE_MAX if it has none. */
size_t tri_get_data_limit_bytes(void);

/* Maps zero-filled memory, whose pages become resident when they are first touched. `purpose` completes
 * "address space for ..." in the error message. */
[[nodiscard]] bool tri_pages_reserve(struct tri_pages *pages, size_t size_bytes, size_t alignment_bytes,
                                     const char *purpose, struct tri_error *error);

/* Unmaps `pages`. Does nothing if `pages.size_bytes` is 0. */
void tri_pages_release(struct tri_pages pages);

/* Requests transparent huge pages. This is only a hint, since the kernel may have them disabled. */
void tri_pages_prefer_huge(struct tri_pages pages);

/* Makes `pages` resident by writing a zero to each page, so they must not contain data yet. */
void tri_pages_touch(struct tri_pages pages);

/* Uncommits the whole pages inside `pages`, which then read as zero. */
void tri_pages_discard(struct tri_pages pages);

/* `pages.start` must be page-aligned. */
size_t tri_pages_get_resident_bytes(struct tri_pages pages);

#endif
