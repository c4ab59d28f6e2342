#include "race_detector.h"

#include "stress/source_line.h"
#include "stress/test_result.h"

#include <string.h>

struct shadow_page *shadow_buckets[SHADOW_BUCKET_COUNT];
access_record shadow_epoch;

void shadow_reset(void) {
    memset(shadow_buckets, 0, sizeof shadow_buckets);
}

struct shadow_page *shadow_find_page(uintptr_t page_index) {
    struct shadow_page **const bucket = shadow_get_bucket(page_index);
    struct shadow_page **link = bucket;
    while (*link && (*link)->index != page_index)
        link = &(*link)->next;
    struct shadow_page *const page =
        *link ? *link : memset(arena_allocate_scratch(sizeof *page), 0, sizeof *page);
    *link = page->next;
    page->index = page_index;
    page->next = *bucket;
    return *bucket = page;
}

static unsigned extract_bits(access_record access, unsigned start_bit, unsigned end_bit) {
    return (unsigned)(access >> start_bit & ((UINT64_C(1) << (end_bit - start_bit)) - 1));
}

static unsigned get_access_thread(access_record access) {
    return extract_bits(access, THREAD_SHIFT, TIME_SHIFT);
}

static TRI_NOINLINE void report_race(uintptr_t address, access_record earlier, access_record later) {
    static const char *const kind_names[] = {"an atomic read", "an atomic write", "a plain read",
                                             "a plain write"};
    struct violation violation = {.kind = "data-race", .address = address, .thread_count = 2};
    for (size_t i = 0; i < 2; i++) {
        const access_record access = i ? later : earlier;
        violation.threads[i] = (struct thread_location){
            get_access_thread(access), kind_names[extract_bits(access, KIND_SHIFT, THREAD_SHIFT)],
            (uint32_t)(access >> CODE_OFFSET_SHIFT)};
    }
    stress_fail(&violation, "no happens-before edge orders %s by %s before %s by %s",
                violation.threads[0].activity, sim_get_thread_name(get_access_thread(earlier)),
                violation.threads[1].activity, sim_get_thread_name(get_access_thread(later)));
}

void shadow_record_access(struct shadow_word *word, uintptr_t address, access_record access, uintptr_t pc) {
    const struct vector_clock *const clock = memory_current_clock;
    access |= (uint64_t)get_code_offset(pc) << CODE_OFFSET_SHIFT;

    /* The common case: the word has only reads, and the thread repeats the first of them at a later logical
     * time. */
    const access_record write_bit = (access | word->records[0] | word->records[1] | word->records[2]) &
                                    (access_record)ATOMIC_WRITE << KIND_SHIFT;
    if (!write_bit && (word->records[0] ^ access) << (64 - TIME_SHIFT) == 0) {
        word->records[0] = access;
        return;
    }
    access_record *unused = nullptr;
    access_record *weakest = word->records;
    for (access_record *record = word->records; record < word->records + RECORDS_PER_WORD; record++) {
        const access_record earlier = *record;
        if (earlier & access & BYTES_MASK) {
            const bool is_ordered = extract_bits(earlier, TIME_SHIFT, CODE_OFFSET_SHIFT) <=
                                    clock->times[get_access_thread(earlier)];
            if (TRI_UNLIKELY(!is_ordered && ((earlier | access) & KIND_MASK) == KIND_MASK))
                report_race(address, earlier, access);

            /* `access` subsumes an ordered earlier access whose bytes and kind bits are a subset of its bits.
             */
            if (is_ordered && !(earlier & ~access & (BYTES_MASK | KIND_MASK)))
                *record = 0;
        }
        if (!*record)
            unused = unused ?: record;
        else if ((earlier & KIND_MASK) < (*weakest & KIND_MASK))
            weakest = record;
    }
    if (unused || (*weakest & KIND_MASK) <= (access & KIND_MASK))
        *(unused ?: weakest) = access;
}
