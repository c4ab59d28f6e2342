/* Memory for a comparison's plan, records and summary. These structures share strings and lists freely, and
 * are freed together with their arena. Every function ends the process if memory runs out. */
#ifndef TRICOLOR_COMPARE_ARENA_H
#define TRICOLOR_COMPARE_ARENA_H

#include <tricolor/base.h>

#include <jansson.h>

/* A zeroed arena is empty. */
struct arena {
    struct arena_block *blocks;
};

void free_arena(struct arena *arena);

/* Declares an arena that is freed at the end of the enclosing block. */
#define SCOPED_ARENA(name) [[gnu::cleanup(free_arena)]] struct arena name = {}

/* Returns a zeroed array. */
[[gnu::returns_nonnull]] void *allocate_array(struct arena *arena, size_t count, size_t item_bytes);

/* Returns a copy of `size` bytes, followed by a zero byte. */
[[gnu::returns_nonnull]] char *copy_bytes(struct arena *arena, const char *data, size_t size);

[[gnu::returns_nonnull]] char *format_string(struct arena *arena, const char *format, ...) TRI_PRINTF(2, 3);

/* Returns `json`, with its reference count incremented until the arena is freed. */
json_t *retain_json(struct arena *arena, json_t *json);

/* A growable array in an arena. A zeroed list is empty. Assignment shares `items`, so at most one of the
 * copies may be appended to afterwards. */
#define LIST_MEMBERS(type) \
    type *items;           \
    size_t count

struct string_list {
    LIST_MEMBERS(const char *);
};

struct count_list {
    LIST_MEMBERS(size_t);
};

/* Implements APPEND_ITEM: returns `items`, or a larger copy if it has no capacity for another item. */
[[gnu::returns_nonnull]] void *ensure_list_capacity(struct arena *arena, void *items, size_t count,
                                                    size_t item_bytes);

/* Appends a value to `list`. This invalidates pointers to the list's items. */
#define APPEND_ITEM(arena, list, ...)                                                               \
    do {                                                                                            \
        (list).items =                                                                              \
            ensure_list_capacity(arena, (list).items, (list).count, sizeof(typeof(*(list).items))); \
        (list).items[(list).count] = (__VA_ARGS__);                                                 \
        (list).count++;                                                                             \
    } while (false)

/* Declares `item` as a pointer to each item of `list` in turn. */
#define FOR_EACH_ITEM(item, list) \
    for (typeof(*(list).items) *item = (list).items; item && item < (list).items + (list).count; item++)

bool contains_string(struct string_list list, const char *text);
bool contains_count(struct count_list list, size_t value);

#endif
