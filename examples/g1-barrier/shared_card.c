/* Two threads store young objects into one old object, and so race on its card. Both references must be
 * remembered. */
#include "scene.h"

enum { OLD, YOUNG };

static void store_new(struct actor *actor, void *context) {
    (void)context;
    ACT(actor, FETCH, .a = OLD, .n = OLD);
    ACT(actor, NEW_NODE, .a = YOUNG);
    ACT(actor, STORE, .a = OLD, .n = actor->number % 2, .b = YOUNG);
    ACT(actor, DROP, .a = YOUNG);
}

static void race(struct actor *main) {
    ACT(main, NEW_NODE, .a = OLD);
    ACT(main, PUBLISH, .a = OLD, .n = OLD);
    ACT(main, COLLECT); /* promotes the node */
    SCENE_RACE(main, nullptr, store_new, store_new);
    ACT(main, CHECKPOINT);
}

SCENARIO(race, .name = "shared-card", .summary = "two threads dirty one card",
         .traits = TRI_GENERATIONAL | TRI_SNAPSHOT, .preemptions = 1, .memory = SIM_WEAK);
