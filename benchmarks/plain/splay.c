#include "tree.h"

enum { PAYLOAD_HEIGHT = 4, BATCH = 4 };
enum side { LEFT, RIGHT };

struct node {
    struct node *children[2];
    struct tree *payload;
    uint64_t key;
};

/* The nodes that splaying has passed, all on one side of the key. */
struct side_tree {
    struct node *root;
    struct node **end; /* where the next one goes */
};

/* Goes a node or two down on `side`. Returns false at the end of the path. */
TRI_INLINE bool descend_path(struct node **current, uint64_t key, enum side side,
                             struct side_tree *side_tree) {
    struct node *const child = (*current)->children[side];
    if (!child)
        return false;
    if (side == LEFT ? key < child->key : key > child->key) {
        (*current)->children[side] = child->children[!side];
        child->children[!side] = *current;
        *current = child;
        if (!child->children[side])
            return false;
    }
    *side_tree->end = *current;
    side_tree->end = &(*current)->children[side];
    *current = *side_tree->end;
    return true;
}

static struct node *splay_tree(struct node *current, uint64_t key) {
    struct side_tree less = {nullptr, &less.root};
    struct side_tree more = {nullptr, &more.root};
    while (key != current->key && (key < current->key ? descend_path(&current, key, LEFT, &more)
                                                      : descend_path(&current, key, RIGHT, &less)))
        continue;
    *less.end = current->children[LEFT];
    *more.end = current->children[RIGHT];
    current->children[LEFT] = less.root;
    current->children[RIGHT] = more.root;
    return current;
}

static struct node *new_node(uint64_t key) {
    struct tree *const payload = build_subtree(PAYLOAD_HEIGHT, (uint32_t)key);
    struct node *const node = allocate_object(sizeof *node);
    *node = (struct node){.payload = payload, .key = key};
    return node;
}

static struct node *insert_node(struct worker *w, struct node *root) {
    uint64_t key;
    do {
        key = next_random(w) >> 1;
        root = splay_tree(root, key);
    } while (root->key == key);
    struct node *const node = new_node(key);
    const enum side side = key < root->key ? LEFT : RIGHT;
    node->children[side] = root->children[side];
    node->children[!side] = root;
    root->children[side] = nullptr;
    return node;
}

/* The links are cleared so that a stale pointer found by a conservative collector retains no other
 * objects. */
static void consume_node(struct worker *w, struct node *node) {
    w->hash = fold_hash(w->hash, node->key + consume_subtree(node->payload));
    node->children[LEFT] = node->children[RIGHT] = nullptr;
    free_object(node, sizeof *node);
}

static struct node *remove_node(struct worker *w, struct node *root) {
    struct node *const victim = splay_tree(root, next_random(w) >> 1);
    struct node *const left = victim->children[LEFT];
    struct node *const right = victim->children[RIGHT];
    consume_node(w, victim);
    if (!left)
        return right;
    root = splay_tree(left, INT64_MAX);
    root->children[RIGHT] = right;
    return root;
}

/* Consumes the nodes in key order. It uses rotations instead of recursion, since the tree may be deep. */
static void consume_nodes(struct worker *w, struct node *root) {
    while (root) {
        struct node *const left = root->children[LEFT];
        struct node *const next_root = left ? left : root->children[RIGHT];
        if (left) {
            root->children[LEFT] = left->children[RIGHT];
            left->children[RIGHT] = root;
        } else {
            consume_node(w, root);
        }
        root = next_root;
    }
}

uint64_t run_splay(struct worker *w) {
    struct node *root = new_node(next_random(w) >> 1);
    for (size_t i = 1; i < get_thread_share(w, 100000); i++)
        root = insert_node(w, root);

    for (const size_t steps = get_thread_share(w, 120000); next_step(w, steps); record_latency(w)) {
        for (unsigned i = 0; i < BATCH; i++)
            root = remove_node(w, insert_node(w, root));
        w->stats.ops += BATCH;
    }
    consume_nodes(w, root);
    return w->hash;
}
