/* Demos are small mutator programs that each show one GC behaviour. A demo allocates objects, drops them and
 * prints what it observes. It does not depend on the collector or its flags. CMake finds the files: NAME.c
 * must define demo_NAME. */
#ifndef TRICOLOR_DEMOS_DEMO_H
#define TRICOLOR_DEMOS_DEMO_H

#include <tricolor/tricolor.h>

struct demo {
    const char *name;
    const char *summary;
    /* Returns false if an allocation failed. It need not pop its roots. */
    bool (*run)(struct tri_heap *heap, struct tri_mutator *m);
};

extern const struct demo *const demos[]; /* Null-terminated. */

/* `size_bytes` includes the header, so that the log shows the same round sizes as the demo. */
static inline tri_ref new_block(struct tri_mutator *m, size_t size_bytes) {
    return tri_new_bytes(m, size_bytes - sizeof(tri_header));
}

/* A list node occupies 1 KiB, so a node count is also a size in KiB. */
#define NEXT tri_element(0)
static constexpr size_t NODES_PER_MIB = 1024;

static inline tri_ref new_node(struct tri_mutator *m) {
    return tri_new_refs(m, (TRI_KIB - sizeof(tri_header)) / sizeof(tri_slot));
}

static inline bool prepend_nodes(struct tri_mutator *m, tri_root list, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const tri_ref node = new_node(m);
        if (tri_is_null(node))
            return false;
        tri_init(m, node, NEXT, tri_get(list));
        tri_set(list, node);
    }
    return true;
}

static inline bool allocate_garbage(struct tri_mutator *m, size_t node_count) {
    for (size_t i = 0; i < node_count; i++)
        if (tri_is_null(new_node(m)))
            return false;
    return true;
}

static inline void drop_every_other_node(struct tri_mutator *m, tri_root list) {
    for (tri_ref node = tri_get(list); !tri_is_null(node); node = tri_load(m, node, NEXT)) {
        const tri_ref dropped = tri_load(m, node, NEXT);
        if (!tri_is_null(dropped))
            tri_store(m, node, NEXT, tri_load(m, dropped, NEXT));
    }
}

static inline size_t get_used_kib(struct tri_heap *heap) {
    return tri_heap_info(heap).usage.used_bytes / TRI_KIB;
}

static inline uintptr_t get_address(const struct tri_mutator *m, tri_root object) {
    return (uintptr_t)tri_payload(m, tri_get(object));
}

#endif
