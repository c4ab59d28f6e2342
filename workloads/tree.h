/* The binary trees that `trees` allocates and that `splay` uses as payload. No function here calls tick. */
#ifndef TRICOLOR_WORKLOADS_TREE_H
#define TRICOLOR_WORKLOADS_TREE_H

#include "worker.h"

struct tree {
    tri_slot left;
    tri_slot right;
    uint32_t value;
};

#define TREE_LEFT TRI_FIELD(struct tree, left)
#define TREE_RIGHT TRI_FIELD(struct tree, right)

enum { tree_type };

static inline bool tree_define_type(struct tri_heap *heap, tri_type types[WORKLOAD_MAX_TYPES],
                                    struct tri_error *error) {
    return DEFINE_TYPE(heap, types, error, tree, TREE_LEFT, TREE_RIGHT);
}

TRI_INLINE struct tree *get_tree_payload(const struct tri_mutator *m, tri_ref node) {
    return tri_payload(m, node);
}

/* `a` and `b` have the same meaning as in NEW. */
TRI_INLINE tri_ref tree_new_leaf(struct worker *w, struct tri_mutator *m, uint32_t value, tri_ref *a,
                                 tri_ref *b) {
    const tri_ref node = NEW(w, m, tree, a, b);
    get_tree_payload(m, node)->value = value;
    return node;
}

TRI_INLINE tri_ref tree_new_parent(struct worker *w, struct tri_mutator *m, tri_ref left, tri_ref right,
                                   uint32_t value) {
    const tri_ref node = tree_new_leaf(w, m, value, &left, &right);
    tri_init(m, node, TREE_LEFT, left);
    tri_init(m, node, TREE_RIGHT, right);
    return node;
}

/* A tree of this height is allocated in one batch, by straight-line code, if the TLAB has space for all its
 * nodes. */
static constexpr int TREE_BATCH_HEIGHT = 3;

struct tree_batch {
    struct tri_batch reservation;
    tri_type type;
};

TRI_INLINE size_t tree_count_nodes(unsigned height) {
    return ((size_t)2 << height) - 1;
}

TRI_INLINE bool tree_try_batch(struct worker *w, size_t node_count, struct tree_batch *batch) {
    batch->type = w->types[tree_type];
    return tri_try_batch(w->m, node_count, sizeof(struct tree), &batch->reservation);
}

TRI_INLINE tri_ref tree_new_batch_node(struct tree_batch *batch, tri_ref left, tri_ref right,
                                       uint32_t value) {
    void *payload;
    const tri_ref object = tri_batch_new(&batch->reservation, batch->type, sizeof(struct tree), &payload);
    struct tree *const node = payload;
    node->left = tri_slot_holding(batch->reservation.m, left);
    node->right = tri_slot_holding(batch->reservation.m, right);
    node->value = value;
    return object;
}

typedef tri_ref tree_batch_build_fn(struct tree_batch *batch, uint32_t value);

TRI_INLINE tri_ref tree_build_batch_with(struct tree_batch *batch, tree_batch_build_fn *build,
                                         uint32_t value) {
    const tri_ref left = build(batch, 2 * value);
    const tri_ref right = build(batch, 2 * value + 1);
    return tree_new_batch_node(batch, left, right, value);
}

TRI_INLINE tri_ref tree_build_batch_0(struct tree_batch *batch, uint32_t value) {
    return tree_new_batch_node(batch, tri_null(), tri_null(), value);
}

TRI_INLINE tri_ref tree_build_batch_1(struct tree_batch *batch, uint32_t value) {
    return tree_build_batch_with(batch, tree_build_batch_0, value);
}

TRI_INLINE tri_ref tree_build_batch_2(struct tree_batch *batch, uint32_t value) {
    return tree_build_batch_with(batch, tree_build_batch_1, value);
}

typedef tri_ref tree_build_fn(struct worker *w, unsigned height, uint32_t value);

/* Builds a tree whose two subtrees are built by `build`. */
TRI_INLINE tri_ref tree_build_with(struct worker *w, tree_build_fn *build, unsigned height, uint32_t value) {
    struct tri_mutator *const m = w->m;
    const tri_root left = tri_push(m, build(w, height - 1, 2 * value));
    const tri_ref right = build(w, height - 1, 2 * value + 1);
    return tree_new_parent(w, m, tri_pop(m, left), right, value);
}

static inline tri_ref tree_build_bottom_up(struct worker *w, unsigned height, uint32_t value) {
    struct tree_batch batch;
    if (height == TREE_BATCH_HEIGHT && tree_try_batch(w, tree_count_nodes(TREE_BATCH_HEIGHT), &batch))
        return tree_build_batch_with(&batch, tree_build_batch_2, value);
    return height ? tree_build_with(w, tree_build_bottom_up, height, value)
                  : tree_new_leaf(w, w->m, value, nullptr, nullptr);
}

typedef uint32_t tree_sum_fn(struct tri_mutator *m, tri_ref node);

TRI_INLINE uint32_t tree_sum_with(struct tri_mutator *m, tree_sum_fn *sum, tri_ref node) {
    const uint32_t value = get_tree_payload(m, node)->value;
    const tri_ref left = tri_load(m, node, TREE_LEFT);
    if (tri_is_null(left))
        return value;
    const tri_ref right = tri_load(m, node, TREE_RIGHT);
    const uint32_t left_sum = sum(m, left);
    return value + 3 * left_sum + 5 * sum(m, right);
}

/* A call costs more than visiting a node, so each call sums four levels of the tree inline. */
static TRI_NOINLINE uint32_t tree_sum(struct tri_mutator *m, tri_ref node);

TRI_INLINE uint32_t tree_sum_1(struct tri_mutator *m, tri_ref node) {
    return tree_sum_with(m, tree_sum, node);
}

TRI_INLINE uint32_t tree_sum_2(struct tri_mutator *m, tri_ref node) {
    return tree_sum_with(m, tree_sum_1, node);
}

TRI_INLINE uint32_t tree_sum_3(struct tri_mutator *m, tri_ref node) {
    return tree_sum_with(m, tree_sum_2, node);
}

static uint32_t tree_sum(struct tri_mutator *m, tri_ref node) {
    return tree_sum_with(m, tree_sum_3, node);
}

#endif
