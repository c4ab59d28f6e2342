/* The marker traces a chain of ephemerons, in which each value is the key of the next, while a mutator
 * changes the chain. */
#include "scene.h"

/* Register indexes. LINKS and KEY are also the indexes of global roots. */
enum { LINKS, KEY, VALUE, LINK };
constexpr unsigned CHAIN_LENGTH = 7;
constexpr unsigned INDEX_STRIDE = 3; /* Permutes the array, so that array order differs from chain order. */

static void finish_marking(struct actor *actor, void *) {
    tri_run_to_idle(actor->m);
}

/* Loads the value of the middle ephemeron into a root, unlinks that ephemeron, and aborts the cycle with a
 * full collection. */
static void read_link_and_collect(struct actor *actor, void *) {
    ACT(actor, FETCH, .a = LINKS, .n = LINKS);
    ACT(actor, LOAD, .a = LINK, .b = LINKS, .n = CHAIN_LENGTH / 2 * INDEX_STRIDE % CHAIN_LENGTH);
    ACT(actor, WEAK_LOAD, .a = VALUE, .b = LINK, .k = 1);
    ACT(actor, CLEAR, .a = LINKS, .n = CHAIN_LENGTH / 2 * INDEX_STRIDE % CHAIN_LENGTH);
    ACT(actor, COLLECT);
}

static void race_with_marker(struct actor *main) {
    ACT(main, NEW_ARRAY, .a = LINKS, .n = CHAIN_LENGTH, .b = LINK);
    ACT(main, NEW_NODE, .a = KEY);
    for (unsigned i = CHAIN_LENGTH; i-- > 0;) {
        ACT(main, PUBLISH, .a = KEY, .n = KEY);
        ACT(main, FETCH, .a = VALUE, .n = KEY);
        ACT(main, NEW_NODE, .a = KEY);
        ACT(main, NEW_EPHEMERON, .a = LINK, .b = KEY, .n = VALUE);
        ACT(main, STORE, .a = LINKS, .n = (uint16_t)(i * INDEX_STRIDE % CHAIN_LENGTH), .b = LINK);
    }
    ACT(main, DROP, .a = VALUE);
    ACT(main, PUBLISH, .a = KEY, .n = KEY);
    ACT(main, PUBLISH, .a = LINKS, .n = LINKS);
    ACT(main, COLLECT); /* Promotes the chain to the old generation. */
    scene_expect(tri_run_to(main->m, "mark"), "this collector has no phase called 'mark'");
    SCENE_RACE(main, nullptr, read_link_and_collect, finish_marking);
}

SCENARIO(race_with_marker, .name = "ephemeron-chain",
         .summary = "a mutator reads a chain of ephemerons and collects while the marker traces it",
         .traits = TRI_SNAPSHOT, .preemptions = 1);
