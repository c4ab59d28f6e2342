/* Allocation for reports. These functions never return null: on failure they exit with TRI_OUT_OF_MEMORY. No
 * partial file remains, because the page is rendered completely before its file is created. */
#ifndef TRICOLOR_REPORT_MEMORY_H
#define TRICOLOR_REPORT_MEMORY_H

#include <jansson.h>

[[noreturn]] void report_exit_out_of_memory(void);

/* Makes Jansson's allocations exit on failure too. */
void report_install_json_allocator(void);

[[nodiscard, gnu::returns_nonnull]] void *report_allocate_zeroed(size_t count, size_t item_bytes);

/* Ensures capacity for `count + 1` items. `items` is the result of the previous call, or null if `count` is
 * 0. */
[[nodiscard, gnu::returns_nonnull]] void *report_grow_array(void *items, size_t count, size_t item_bytes);

#define APPEND(items, count, ...) \
    ((items) = report_grow_array(items, count, sizeof *(items)), (items)[count] = (__VA_ARGS__), (count)++)

/* Returns the id of `key`. Ids are assigned from 0 in order of first use. `index` is an initially empty JSON
 * object. */
size_t intern_key(json_t *index, const void *key, size_t key_bytes);

#endif
