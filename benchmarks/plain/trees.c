#include "tree.h"

enum { SAMPLE_HEIGHT = 10, FOREST_HEIGHT = 16, MAX_HEIGHT = 18 };

static void record_latency_at(struct worker *w, unsigned height) {
    if (height == SAMPLE_HEIGHT)
        record_latency(w);
}

static void populate_tree(struct worker *w, struct tree *node, unsigned height) {
    node->left = new_tree_node(nullptr, nullptr, 2 * node->value);
    node->right = new_tree_node(nullptr, nullptr, 2 * node->value + 1);
    if (height > 1) {
        populate_tree(w, node->left, height - 1);
        populate_tree(w, node->right, height - 1);
    }
    record_latency_at(w, height);
}

static struct tree *build_top_down(struct worker *w, unsigned height, uint32_t value) {
    struct tree *const root = new_tree_node(nullptr, nullptr, value);
    populate_tree(w, root, height);
    return root;
}

static struct tree *build_bottom_up(struct worker *w, unsigned height, uint32_t value) {
    if (height > SAMPLE_HEIGHT) {
        struct tree *const left = build_bottom_up(w, height - 1, 2 * value);
        return new_tree_node(left, build_bottom_up(w, height - 1, 2 * value + 1), value);
    }
    struct tree *const tree = build_subtree(height, value);
    record_latency_at(w, height);
    return tree;
}

static uint32_t sum_and_free(struct worker *w, struct tree *node, unsigned height) {
    if (height <= SAMPLE_HEIGHT) {
        const uint32_t sum = consume_subtree(node);
        record_latency_at(w, height);
        return sum;
    }
    uint32_t sum = node->value + 3 * sum_and_free(w, node->left, height - 1);
    sum += 5 * sum_and_free(w, node->right, height - 1);
    free_object(node, sizeof *node);
    return sum;
}

static void consume_tree(struct worker *w, struct tree *tree, unsigned height) {
    const uint32_t sum = sum_and_free(w, tree, height);
    w->hash = fold_hash(w->hash, sum);
    w->stats.ops += ((uint64_t)2 << height) - 1;
}

static void run_step(struct worker *w) {
    for (unsigned height = 6; height <= MAX_HEIGHT; height += 4)
        for (unsigned i = 1; i <= 1U << (MAX_HEIGHT - height); i++) {
            consume_tree(w, build_top_down(w, height, (uint32_t)next_random(w)), height);
            consume_tree(w, build_bottom_up(w, height, (uint32_t)next_random(w)), height);
            if (height < SAMPLE_HEIGHT && i % 8 == 0)
                record_latency(w);
        }
}

uint64_t run_trees(struct worker *w) {
    const size_t tree_count = get_thread_share(w, 32);
    const size_t word_count = get_thread_share(w, 500000);
    struct tree **const forest = new_pointers(tree_count);
    for (size_t i = 0; i < tree_count; i++)
        forest[i] = build_top_down(w, FOREST_HEIGHT, (uint32_t)next_random(w));
    uint64_t *const array = new_filled_words(word_count, next_random(w));

    for (const size_t steps = get_thread_share(w, 96); next_step(w, steps);)
        run_step(w);

    for (size_t i = 0; i < tree_count; i++)
        consume_tree(w, forest[i], FOREST_HEIGHT);
    w->hash = fold_words(w->hash, array, word_count);
    free_pointers(forest, tree_count);
    free_words(array, word_count);
    return w->hash;
}
