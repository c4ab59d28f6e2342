/* Collectors that each violate one contract, for the tests of `tricolor check`. */
#include <tricolor/derive.h>

TRI_DERIVE(hookless, marksweep) {
    collector->is_allocated = nullptr;
}

TRI_DERIVE(barrierless, marksweep) {
    collector->barrier = "never-compiled";
}

static void attach_without_cards(void *, struct tri_mutator *) {
}

TRI_DERIVE(forgetful, serial) {
    collector->attach = attach_without_cards;
}

static void trap_in_collection(void *, struct tri_request *) {
    __builtin_trap();
}

TRI_DERIVE(crashing, marksweep) {
    collector->collect = trap_in_collection;
}

static void block_forever(void *, struct tri_request *) {
    struct tri_signal never_notified = {};
    TRI_AWAIT(&never_notified, false);
}

TRI_DERIVE(hanging, marksweep) {
    collector->collect = block_forever;
}
