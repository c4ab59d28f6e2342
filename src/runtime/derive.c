/* Deriving one collector's descriptor from another's, before `main`. */
#include "util/error.h"

#include <tricolor/derive.h>

#include <stdlib.h>
#include <string.h>

struct tri_collector tri_derive(const char *name, const struct tri_collector *original) {
    TRI_CHECK(original->name, "TRI_DERIVE: %s derives from a collector that is itself derived", name);
    struct tri_collector collector = *original;
    collector.name = collector.log_name = name;
    collector.selected_by = nullptr;
    collector.default_rank = 0;
    return collector;
}

/* Returns a copy of the null-terminated `list` with `item` appended. `list` may be null. The copy is never
 * freed. */
static const void *copy_and_append(const void *const *list, const void *item) {
    size_t count = 0;
    while (list && list[count])
        count++;
    const void **const copy = calloc(count + 2, sizeof *copy);
    if (!copy)
        tri_exit_native_memory("a collector's descriptor");
    if (count)
        memcpy(copy, list, count * sizeof *copy);
    copy[count] = item;
    return copy;
}

void tri_derive_flags(struct tri_collector *collector, const struct tri_flag_table *table) {
    collector->flags = copy_and_append((const void *const *)collector->flags, table);
}

void tri_derive_counter(struct tri_collector *collector, const struct tri_counter *counter) {
    collector->counters = copy_and_append((const void *const *)collector->counters, counter);
}

size_t tri_derive_state(struct tri_collector *collector, size_t size_bytes) {
    const size_t offset_bytes = tri_round_up(collector->state_bytes, TRI_CACHE_LINE_BYTES);
    collector->state_bytes = offset_bytes + size_bytes;
    return offset_bytes;
}
