/* All threads modify one shared graph by atomic exchange. A link is immutable, and is always referenced by
 * exactly one hub slot or one thread's spare link, so the sum of the links' hashes does not depend on the
 * schedule. */
#include "worker.h"

struct hub {
    tri_slot a;
    tri_slot b;
    uint64_t id;
};

struct link {
    tri_slot target;
    tri_slot label;
    uint64_t weight;
};

#define A TRI_FIELD(struct hub, a)
#define B TRI_FIELD(struct hub, b)
#define TARGET TRI_FIELD(struct link, target)
#define LABEL TRI_FIELD(struct link, label)

enum { hub_type, link_type };
static constexpr int HOT_HUBS = 64;
static constexpr int LABEL_WORDS = 16;
static constexpr int BATCH = 8;

static bool define_types(struct tri_heap *heap, tri_type types[WORKLOAD_MAX_TYPES], struct tri_error *error) {
    return DEFINE_TYPE(heap, types, error, hub, A, B) && DEFINE_TYPE(heap, types, error, link, TARGET, LABEL);
}

static struct hub *get_hub_payload(const struct tri_mutator *m, tri_ref hub) {
    return tri_payload(m, hub);
}

static struct link *get_link_payload(const struct tri_mutator *m, tri_ref link) {
    return tri_payload(m, link);
}

static size_t get_hub_count(const struct worker *w) {
    return 3000 * w->plan->scale;
}

/* Pops `target`, which must be the top root. */
TRI_INLINE tri_ref new_link(struct worker *w, tri_root target, tri_ref label, uint64_t weight) {
    struct tri_mutator *const m = w->m;
    const tri_ref link = NEW(w, m, link, &label, nullptr);
    tri_init(m, link, LABEL, label);
    tri_init(m, link, TARGET, tri_pop(m, target));
    get_link_payload(m, link)->weight = weight;
    return link;
}

static tri_ref new_random_link(struct worker *w, tri_root hubs) {
    const tri_root target = tri_push(w->m, element(w->m, hubs, below(w, get_hub_count(w))));
    return new_link(w, target, filled(w, LABEL_WORDS, next(w)), 0);
}

static tri_ref copy_link(struct worker *w, tri_ref link) {
    struct tri_mutator *const m = w->m;
    const uint64_t weight = get_link_payload(m, link)->weight + next(w);
    const tri_root target = tri_push(m, tri_load(m, link, TARGET));
    return new_link(w, target, check_allocation(w, tri_clone(m, tri_load(m, link, LABEL))), weight);
}

static uint64_t hash_link(struct tri_mutator *m, tri_ref link) {
    const uint64_t id = get_hub_payload(m, tri_load(m, link, TARGET))->id;
    return fold_all(m, id, tri_load(m, link, LABEL)) + get_link_payload(m, link)->weight;
}

static void build_graph(struct worker *w, tri_root hubs) {
    struct tri_mutator *const m = w->m;
    tri_set(hubs, new_refs(w, get_hub_count(w)));
    for (size_t i = 0; i < get_hub_count(w); i++) {
        const tri_ref hub = NEW(w, m, hub, nullptr, nullptr);
        get_hub_payload(m, hub)->id = i;
        set_element(m, hubs, i, hub);
    }
    for (size_t i = 0; i < get_hub_count(w); i++) {
        const tri_root hub = tri_push(m, element(m, hubs, i));
        set_field(m, hub, A, new_random_link(w, hubs));
        set_field(m, hub, B, new_random_link(w, hubs));
        tri_pop(m, hub);
    }
    *w->shared = tri_global_new(m, tri_get(hubs));
    if (!*w->shared)
        abort_out_of_memory(w);
}

static tri_ref exchange_links(struct worker *w, tri_root hubs, tri_ref spare) {
    struct tri_mutator *const m = w->m;
    const size_t range = below(w, 4) == 0 ? HOT_HUBS : get_hub_count(w);
    spare = copy_link(w, tri_exchange(m, element(m, hubs, below(w, range)), A, spare));
    const tri_ref next_link = tri_load(m, tri_load(m, spare, TARGET), A);
    return copy_link(w, tri_exchange(m, tri_load(m, next_link, TARGET), B, spare));
}

static uint64_t hash_all_links(struct worker *w, tri_root hubs) {
    struct tri_mutator *const m = w->m;
    uint64_t sum = 0;
    for (size_t i = 0; i < get_hub_count(w); i++) {
        const tri_ref hub = element(m, hubs, i);
        sum += hash_link(m, tri_load(m, hub, A)) + hash_link(m, tri_load(m, hub, B));
        tri_poll(m);
    }
    return sum;
}

static uint64_t run_graph(struct worker *w) {
    struct tri_mutator *const m = w->m;
    const tri_root hubs = tri_push(m, tri_null());
    const tri_root spare_root = tri_push(m, tri_null());
    if (w->index == 0)
        build_graph(w, hubs);

    for (const size_t steps = share(w, 250000); next_step(w, steps);) {
        if (tri_is_null(tri_get(spare_root))) {
            tri_set(hubs, tri_global_get(m, *w->shared));
            tri_set(spare_root, new_random_link(w, hubs));
        }
        tri_ref spare = tri_get(spare_root);
        for (int i = 0; i < BATCH; i++)
            spare = exchange_links(w, hubs, spare);
        tri_set(spare_root, spare);
        w->ops += BATCH;
        tick(w);
    }

    const uint64_t sum = hash_link(m, tri_get(spare_root));
    if (w->index != 0)
        return sum;
    tri_global_free(m, *w->shared);
    return sum + hash_all_links(w, hubs);
}

DEFINE_WORKLOAD(graph, .summary = "one shared graph that all threads modify by atomic exchange",
                .standard_heap_mib = 320, .define_types = define_types, .run = run_graph);
