#include "platform/pages.h"

#include "util/saved_errno.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

size_t tri_get_page_bytes(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

size_t tri_get_data_limit_bytes(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur : SIZE_MAX;
}

/* Linux charges the whole of a private writable mapping to RLIMIT_DATA, touched or not, unless the mapping
 * has MAP_GROWSDOWN. Reservations are sparse and far larger than the memory that they use, so under a limit
 * they get that flag. The limit then applies through tri_machine, which bounds the size of a heap. */
static int get_reservation_flags(void) {
    return MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE |
           (tri_get_data_limit_bytes() == SIZE_MAX ? 0 : MAP_GROWSDOWN);
}

static size_t get_alignment_padding(const char *address, size_t alignment_bytes) {
    return -(uintptr_t)address % alignment_bytes;
}

bool tri_pages_reserve(struct tri_pages *pages, size_t size_bytes, size_t alignment_bytes,
                       const char *purpose, struct tri_error *error) {
    TRI_PRESERVE_ERRNO();
    const size_t page_bytes = tri_get_page_bytes();
    const size_t slack_bytes = tri_saturating_sub(alignment_bytes, page_bytes);
    size_bytes = tri_round_up(size_bytes, page_bytes);
    char *const mapped =
        mmap(nullptr, size_bytes + slack_bytes, PROT_READ | PROT_WRITE, get_reservation_flags(), -1, 0);
    if (mapped == MAP_FAILED)
        return tri_fail(error, TRI_BAD_INPUT, "cannot reserve %zu KiB of address space for %s: %s",
                        size_bytes / TRI_KIB, purpose, strerror(errno));
    const size_t padding_bytes = get_alignment_padding(mapped, slack_bytes + page_bytes);
    *pages = (struct tri_pages){mapped + padding_bytes, size_bytes};
    tri_pages_release((struct tri_pages){mapped, padding_bytes});
    tri_pages_release((struct tri_pages){pages->start + size_bytes, slack_bytes - padding_bytes});
    return true;
}

void tri_pages_release(struct tri_pages pages) {
    TRI_PRESERVE_ERRNO();
    if (pages.size_bytes)
        munmap(pages.start, pages.size_bytes);
}

void tri_pages_prefer_huge(struct tri_pages pages) {
    TRI_PRESERVE_ERRNO();
    madvise(pages.start, pages.size_bytes, MADV_HUGEPAGE);
}

void tri_pages_touch(struct tri_pages pages) {
    const size_t page_bytes = tri_get_page_bytes();
    for (size_t offset = 0; offset < pages.size_bytes; offset += page_bytes)
        ((volatile char *)pages.start)[offset] = 0;
}

void tri_pages_discard(struct tri_pages pages) {
    TRI_PRESERVE_ERRNO();
    const size_t page_bytes = tri_get_page_bytes();
    const size_t padding_bytes = get_alignment_padding(pages.start, page_bytes);
    if (pages.size_bytes < padding_bytes + page_bytes)
        return;
    const size_t size_bytes = tri_round_down(pages.size_bytes - padding_bytes, page_bytes);
    /* MADV_DONTNEED fails for locked pages, which must still read as zero. */
    if (madvise(pages.start + padding_bytes, size_bytes, MADV_DONTNEED) != 0)
        memset(pages.start + padding_bytes, 0, size_bytes);
}

size_t tri_pages_get_resident_bytes(struct tri_pages pages) {
    TRI_PRESERVE_ERRNO();
    const size_t page_bytes = tri_get_page_bytes();
    unsigned char residency[4096];
    size_t resident_count = 0;
    for (size_t offset = 0; offset < pages.size_bytes; offset += sizeof residency * page_bytes) {
        const size_t size_bytes = tri_min(pages.size_bytes - offset, sizeof residency * page_bytes);
        const size_t page_count = mincore(pages.start + offset, size_bytes, residency) == 0
                                      ? tri_divide_up(size_bytes, page_bytes)
                                      : 0;
        for (size_t i = 0; i < page_count; i++)
            resident_count += residency[i] & 1;
    }
    return resident_count * page_bytes;
}
