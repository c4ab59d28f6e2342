/* The lost-object problem. While the marker runs, a mutator moves the only edge to X from an object that may
 * still be grey to one that may already be black. */
#include "scene.h"

/* Register indexes. GREY and BLACK are also the indexes of global roots. */
enum { GREY, BLACK, X };

/* The context is not null if the stores are to skip the barrier. */
static void move_edge(struct actor *actor, void *has_no_barrier) {
    actor->has_no_barrier = has_no_barrier;
    ACT(actor, FETCH, .a = GREY, .n = GREY);
    ACT(actor, FETCH, .a = BLACK, .n = BLACK);
    ACT(actor, LOAD, .a = X, .b = GREY, .n = 0);
    ACT(actor, STORE, .a = BLACK, .n = 0, .b = X);
    ACT(actor, CLEAR, .a = GREY, .n = 0);
    ACT(actor, DROP, .a = X);
}

static void finish_marking(struct actor *actor, void *) {
    tri_run_to_idle(actor->m);
}

static void race_with_marker(struct actor *main, bool has_no_barrier) {
    ACT(main, NEW_NODE, .a = BLACK);
    ACT(main, NEW_NODE, .a = GREY);
    ACT(main, NEW_NODE, .a = X);
    ACT(main, STORE, .a = GREY, .n = 0, .b = X);
    ACT(main, DROP, .a = X);
    ACT(main, PUBLISH, .a = GREY, .n = GREY);
    ACT(main, PUBLISH, .a = BLACK, .n = BLACK);
    ACT(main, COLLECT); /* Promotes all three nodes to the old generation. */
    scene_expect(tri_run_to(main->m, "mark"), "this collector has no phase called 'mark'");
    SCENE_RACE(main, has_no_barrier ? main : nullptr, move_edge, finish_marking);
}

static void run_without_barrier(struct actor *main) {
    race_with_marker(main, true);
}

static void run_with_incremental_update(struct actor *main) {
    race_with_marker(main, false);
}

static void run_with_snapshot_barrier(struct actor *main) {
    race_with_marker(main, false);
}

SCENARIO(run_without_barrier, .name = "lost-object",
         .summary = "fails: a white object is hidden behind a black one, with no barrier",
         .traits = TRI_INCREMENTAL_UPDATE, .preemptions = 1);
SCENARIO(run_with_incremental_update, .name = "incremental-update",
         .summary = "the same move under an incremental-update barrier", .traits = TRI_INCREMENTAL_UPDATE,
         .preemptions = 1, .memory = SIM_WEAK);
SCENARIO(run_with_snapshot_barrier, .name = "satb", .summary = "the same move under a snapshot barrier",
         .traits = TRI_SNAPSHOT, .preemptions = 1, .memory = SIM_WEAK);
