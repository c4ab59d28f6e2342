/* Detects data races: two accesses to the same byte that happens-before does not order, of which at least one
 * is a write and at least one is not atomic.
 *
 * As in ThreadSanitizer (Serebryany and Iskhodzhanov 2009), a shadow word records a few earlier accesses to
 * each 8-byte word of memory. A record is dropped when a later access subsumes it. If all records are still
 * in use, the one with the lowest access_kind is evicted. Eviction can cause a missed race, but never a false
 * report. */
#ifndef STRESS_SIM_RACE_DETECTOR_H
#define STRESS_SIM_RACE_DETECTOR_H

#include "internal.h"

constexpr unsigned SHADOW_PAGE_SHIFT = 10;
constexpr size_t SHADOW_PAGE_WORDS = 1 << (SHADOW_PAGE_SHIFT - 3);
constexpr size_t SHADOW_BUCKET_COUNT = 1 << 12;
constexpr size_t RECORDS_PER_WORD = 3;

/* Bit 0 is set for a write, and bit 1 for a plain access. Two accesses conflict if together they have both
 * bits. A higher value makes a record more useful to keep. */
enum access_kind { ATOMIC_READ, ATOMIC_WRITE, PLAIN_READ, PLAIN_WRITE };

/* From the low bits up: a mask of the bytes accessed, the access_kind, the thread, the thread's logical time,
 * and the code offset. An unused record is 0. */
typedef uint64_t access_record;
constexpr unsigned KIND_SHIFT = 8;
constexpr unsigned THREAD_SHIFT = 10;
constexpr unsigned TIME_SHIFT = 14;
constexpr unsigned CODE_OFFSET_SHIFT = 38;
constexpr access_record BYTES_MASK = 0xFF;
constexpr access_record KIND_MASK = 3 << KIND_SHIFT;
static_assert(SIM_MAX_THREADS <= 1U << (TIME_SHIFT - THREAD_SHIFT));

struct shadow_word {
    access_record records[RECORDS_PER_WORD];
    struct location *locations; /* The store histories of the atomics in this word. memory.c owns them. */
};

struct shadow_page {
    uintptr_t index;          /* The address, shifted right by SHADOW_PAGE_SHIFT. */
    struct shadow_page *next; /* In the same hash bucket. */
    struct shadow_word words[SHADOW_PAGE_WORDS];
};

/* A chained hash table of pages. */
extern struct shadow_page *shadow_buckets[SHADOW_BUCKET_COUNT];

/* The thread and time fields of a record for the running thread. */
extern access_record shadow_epoch;

void shadow_reset(void);

/* Finds or creates the page, and moves it to the front of its bucket. */
struct shadow_page *shadow_find_page(uintptr_t page_index);

/* The slow path of shadow_check_access. `access` has no code offset yet. */
void shadow_record_access(struct shadow_word *word, uintptr_t address, access_record access, uintptr_t pc);

TRI_INLINE struct shadow_page **shadow_get_bucket(uintptr_t page_index) {
    return &shadow_buckets[(page_index ^ page_index >> 10) % SHADOW_BUCKET_COUNT];
}

TRI_INLINE struct shadow_word *shadow_get_word(uintptr_t address) {
    const uintptr_t page_index = address >> SHADOW_PAGE_SHIFT;
    struct shadow_page *page = *shadow_get_bucket(page_index);
    if (TRI_UNLIKELY(!page || page->index != page_index))
        page = shadow_find_page(page_index);
    return &page->words[address / 8 % SHADOW_PAGE_WORDS];
}

/* Compares all fields except the code offset. */
TRI_INLINE bool is_same_access(access_record a, access_record b) {
    return (a ^ b) << (64 - CODE_OFFSET_SHIFT) == 0;
}

/* Checks an access within one aligned word for races with earlier accesses, and records it. Nothing needs to
 * be done if the same access by the same thread at the same logical time is already recorded, because both
 * race with the same accesses. The three comparisons are added so that they compile to a single branch. */
TRI_INLINE void shadow_check_access(struct shadow_word *word, uintptr_t address, size_t size_bytes,
                                    enum access_kind kind, uintptr_t pc) {
    const access_record access =
        ((UINT64_C(1) << size_bytes) - 1) << address % 8 | (uint64_t)kind << KIND_SHIFT | shadow_epoch;
    if (is_same_access(word->records[0], access) + is_same_access(word->records[1], access) +
            is_same_access(word->records[2], access) ==
        0)
        shadow_record_access(word, address, access, pc);
}

#endif
