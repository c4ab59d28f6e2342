/* Contracts on a collector's descriptor, which are tested without creating a heap. */
#include "contract.h"

#include "workloads/driver.h"

#define REQUIRE_MEMBER(member) TRI_CHECK(collector->member, "the descriptor has no `" #member "`")

static void test_required_hooks(const struct candidate *candidate) {
    const struct tri_collector *const collector = candidate->collector;
    REQUIRE_MEMBER(summary);
    REQUIRE_MEMBER(log_name);
    REQUIRE_MEMBER(barrier);
    REQUIRE_MEMBER(state_bytes);
    REQUIRE_MEMBER(create);
    REQUIRE_MEMBER(allocate);
    REQUIRE_MEMBER(collect);
    REQUIRE_MEMBER(usage);
    REQUIRE_MEMBER(nursery_words);
    REQUIRE_MEMBER(is_allocated);
    if (collector->cycle || (collector->traits & TRI_CONCURRENT)) {
        REQUIRE_MEMBER(cycle);
        REQUIRE_MEMBER(cycle_due);
    }
    if (!collector->exchange_tlab)
        REQUIRE_MEMBER(refill);
    if (collector->slot_bits) {
        REQUIRE_MEMBER(heal);
        REQUIRE_MEMBER(locate);
    }
    if (collector->background_task)
        REQUIRE_MEMBER(background_phase);
    TRI_CHECK(!collector->cycle || (collector->traits & TRI_CONCURRENT),
              "the descriptor has a `cycle`, but not the trait TRI_CONCURRENT");
    TRI_CHECK(!collector->traits || (collector->traits & TRI_COLLECTS),
              "the descriptor has traits, but not TRI_COLLECTS");
}

static void test_barrier_name(const struct candidate *candidate) {
    const char *const barrier = candidate->collector->barrier;
    TRI_CHECK(workload_find(workloads[0]->name, barrier), "no workload was compiled for the barrier '%s'",
              barrier);
}

const struct contract descriptor_contracts[] = {
    {"descriptor/hooks", 0, test_required_hooks,
     "The descriptor defines every required hook, and its traits are consistent with its hooks."},
    {"descriptor/barrier", 0, test_barrier_name,
     "`barrier` is the TRI_BARRIER_NAME of a built-in barrier, or of the BARRIER argument of "
     "tricolor_add_collector."},
    {},
};
