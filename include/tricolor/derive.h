/* Deriving a collector from another one, with a different barrier or with some hooks overridden.
 *
 *     TRI_DERIVE(eager, cms) {
 *         collector->summary = "CMS, with one cycle after another";
 *         collector->cycle_due = is_always_due;
 *     }
 *
 * This defines tri_collector_eager as a copy of tri_collector_cms, and runs the block on the copy before
 * `main`. An overriding hook can call the original hook through tri_collector_cms, which TRI_ORIGINAL(cms)
 * declares. Only that block may call the functions in this header. */
#ifndef TRICOLOR_DERIVE_H
#define TRICOLOR_DERIVE_H

#include <tricolor/collector.h>

TRI_BEGIN_DECLS

/* Declares the descriptor of the collector named `original`. */
#define TRI_ORIGINAL(original) extern const struct tri_collector tri_collector_##original

/* Defines the collector `derived` as a copy of `original`. The block that follows modifies the copy through
 * the pointer `collector`. It runs in a constructor, because C cannot statically initialize one descriptor
 * from another. */
#define TRI_DERIVE(derived, original)                                              \
    TRI_ORIGINAL(original); /* NOLINT(readability-redundant-declaration) */        \
    struct tri_collector tri_collector_##derived;                                  \
    static void tri_adjust_##derived(struct tri_collector *collector);             \
    __attribute__((constructor)) static void tri_derive_##derived(void) {          \
        tri_collector_##derived = tri_derive(#derived, &tri_collector_##original); \
        tri_adjust_##derived(&tri_collector_##derived);                            \
    }                                                                              \
    static void tri_adjust_##derived(struct tri_collector *collector)

/* Returns a copy of `original` with the given `name`. The copy is never the default collector, and HotSpot's
 * flag still selects `original`. `original` must not itself be derived. */
struct tri_collector tri_derive(const char *name, const struct tri_collector *original);

/* Appends `table` to the collector's flag tables. */
void tri_derive_flags(struct tri_collector *collector, const struct tri_flag_table *table);

/* Appends `counter` to the collector's counters. */
void tri_derive_counter(struct tri_collector *collector, const struct tri_counter *counter);

/* Adds `size_bytes` to the collector's state. Returns the byte offset of the added state from the `self`
 * pointer that the hooks receive. */
size_t tri_derive_state(struct tri_collector *collector, size_t size_bytes);

TRI_END_DECLS

#endif
