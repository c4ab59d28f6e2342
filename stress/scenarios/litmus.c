/* The standard litmus tests (Alglave, Maranget and Tautschnig 2014). Each names one outcome, and fails under
 * the memory models that allow that outcome. */
#include "scene.h"

struct litmus {
    int store_order;
    int load_order;
    bool has_fences;
    int x, y;
    int seen[4];
};

static void store_value(struct litmus *test, int *location, int value) {
    __atomic_store_n(location, value, test->store_order);
    if (test->has_fences)
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

static int load_value(struct litmus *test, const int *location) {
    const int value = __atomic_load_n(location, test->load_order);
    if (test->has_fences)
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return value;
}

#define DEFINE_THREAD(name, ...)                      \
    static void name(struct actor *, void *context) { \
        struct litmus *const t = context;             \
        __VA_ARGS__;                                  \
    }

DEFINE_THREAD(store_x, store_value(t, &t->x, 1))
DEFINE_THREAD(store_y, store_value(t, &t->y, 1))
DEFINE_THREAD(store_x_store_y, store_value(t, &t->x, 1), store_value(t, &t->y, 1))
DEFINE_THREAD(store_x_load_y, store_value(t, &t->x, 1), t->seen[0] = load_value(t, &t->y))
DEFINE_THREAD(store_y_load_x, store_value(t, &t->y, 1), t->seen[1] = load_value(t, &t->x))
DEFINE_THREAD(load_x_store_y, t->seen[0] = load_value(t, &t->x), store_value(t, &t->y, 1))
DEFINE_THREAD(load_y_store_x, t->seen[1] = load_value(t, &t->y), store_value(t, &t->x, 1))
DEFINE_THREAD(load_x_load_x, t->seen[0] = load_value(t, &t->x), t->seen[1] = load_value(t, &t->x))
DEFINE_THREAD(load_x_load_y, t->seen[0] = load_value(t, &t->x), t->seen[1] = load_value(t, &t->y))
DEFINE_THREAD(load_y_load_x, t->seen[2] = load_value(t, &t->y), t->seen[3] = load_value(t, &t->x))

#define RELAXED __ATOMIC_RELAXED, __ATOMIC_RELAXED, false
#define FENCED __ATOMIC_RELAXED, __ATOMIC_RELAXED, true
#define ACQ_REL __ATOMIC_RELEASE, __ATOMIC_ACQUIRE, false
#define SEQ_CST __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST, false
#define ORDERS(stores, loads, fences) .store_order = (stores), .load_order = (loads), .has_fences = (fences)
#define EXPAND(macro, ...) macro(__VA_ARGS__)

#define LITMUS(function, text, description, orders, outcome, ...)                          \
    static void function(struct actor *main) {                                             \
        struct litmus t = {EXPAND(ORDERS, orders)};                                        \
        SCENE_RACE(main, &t, __VA_ARGS__);                                                 \
        scene_expect(!(outcome), "the outcome " #outcome " was observed");                 \
    }                                                                                      \
    SCENARIO(function, .name = "litmus-" text, .summary = (description), .preemptions = 3, \
             .memory = SIM_WEAK, .has_no_heap = true)

#define BOTH_MISSED !t.seen[0] && !t.seen[1]
#define FLAG_BEFORE_DATA t.seen[2] && !t.seen[3]
#define DISAGREEMENT t.seen[0] && !t.seen[1] && FLAG_BEFORE_DATA

LITMUS(run_sb, "sb", "store buffering; fails under tso and weak", ACQ_REL, BOTH_MISSED, store_x_load_y,
       store_y_load_x);
LITMUS(run_sb_fenced, "sb-fenced", "store buffering, with fences", FENCED, BOTH_MISSED, store_x_load_y,
       store_y_load_x);
LITMUS(run_sb_seq_cst, "sb-seq-cst", "store buffering, sequentially consistent", SEQ_CST, BOTH_MISSED,
       store_x_load_y, store_y_load_x);
LITMUS(run_mp, "mp", "message passing; fails under weak", RELAXED, FLAG_BEFORE_DATA, store_x_store_y,
       load_y_load_x);
LITMUS(run_mp_acq_rel, "mp-acq-rel", "message passing, by release and acquire", ACQ_REL, FLAG_BEFORE_DATA,
       store_x_store_y, load_y_load_x);
LITMUS(run_mp_fenced, "mp-fenced", "message passing, with fences", FENCED, FLAG_BEFORE_DATA, store_x_store_y,
       load_y_load_x);
LITMUS(run_wrc, "wrc", "write-to-read causality; fails under weak", RELAXED, t.seen[0] && FLAG_BEFORE_DATA,
       store_x, load_x_store_y, load_y_load_x);
LITMUS(run_wrc_acq_rel, "wrc-acq-rel", "write-to-read causality, by release and acquire", ACQ_REL,
       t.seen[0] && FLAG_BEFORE_DATA, store_x, load_x_store_y, load_y_load_x);
LITMUS(run_iriw, "iriw", "independent reads of independent writes; fails under weak", ACQ_REL, DISAGREEMENT,
       store_x, store_y, load_x_load_y, load_y_load_x);
LITMUS(run_iriw_seq_cst, "iriw-seq-cst", "the same, sequentially consistent", SEQ_CST, DISAGREEMENT, store_x,
       store_y, load_x_load_y, load_y_load_x);
LITMUS(run_corr, "corr", "read-read coherence of one location", RELAXED, t.seen[0] && !t.seen[1], store_x,
       load_x_load_x);
LITMUS(run_lb, "lb", "load buffering, which C11 allows and no model here produces", RELAXED,
       t.seen[0] && t.seen[1], load_x_store_y, load_y_store_x);
