/* A thread may read the target of a link that another thread has just replaced. Without a collector,
 * freeing a replaced link is therefore deferred until every thread that was in a step has left it
 * (epoch-based reclamation, Fraser 2004). A thread stores its odd `epoch` before it reads any slot, and a
 * link is removed from its slot before reclaim_links reads the epochs. All these accesses are sequentially
 * consistent, so a step whose epoch is not observed cannot find the link. Only the thread that removed a
 * link reads its label, so the label is freed immediately. */
#include "plain.h"

#include <string.h>

enum { LABEL_WORDS = 16, HOT_HUBS = 64, BATCH = 8 };

/* A higher value reads the other threads' epochs less often, but reuses memory that is less likely to be
 * cached. */
enum { STEPS_PER_RECLAIM = 16 };

struct link {
    struct hub *target;
    union {
        uint64_t *label;
        struct link *next_retired;
    };
    uint64_t weight;
};

struct hub {
    struct link *a; /* both atomic */
    struct link *b;
    uint64_t id;
};

struct retired_links {
    struct link *recent;
    struct link *waiting;
    uint64_t seen[MAX_THREADS]; /* the epochs when `waiting` was assigned */
};

static struct hub **hubs;
static struct {
    TRI_CACHE_ALIGNED uint64_t epoch; /* atomic: odd during a step */
} epochs[MAX_THREADS];

static size_t get_hub_count(const struct worker *w) {
    return 3000 * w->plan.scale;
}

/* ---- Freeing links ---- */

static bool should_defer_free(const struct worker *w) {
    return MUST_FREE && w->plan.threads > 1;
}

static void retire_link(const struct worker *w, struct retired_links *retired_links, struct link *link) {
    free_words(link->label, LABEL_WORDS);
    if (should_defer_free(w)) {
        link->next_retired = retired_links->recent;
        retired_links->recent = link;
    } else {
        free_object(link, sizeof *link);
    }
}

static void free_retired_links(struct link *link) {
    for (struct link *next_link; link; link = next_link) {
        next_link = link->next_retired;
        free_object(link, sizeof *link);
    }
}

static void reclaim_links(const struct worker *w, struct retired_links *retired_links) {
    for (size_t i = 0; i < w->plan.threads; i++)
        if (retired_links->seen[i] % 2 &&
            retired_links->seen[i] == __atomic_load_n(&epochs[i].epoch, __ATOMIC_ACQUIRE))
            return;
    free_retired_links(retired_links->waiting);
    retired_links->waiting = retired_links->recent;
    retired_links->recent = nullptr;
    for (size_t i = 0; i < w->plan.threads; i++)
        retired_links->seen[i] = __atomic_load_n(&epochs[i].epoch, __ATOMIC_SEQ_CST);
}

static void begin_reading(const struct worker *w) {
    if (should_defer_free(w))
        __atomic_store_n(&epochs[w->index].epoch, 2 * w->step_count - 1, __ATOMIC_SEQ_CST);
}

static void end_reading(const struct worker *w, struct retired_links *retired_links) {
    if (!should_defer_free(w))
        return;
    __atomic_store_n(&epochs[w->index].epoch, 2 * w->step_count, __ATOMIC_RELEASE);
    if (w->step_count % STEPS_PER_RECLAIM == 0)
        reclaim_links(w, retired_links);
}

/* ---- The workload ---- */

static struct link *allocate_link(struct hub *target, uint64_t *label, uint64_t weight) {
    struct link *const link = allocate_object(sizeof *link);
    *link = (struct link){.target = target, .label = label, .weight = weight};
    return link;
}

static struct link *new_link(struct worker *w) {
    struct hub *const target = hubs[random_below(w, get_hub_count(w))];
    return allocate_link(target, new_filled_words(LABEL_WORDS, next_random(w)), 0);
}

static struct link *swap_and_renew(struct worker *w, struct retired_links *retired_links, struct link **slot,
                                   struct link *held_link) {
    struct link *const old = __atomic_exchange_n(slot, held_link, __ATOMIC_SEQ_CST);
    uint64_t *const label = allocate_data(LABEL_WORDS * sizeof *label);
    memcpy(label, old->label, LABEL_WORDS * sizeof *label);
    held_link = allocate_link(old->target, label, old->weight + next_random(w));
    retire_link(w, retired_links, old);
    return held_link;
}

static struct link *run_step(struct worker *w, struct retired_links *retired_links, struct link *held_link) {
    begin_reading(w);
    for (unsigned i = 0; i < BATCH; i++) {
        const size_t range = random_below(w, 4) == 0 ? HOT_HUBS : get_hub_count(w);
        held_link = swap_and_renew(w, retired_links, &hubs[random_below(w, range)]->a, held_link);
        held_link =
            swap_and_renew(w, retired_links,
                           &__atomic_load_n(&held_link->target->a, __ATOMIC_SEQ_CST)->target->b, held_link);
    }
    end_reading(w, retired_links);
    w->stats.ops += BATCH;
    return held_link;
}

static void create_hubs(struct worker *w) {
    hubs = new_pointers(get_hub_count(w));
    for (size_t i = 0; i < get_hub_count(w); i++) {
        hubs[i] = allocate_object(sizeof(struct hub));
        *hubs[i] = (struct hub){.id = i};
    }
    for (size_t i = 0; i < get_hub_count(w); i++) {
        hubs[i]->a = new_link(w);
        hubs[i]->b = new_link(w);
    }
}

/* Returns its digest. */
static uint64_t consume_link(struct link *link) {
    const uint64_t digest = fold_words(link->target->id, link->label, LABEL_WORDS) + link->weight;
    free_words(link->label, LABEL_WORDS);
    free_object(link, sizeof *link);
    return digest;
}

static uint64_t consume_hubs(const struct worker *w) {
    uint64_t sum = 0;
    for (size_t i = 0; i < get_hub_count(w); i++)
        sum += consume_link(hubs[i]->a) + consume_link(hubs[i]->b);
    for (size_t i = 0; i < get_hub_count(w); i++)
        free_object(hubs[i], sizeof(struct hub));
    free_pointers(hubs, get_hub_count(w));
    return sum;
}

/* Every thread's held_link points to a hub, so the last thread to finish frees the hubs. */
uint64_t run_graph(struct worker *w) {
    static uint64_t finished; /* atomic */
    struct retired_links retired_links = {};
    if (w->index == 0)
        create_hubs(w);

    const size_t steps = get_thread_share(w, 250000);
    bool has_step = next_step(w, steps);
    struct link *held_link = new_link(w);
    for (; has_step; has_step = next_step(w, steps)) {
        held_link = run_step(w, &retired_links, held_link);
        record_latency(w);
    }

    free_retired_links(retired_links.recent);
    free_retired_links(retired_links.waiting);
    const uint64_t digest = consume_link(held_link);
    return digest +
           (__atomic_add_fetch(&finished, 1, __ATOMIC_ACQ_REL) == w->plan.threads ? consume_hubs(w) : 0);
}
