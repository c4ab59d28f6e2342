/* The binary trees that `trees` allocates and `splay` uses as payload. Nothing here records a latency
 * sample. */
#ifndef TRICOLOR_BENCHMARKS_TREE_H
#define TRICOLOR_BENCHMARKS_TREE_H

#include "plain.h"

struct tree {
    struct tree *left;
    struct tree *right;
    uint32_t value;
};

TRI_INLINE struct tree *new_tree_node(struct tree *left, struct tree *right, uint32_t value) {
    struct tree *const node = allocate_object(sizeof *node);
    *node = (struct tree){left, right, value};
    return node;
}

static inline struct tree *build_subtree(unsigned height, uint32_t value) {
    if (!height)
        return new_tree_node(nullptr, nullptr, value);
    struct tree *const left = build_subtree(height - 1, 2 * value);
    return new_tree_node(left, build_subtree(height - 1, 2 * value + 1), value);
}

/* Returns the tree's weighted sum, and frees it in the same traversal. */
static inline uint32_t consume_subtree(struct tree *node) {
    const struct tree fields = *node;
    free_object(node, sizeof *node);
    if (!fields.left)
        return fields.value;
    const uint32_t left_sum = consume_subtree(fields.left);
    return fields.value + 3 * left_sum + 5 * consume_subtree(fields.right);
}

#endif
