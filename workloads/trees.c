/* Allocates short-lived trees beside a long-lived forest and array. Each traversal has two forms: one for a
 * whole tree, which calls tick after every subtree of TICK_HEIGHT, and one without ticks for those subtrees.
 */
#include "tree.h"

static constexpr int TICK_HEIGHT = 10;
static constexpr int FOREST_HEIGHT = 16;
static constexpr int MAX_HEIGHT = 18;

struct children {
    tri_ref left;
    tri_ref right;
};

TRI_INLINE struct children add_children(struct worker *w, struct tri_mutator *m, tri_ref node) {
    const uint32_t value = get_tree_payload(m, node)->value;
    tri_ref left = tree_new_leaf(w, m, 2 * value, &node, nullptr);
    tri_store(m, node, TREE_LEFT, left);
    const tri_ref right = tree_new_leaf(w, m, 2 * value + 1, &node, &left);
    tri_store(m, node, TREE_RIGHT, right);
    return (struct children){left, right};
}

typedef void populate_batch_fn(struct tree_batch *batch, tri_ref node, uint32_t value);

TRI_INLINE void populate_batch_with(struct tree_batch *batch, populate_batch_fn *populate_child, tri_ref node,
                                    uint32_t value) {
    const tri_ref left = tree_build_batch_0(batch, 2 * value);
    tri_store(batch->reservation.m, node, TREE_LEFT, left);
    const tri_ref right = tree_build_batch_0(batch, 2 * value + 1);
    tri_store(batch->reservation.m, node, TREE_RIGHT, right);
    if (populate_child) {
        populate_child(batch, left, 2 * value);
        populate_child(batch, right, 2 * value + 1);
    }
}

TRI_INLINE void populate_batch_1(struct tree_batch *batch, tri_ref node, uint32_t value) {
    populate_batch_with(batch, nullptr, node, value);
}

TRI_INLINE void populate_batch_2(struct tree_batch *batch, tri_ref node, uint32_t value) {
    populate_batch_with(batch, populate_batch_1, node, value);
}

static void populate_without_ticks(struct worker *w, tri_ref node, unsigned height) {
    struct tri_mutator *const m = w->m;
    struct tree_batch batch;
    if (height == TREE_BATCH_HEIGHT && tree_try_batch(w, tree_count_nodes(TREE_BATCH_HEIGHT) - 1, &batch)) {
        populate_batch_with(&batch, populate_batch_2, node, get_tree_payload(m, node)->value);
    } else if (height) {
        const struct children children = add_children(w, m, node);
        const tri_root right = tri_push(m, children.right);
        populate_without_ticks(w, children.left, height - 1);
        populate_without_ticks(w, tri_pop(m, right), height - 1);
    }
}

static void populate_tree(struct worker *w, tri_ref node, unsigned height) {
    if (height <= TICK_HEIGHT) {
        populate_without_ticks(w, node, height);
        if (height == TICK_HEIGHT)
            tick(w);
        return;
    }
    const struct children children = add_children(w, w->m, node);
    const tri_root right = tri_push(w->m, children.right);
    populate_tree(w, children.left, height - 1);
    populate_tree(w, tri_pop(w->m, right), height - 1);
}

static tri_ref build_top_down(struct worker *w, unsigned height, uint32_t value) {
    const tri_root tree = tri_push(w->m, tree_new_leaf(w, w->m, value, nullptr, nullptr));
    populate_tree(w, tri_get(tree), height);
    return tri_pop(w->m, tree);
}

static tri_ref build_bottom_up(struct worker *w, unsigned height, uint32_t value) {
    if (height > TICK_HEIGHT)
        return tree_build_with(w, build_bottom_up, height, value);
    const tri_root tree = tri_push(w->m, tree_build_bottom_up(w, height, value));
    if (height == TICK_HEIGHT)
        tick(w);
    return tri_pop(w->m, tree);
}

static uint32_t sum_tree(struct worker *w, tri_ref node, unsigned height) {
    struct tri_mutator *const m = w->m;
    if (height <= TICK_HEIGHT) {
        const uint32_t total = tree_sum(m, node);
        if (height == TICK_HEIGHT)
            tick(w);
        return total;
    }
    const uint32_t value = get_tree_payload(m, node)->value;
    const tri_root parent = tri_push(m, node);
    const uint32_t left_sum = sum_tree(w, tri_load(m, node, TREE_LEFT), height - 1);
    return value + 3 * left_sum + 5 * sum_tree(w, tri_load(m, tri_pop(m, parent), TREE_RIGHT), height - 1);
}

static void consume_tree(struct worker *w, tri_ref tree, unsigned height) {
    const uint32_t total = sum_tree(w, tree, height);
    w->hash = fold(w->hash, total);
    w->ops += tree_count_nodes(height);
}

static void run_step(struct worker *w) {
    for (unsigned height = 6; height <= MAX_HEIGHT; height += 4) {
        for (unsigned i = 1; i <= 1U << (MAX_HEIGHT - height); i++) {
            consume_tree(w, build_top_down(w, height, (uint32_t)next(w)), height);
            consume_tree(w, build_bottom_up(w, height, (uint32_t)next(w)), height);
            if (height < TICK_HEIGHT && i % 8 == 0)
                tick(w);
        }
    }
}

static uint64_t run_trees(struct worker *w) {
    struct tri_mutator *const m = w->m;
    const size_t forest_size = share(w, 32);
    const tri_root forest = tri_push(m, new_refs(w, forest_size));
    for (size_t i = 0; i < forest_size; i++)
        set_element(m, forest, i, build_top_down(w, FOREST_HEIGHT, (uint32_t)next(w)));
    const tri_root array = tri_push(m, filled(w, share(w, 500000), next(w)));

    for (const size_t steps = share(w, 96); next_step(w, steps);)
        run_step(w);

    for (size_t i = 0; i < forest_size; i++)
        consume_tree(w, element(m, forest, i), FOREST_HEIGHT);
    return fold_all(m, w->hash, tri_get(array));
}

DEFINE_WORKLOAD(trees, .summary = "short-lived trees beside a long-lived forest", .standard_heap_mib = 384,
                .define_types = tree_define_type, .run = run_trees);
