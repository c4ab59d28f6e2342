#include "memory.h"

#include <tricolor/base.h>

void report_exit_out_of_memory(void) {
    fputs("tricolor: out of memory for the report\n", stderr);
    _Exit(TRI_OUT_OF_MEMORY);
}

static void *check_allocation(void *memory) {
    if (!memory)
        report_exit_out_of_memory();
    return memory;
}

static void *allocate_or_exit(size_t bytes) {
    return check_allocation(malloc(bytes));
}

void report_install_json_allocator(void) {
    json_set_alloc_funcs(allocate_or_exit, free);
}

void *report_allocate_zeroed(size_t count, size_t item_bytes) {
    return check_allocation(calloc(tri_max(count, 1), item_bytes));
}

/* The capacity is the next power of two, so it need not be stored. */
void *report_grow_array(void *items, size_t count, size_t item_bytes) {
    return count & (count - 1) ? items
                               : check_allocation(reallocarray(items, tri_max(2 * count, 1), item_bytes));
}

size_t intern_key(json_t *index, const void *key, size_t key_bytes) {
    const json_t *const existing_id = json_object_getn(index, key, key_bytes);
    if (existing_id)
        return (size_t)json_integer_value(existing_id);
    const size_t id = json_object_size(index);
    json_object_setn_new_nocheck(index, key, key_bytes, json_integer((json_int_t)id));
    return id;
}
