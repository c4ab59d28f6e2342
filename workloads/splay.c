/* A top-down splay tree (Sleator and Tarjan 1985): every operation rewrites many references between old
 * objects. */
#include "tree.h"

struct splay_node {
    tri_slot left;
    tri_slot right;
    tri_slot payload;
    uint64_t key;
};

#define LEFT TRI_FIELD(struct splay_node, left)
#define RIGHT TRI_FIELD(struct splay_node, right)
#define PAYLOAD TRI_FIELD(struct splay_node, payload)

enum { splay_node_type = tree_type + 1 };
static constexpr int PAYLOAD_HEIGHT = 4;
static constexpr int BATCH = 4;

/* The nodes that a splay operation has passed on one side of its key. The next one becomes a child of
 * `nearest`. */
struct side {
    tri_ref root;
    tri_ref nearest;
};

static bool define_types(struct tri_heap *heap, tri_type types[WORKLOAD_MAX_TYPES], struct tri_error *error) {
    return tree_define_type(heap, types, error) &&
           DEFINE_TYPE(heap, types, error, splay_node, LEFT, RIGHT, PAYLOAD);
}

static struct splay_node *get_node_payload(const struct tri_mutator *m, tri_ref node) {
    return tri_payload(m, node);
}

/* Rotates `child`, which is the `toward` child of `node`, above `node`. */
TRI_INLINE tri_ref rotate_child_up(struct tri_mutator *m, tri_ref node, tri_ref child, tri_field toward,
                                   tri_field away) {
    tri_store(m, node, toward, tri_load(m, child, away));
    tri_store(m, child, away, node);
    return child;
}

/* Moves `*node` one or two levels toward `key`, and adds the nodes that it passes to `side`. Returns false at
 * the end of the search path. */
TRI_INLINE bool descend_toward_key(struct tri_mutator *m, tri_ref *node, uint64_t key, bool leftward,
                                   struct side *side) {
    const tri_field toward = leftward ? LEFT : RIGHT;
    tri_ref child = tri_load(m, *node, toward);
    if (tri_is_null(child))
        return false;
    if (leftward ? key < get_node_payload(m, child)->key : key > get_node_payload(m, child)->key) {
        *node = rotate_child_up(m, *node, child, toward, leftward ? RIGHT : LEFT);
        child = tri_load(m, *node, toward);
        if (tri_is_null(child))
            return false;
    }
    if (tri_is_null(side->nearest))
        side->root = *node;
    else
        tri_store(m, side->nearest, toward, *node);
    side->nearest = *node;
    *node = child;
    return true;
}

/* Makes `side` the `outward` subtree of `node`. The previous subtree becomes the `inward` child of
 * side.nearest. */
TRI_INLINE void attach_side(struct tri_mutator *m, tri_ref node, struct side side, tri_field outward,
                            tri_field inward) {
    if (tri_is_null(side.nearest))
        return;
    tri_store(m, side.nearest, inward, tri_load(m, node, outward));
    tri_store(m, node, outward, side.root);
}

static tri_ref splay_tree(struct tri_mutator *m, tri_ref node, uint64_t key) {
    struct side smaller = {tri_null(), tri_null()};
    struct side larger = smaller;
    for (uint64_t node_key; (node_key = get_node_payload(m, node)->key) != key;)
        if (key < node_key ? !descend_toward_key(m, &node, key, true, &larger)
                           : !descend_toward_key(m, &node, key, false, &smaller))
            break;
    attach_side(m, node, smaller, LEFT, RIGHT);
    attach_side(m, node, larger, RIGHT, LEFT);
    return node;
}

static tri_ref new_node(struct worker *w, uint64_t key) {
    struct tri_mutator *const m = w->m;
    tri_ref payload = tree_build_bottom_up(w, PAYLOAD_HEIGHT, (uint32_t)key);
    const tri_ref node = NEW(w, m, splay_node, &payload, nullptr);
    get_node_payload(m, node)->key = key;
    tri_init(m, node, PAYLOAD, payload);
    return node;
}

static void fold_node(struct worker *w, tri_ref node) {
    w->hash =
        fold(w->hash, get_node_payload(w->m, node)->key + tree_sum(w->m, tri_load(w->m, node, PAYLOAD)));
}

static void insert_random_key(struct worker *w, tri_root root) {
    struct tri_mutator *const m = w->m;
    uint64_t key;
    do {
        key = next(w) >> 1;
        tri_set(root, splay_tree(m, tri_get(root), key));
    } while (get_node_payload(m, tri_get(root))->key == key);

    const tri_ref node = new_node(w, key);
    const tri_ref old = tri_get(root);
    const bool leftward = key < get_node_payload(m, old)->key;
    const tri_field toward = leftward ? LEFT : RIGHT;
    tri_init(m, node, toward, tri_load(m, old, toward));
    tri_init(m, node, leftward ? RIGHT : LEFT, old);
    tri_store(m, old, toward, tri_null());
    tri_set(root, node);
}

static void remove_random_key(struct worker *w, tri_root root) {
    struct tri_mutator *const m = w->m;
    const tri_ref removed = splay_tree(m, tri_get(root), next(w) >> 1);
    fold_node(w, removed);
    const tri_ref left = tri_load(m, removed, LEFT);
    const tri_ref right = tri_load(m, removed, RIGHT);
    if (tri_is_null(left)) {
        tri_set(root, right);
    } else {
        tri_set(root, splay_tree(m, left, INT64_MAX));
        set_field(m, root, RIGHT, right);
    }
    tri_store(m, removed, RIGHT, tri_null());
    tri_store(m, removed, LEFT, tri_null());
}

/* Visits the nodes in key order. It destroys the tree by rotations, so it needs no stack. */
static void fold_all_nodes(struct worker *w, tri_root root) {
    struct tri_mutator *const m = w->m;
    for (tri_ref node; !tri_is_null(node = tri_get(root)); tri_poll(m)) {
        const tri_ref left = tri_load(m, node, LEFT);
        if (tri_is_null(left)) {
            fold_node(w, node);
            tri_set(root, tri_load(m, node, RIGHT));
        } else {
            tri_set(root, rotate_child_up(m, node, left, LEFT, RIGHT));
        }
    }
}

static uint64_t run_splay(struct worker *w) {
    const tri_root root = tri_push(w->m, new_node(w, next(w) >> 1));
    for (size_t i = share(w, 100000); i > 1; i--)
        insert_random_key(w, root);

    for (const size_t steps = share(w, 120000); next_step(w, steps);) {
        for (int i = 0; i < BATCH; i++) {
            insert_random_key(w, root);
            remove_random_key(w, root);
        }
        w->ops += BATCH;
        tick(w);
    }

    fold_all_nodes(w, root);
    return w->hash;
}

DEFINE_WORKLOAD(splay, .summary = "a splay tree that keeps rewriting references between old objects",
                .standard_heap_mib = 288, .define_types = define_types, .run = run_splay);
