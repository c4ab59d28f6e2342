/* The object structures that the `profile` workload allocates. A structure is immutable after it is built, so
 * any thread may read it, and its hash is the same at any time. */
#ifndef TRICOLOR_WORKLOADS_STRUCTURE_H
#define TRICOLOR_WORKLOADS_STRUCTURE_H

#include "compiled_profile.h"
#include "worker.h"

struct node {
    tri_slot left;
    tri_slot right;
    tri_slot data; /* A word array that brings the object to its size, like the array of a Java String. */
    uint32_t value;
};

#define LEFT TRI_FIELD(struct node, left)
#define RIGHT TRI_FIELD(struct node, right)
#define DATA TRI_FIELD(struct node, data)

enum { node_type };

TRI_INLINE struct node *get_node_payload(const struct tri_mutator *m, tri_ref node) {
    return tri_payload(m, node);
}

TRI_INLINE tri_ref new_node(struct worker *w, const struct structure_spec *spec, tri_ref left,
                            tri_ref right) {
    struct tri_mutator *const m = w->m;
    const uint64_t bits = next(w);
    const struct size_choice *size = spec->sizes;
    while ((uint32_t)bits >= size->threshold)
        size++;
    const size_t words = size->min_words + scale_to_range(bits, size->range_words);

    tri_ref node = NEW(w, m, node, &left, &right);
    tri_init(m, node, LEFT, left);
    tri_init(m, node, RIGHT, right);
    get_node_payload(m, node)->value = (uint32_t)bits;
    if (words == 0)
        return node;
    const tri_root node_root = tri_push(m, node);
    set_field(m, node_root, DATA, filled(w, words - 1, bits));
    return tri_pop(m, node_root);
}

static tri_ref new_list(struct worker *w, const struct structure_spec *spec) {
    tri_ref head = tri_null();
    for (size_t i = 0; i < spec->object_count; i++)
        head = new_node(w, spec, head, tri_null());
    return head;
}

static tri_ref new_tree(struct worker *w, const struct structure_spec *spec, size_t object_count) {
    const tri_root left = tri_push(w->m, object_count > 1 ? new_tree(w, spec, object_count / 2) : tri_null());
    const tri_ref right = object_count > 2 ? new_tree(w, spec, (object_count - 1) / 2) : tri_null();
    return new_node(w, spec, tri_pop(w->m, left), right);
}

/* Every node gets outgoing edges, so every graph contains a cycle. */
static void add_edges(struct worker *w, tri_root nodes, size_t object_count) {
    struct tri_mutator *const m = w->m;
    for (size_t i = 0; i < object_count; i++) {
        const tri_ref node = element(m, nodes, i);
        tri_store(m, node, LEFT, element(m, nodes, below(w, object_count)));
        tri_store(m, node, RIGHT, element(m, nodes, below(w, object_count)));
        tri_poll(m);
    }
}

static tri_ref new_structure(struct worker *w, const struct structure_spec *spec) {
    if (spec->shape == SHAPE_LIST)
        return new_list(w, spec);
    if (spec->shape == SHAPE_TREE)
        return new_tree(w, spec, spec->object_count);
    const tri_root nodes = tri_push(w->m, new_refs(w, spec->object_count));
    for (size_t i = 0; i < spec->object_count; i++)
        set_element(w->m, nodes, i, new_node(w, spec, tri_null(), tri_null()));
    if (spec->shape == SHAPE_GRAPH)
        add_edges(w, nodes, spec->object_count);
    return tri_pop(w->m, nodes);
}

/* Reads only the first and last words of `data`, because reading all of them would dominate the run time. */
TRI_INLINE uint64_t fold_node(struct tri_mutator *m, uint64_t hash, tri_ref node) {
    const tri_ref data = tri_load(m, node, DATA);
    const size_t length = tri_is_null(data) ? 0 : tri_length(m, data);
    uint64_t value = get_node_payload(m, node)->value;
    if (length > 0) {
        const uint64_t *const words = tri_payload(m, data);
        value += words[0] + words[length - 1];
    }
    return fold(hash, value);
}

static uint64_t fold_linked(struct tri_mutator *m, uint64_t hash, tri_ref first) {
    const tri_root cursor = tri_push(m, first);
    for (tri_ref node; !tri_is_null(node = tri_get(cursor)); tri_poll(m)) {
        hash = fold_node(m, hash, node);
        tri_set(cursor, tri_load(m, node, LEFT));
        const tri_ref right = tri_load(m, node, RIGHT);
        if (!tri_is_null(right))
            hash = fold_linked(m, hash, right);
    }
    tri_pop(m, cursor);
    return hash;
}

static uint64_t fold_indexed(struct tri_mutator *m, uint64_t hash, tri_ref array) {
    const tri_root nodes = tri_push(m, array);
    for (size_t i = 0, n = tri_length(m, array); i < n; i++, tri_poll(m)) {
        const tri_ref node = element(m, nodes, i);
        const tri_ref left = tri_load(m, node, LEFT);
        hash = fold_node(m, hash, node);
        if (!tri_is_null(left))
            hash += get_node_payload(m, left)->value - get_node_payload(m, tri_load(m, node, RIGHT))->value;
    }
    tri_pop(m, nodes);
    return hash;
}

/* This is a safepoint. */
TRI_INLINE uint64_t hash_structure(struct tri_mutator *m, tri_ref structure) {
    return tri_length(m, structure) > 0 ? fold_indexed(m, 0, structure) : fold_linked(m, 0, structure);
}

#endif
