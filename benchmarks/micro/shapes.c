/* Worst-case object graphs. Each is built, collected a few times and then verified. */
#include "micro.h"

enum { BUILD, COLLECT, PAUSE };

/* The long array refers to each node this many times, so that it is most of the heap. */
enum { SLOTS_PER_NODE = 100 };

/* A prime beyond every size, so that multiplying by it permutes the indexes. */
#define SCATTER UINT64_C(2654435761)

/* Records the time since the timer was restarted as the build time, then samples collections. */
static void time_collections(struct trial *t) {
    record_sample(t, BUILD, restart_timer_ns(t) / 1e6);
    while (begin_sample(t)) {
        take_longest_ns(t, INTERVAL_PAUSE);
        tri_collect(t->m);
        record_sample(t, COLLECT, restart_timer_ns(t) / 1e6);
        record_sample(t, PAUSE, take_longest_ns(t, INTERVAL_PAUSE) / 1e6);
    }
}

static void time_list(struct trial *t) {
    const tri_root head = tri_push(t->m, tri_null());
    restart_timer_ns(t);
    for (size_t i = t->size; i-- > 0;) {
        const tri_ref node = new_node(t, i);
        tri_init(t->m, node, NEXT, tri_get(head));
        tri_set(head, node);
    }
    time_collections(t);
    size_t found = 0;
    for (tri_ref node = tri_get(head); get_node_id(t, node) == found; node = tri_load(t->m, node, NEXT))
        found++;
    check_condition(t, found == t->size, "the list is broken");
}

static void time_array(struct trial *t) {
    const size_t node_count = tri_divide_up(t->size, SLOTS_PER_NODE);
    restart_timer_ns(t);
    const tri_root array = push_array(t, t->size);
    const tri_root nodes = push_table(t, node_count);
    for (size_t start = 0; start < t->size; start += node_count, tri_poll(t->m))
        tri_array_copy(t->m, tri_get(array), start, tri_get(nodes), 0, tri_min(node_count, t->size - start));
    tri_pop(t->m, nodes);
    time_collections(t);
    size_t found = 0;
    for (size_t start = 0; start < t->size; start += node_count)
        for (size_t i = 0; i < node_count && start + i < t->size; i++)
            found += get_node_id(t, get_element(t, array, start + i)) == i;
    check_condition(t, found == t->size, "the array has lost one of its nodes");
}

static void time_roots(struct trial *t) {
    restart_timer_ns(t);
    const tri_root first = tri_push(t->m, new_node(t, 0));
    for (size_t i = 1; i < t->size; i++)
        tri_push(t->m, new_node(t, i));
    time_collections(t);
    size_t found = 0;
    for (size_t i = 0; i < t->size; i++)
        found += get_node_id(t, tri_get((tri_root){first.slot + i, t->m})) == i;
    check_condition(t, found == t->size, "a root has lost its node");
}

static void time_star(struct trial *t) {
    restart_timer_ns(t);
    const tri_root centre = tri_push(t->m, new_node(t, t->size));
    const tri_root points = push_array(t, t->size);
    for (size_t i = 0; i < t->size; i++) {
        const tri_ref point = new_node(t, i);
        tri_init(t->m, point, NEXT, tri_get(centre));
        set_element(t, points, i, point);
    }
    time_collections(t);
    verify_table(t, points);
    size_t found = 0;
    for (size_t i = 0; i < t->size; i++)
        found += tri_same(t->m, tri_load(t->m, get_element(t, points, i), NEXT), tri_get(centre));
    check_condition(t, found == t->size && get_node_id(t, tri_get(centre)) == t->size,
                    "a node has lost the centre");
}

/* Each value is the next key, and only the first key has a root. Tracers go through an array in either
 * direction, so the links are scattered over it: no pass finds more than a few in order. */
static void time_ephemerons(struct trial *t) {
    struct tri_mutator *const m = t->m;
    restart_timer_ns(t);
    const tri_root links = push_array(t, t->size);
    const tri_root key = tri_push(m, new_node(t, t->size));
    const tri_root value = tri_push(m, tri_null());
    for (size_t i = t->size; i-- > 0;) {
        tri_set(value, tri_get(key));
        tri_set(key, new_node(t, i));
        set_element(t, links, i * SCATTER % t->size,
                    check_allocation(t, tri_new_ephemeron(m, tri_get(key), tri_get(value))));
    }
    tri_pop(m, value);
    time_collections(t);
    tri_ref reached = tri_get(key);
    for (size_t i = 0; i < t->size; i++) {
        const tri_ref link = get_element(t, links, i * SCATTER % t->size);
        reached = tri_same(m, tri_ephemeron_key(m, link), reached) && get_node_id(t, reached) == i
                      ? tri_ephemeron_value(m, link)
                      : tri_null();
    }
    check_condition(t, get_node_id(t, reached) == t->size, "the chain is broken");
}

#define SHAPE(size, bytes)                                                                                  \
    .sizes = {(size) / 10, size}, .live_bytes = (bytes), .metrics = {"build ms", "collect ms", "pause ms"}, \
    .traits = TRI_COLLECTS, .is_shape = true

static const struct micro_case cases[] = {
    {"shape-list", "one list of N nodes", time_list, SHAPE(10000000, NODE_BYTES)},
    {"shape-array", "one array of N references", time_array, SHAPE(100000000, sizeof(tri_slot) + 1)},
    {"shape-roots", "N roots on one thread", time_roots, SHAPE(1000000, NODE_BYTES)},
    {"shape-star", "N nodes that all refer to one", time_star, SHAPE(5000000, TABLE_BYTES)},
    {"shape-ephemerons", "a chain of N ephemerons, out of order", time_ephemerons,
     SHAPE(1000000, TABLE_BYTES + NODE_BYTES)},
    {},
};

const struct suite shape_suite = {TRI_BARRIER_NAME, cases};
