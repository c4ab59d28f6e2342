/* The order of the contracts, and the contract that corresponds to each violation kind of the stress tool. */
#include "contract.h"

#include "util/text.h"

const struct contract *get_contract(size_t index) {
    static const struct contract *const groups[] = {
        descriptor_contracts, object_contracts,    heap_contracts,  reference_contracts,
        loader_contracts,     placement_contracts, cycle_contracts, thread_contracts};
    for (size_t i = 0; i < TRI_COUNT(groups); i++)
        for (const struct contract *contract = groups[i]; contract->name; contract++)
            if (index-- == 0)
                return contract;
    return nullptr;
}

#define KINDS(...) ((const char *const[]){__VA_ARGS__, nullptr})

static const struct {
    const char *const *kinds;
    const char *statement;
} violation_contracts[] = {
    {KINDS("lost-object", "weak-cleared", "finalized-early"), "No reachable object is treated as dead."},
    {KINDS("stale-copy", "duplicate-copy"),
     "A moved object has exactly one copy, and every reference resolves to that copy."},
    {KINDS("overlap"), "`refill` and `allocate` return only memory that no live object occupies."},
    {KINDS("edge-changed", "payload-changed"),
     "An object contains exactly the values that mutators have stored in it."},
    {KINDS("told-twice", "never-told", "queued-uncleared"),
     "A dead object is finalized or enqueued exactly once: every trace ends with reference processing."},
    {KINDS("pinned-moved"), "A pinned object never moves."},
    {KINDS("immortal-garbage"), "No garbage survives a pause whose phase sets `is_complete`, or "
                                "`garbage_lifetime` explicit collections."},
    {KINDS("false-exhaustion"),
     "`collect` sets `exhausted` only when the heap has no space for the allocation."},
    {KINDS("black-to-white"),
     "Under TRI_INCREMENTAL_UPDATE, the barrier records every edge from a black object to a white one."},
    {KINDS("snapshot-unmarked"),
     "When marking ends, no reachable object is white. Under TRI_SNAPSHOT, neither is any object that was "
     "reachable when marking began: the barrier logs overwritten references and the results of weak loads."},
    {KINDS("unremembered-edge"), "The barrier remembers every edge that a partial collection needs."},
    {KINDS("verification"), "Before and after every pause, each reachable slot refers to an object for which "
                            "`is_allocated` is true."},
    {KINDS("collector-check", "assertion"), "The assertions of the collector and of the toolkit never fail."},
    {KINDS("data-race"), "Every access that can race is atomic, and data that another thread reads is "
                         "published with release order."},
    {KINDS("deadlock", "livelock"),
     "Every collection and cycle terminates: concurrent phases call tri_yield, and no barrier blocks."},
    {KINDS("ran-in-pause"), "No mutator runs while the world is stopped."},
};

const char *get_violated_statement(const char *violation) {
    for (size_t i = 0; i < TRI_COUNT(violation_contracts); i++)
        if (tri_is_in_list(violation, violation_contracts[i].kinds))
            return violation_contracts[i].statement;
    return "The collector does not crash under any legal sequence of mutator operations.";
}
