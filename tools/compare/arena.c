/* Each allocation is a separate malloc block, so that AddressSanitizer checks its bounds. */
#include "arena.h"

#include "util/text.h"

#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>

struct arena_block {
    struct arena_block *next;
    json_t *retained_json; /* Null, or a reference that free_arena releases. */
    max_align_t payload[];
};

void free_arena(struct arena *arena) {
    while (arena->blocks) {
        struct arena_block *const block = arena->blocks;
        arena->blocks = block->next;
        json_decref(block->retained_json);
        free(block);
    }
}

static struct arena_block *allocate_block(struct arena *arena, size_t count, size_t item_bytes) {
    size_t size;
    const bool overflows =
        ckd_mul(&size, count, item_bytes) || ckd_add(&size, size, sizeof(struct arena_block));
    struct arena_block *const block = overflows ? nullptr : calloc(1, size);
    if (!block)
        tri_exit_native_memory("a comparison");
    block->next = arena->blocks;
    arena->blocks = block;
    return block;
}

void *allocate_array(struct arena *arena, size_t count, size_t item_bytes) {
    return allocate_block(arena, count, item_bytes)->payload;
}

char *copy_bytes(struct arena *arena, const char *data, size_t size) {
    return memcpy(allocate_array(arena, size + 1, 1), data, size);
}

char *format_string(struct arena *arena, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        tri_exit_native_memory("a comparison");
    char *const copy = copy_bytes(arena, text, (size_t)length);
    free(text);
    return copy;
}

json_t *retain_json(struct arena *arena, json_t *json) {
    allocate_block(arena, 0, 0)->retained_json = json_incref(json);
    return json;
}

/* The capacity is not stored: it is `count` rounded up to a power of two. */
void *ensure_list_capacity(struct arena *arena, void *items, size_t count, size_t item_bytes) {
    if (!count)
        return allocate_array(arena, 1, item_bytes);
    const bool is_full = (count & (count - 1)) == 0;
    return is_full ? memcpy(allocate_array(arena, 2 * count, item_bytes), items, count * item_bytes) : items;
}

bool contains_string(struct string_list list, const char *text) {
    FOR_EACH_ITEM (item, list)
        if (strcmp(*item, text) == 0)
            return true;
    return false;
}

bool contains_count(struct count_list list, size_t value) {
    FOR_EACH_ITEM (item, list)
        if (*item == value)
            return true;
    return false;
}
