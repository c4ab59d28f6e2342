/* Scenarios for the instrumentation hooks that no shipped collector uses. Those whose names end in "-fails"
 * have a violation. */
#include "scene.h"

typedef unsigned __int128 uint128;

union word_pair {
    uint128 whole;
    uint64_t halves[2];
};

struct block {
    uint64_t words[40];
};

struct shared_state {
    union word_pair pair;
    int store_order;
    uint32_t bits;
    int data;
    struct block block;
};

static uint128 make_pair(uint64_t value) {
    return (uint128)value << 64 | value;
}

static void increment_pair(struct actor *, void *context) {
    struct shared_state *const state = context;
    uint128 expected = __atomic_load_n(&state->pair.whole, __ATOMIC_RELAXED);
    do
        scene_expect(expected == make_pair((uint64_t)expected), "a 16-byte load was torn");
    while (!__atomic_compare_exchange_n(&state->pair.whole, &expected, expected + make_pair(1), true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

static void count_with_pairs(struct actor *main) {
    struct shared_state state = {};
    SCENE_RACE(main, &state, increment_pair, increment_pair, increment_pair);
    scene_expect(state.pair.whole == make_pair(3), "an increment was lost");
}

static void publish_data(struct actor *, void *context) {
    struct shared_state *const state = context;
    __atomic_store_n(&state->data, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&state->pair.whole, make_pair(1), state->store_order);
}

static void consume_high_half(struct actor *, void *context) {
    struct shared_state *const state = context;
    if (__atomic_load_n(&state->pair.halves[1], __ATOMIC_ACQUIRE))
        scene_expect(__atomic_load_n(&state->data, __ATOMIC_RELAXED), "the data was stale");
}

static void release_pair(struct actor *main) {
    SCENE_RACE(main, &(struct shared_state){.store_order = __ATOMIC_RELEASE}, publish_data,
               consume_high_half);
}

static void publish_relaxed_pair(struct actor *main) {
    SCENE_RACE(main, &(struct shared_state){.store_order = __ATOMIC_RELAXED}, publish_data,
               consume_high_half);
}

static void set_pair_then_data(struct actor *, void *context) {
    struct shared_state *const state = context;
    __atomic_store_n(&state->pair.whole, make_pair(1), __ATOMIC_RELAXED);
    __atomic_store_n(&state->data, 1, __ATOMIC_RELAXED);
}

static void read_data_then_pair(struct actor *, void *context) {
    struct shared_state *const state = context;
    if (__atomic_load_n(&state->data, __ATOMIC_RELAXED))
        scene_expect(__atomic_load_n(&state->pair.whole, __ATOMIC_RELAXED) != 0, "both halves were stale");
}

static void read_stale_pair(struct actor *main) {
    SCENE_RACE(main, &(struct shared_state){}, set_pair_then_data, read_data_then_pair);
}

static void write_high_half(struct actor *, void *context) {
    ((struct shared_state *)context)->pair.halves[1] = 0;
}

static void race_with_high_half(struct actor *main) {
    SCENE_RACE(main, &(struct shared_state){}, increment_pair, write_high_half);
}

static void apply_nand(struct actor *, void *context) {
    __atomic_fetch_nand(&((struct shared_state *)context)->bits, 0xFF, __ATOMIC_RELAXED);
}

static void nand_twice(struct actor *main) {
    struct shared_state state = {.bits = 0x1234};
    SCENE_RACE(main, &state, apply_nand, apply_nand);
    scene_expect(state.bits == 0xFFFFFF34, "two applications of fetch_nand gave the wrong value");
}

static void clear_block(struct actor *, void *context) {
    ((struct shared_state *)context)->block = (struct block){};
}

static void race_with_struct_assignment(struct actor *main) {
    SCENE_RACE(main, &(struct shared_state){}, clear_block, clear_block);
}

#define HOOK_SCENARIO(function, text)                                                       \
    SCENARIO(function, .name = (text), .summary = "", .preemptions = 3, .memory = SIM_WEAK, \
             .has_no_heap = true)

HOOK_SCENARIO(count_with_pairs, "pair-counter");
HOOK_SCENARIO(release_pair, "pair-release");
HOOK_SCENARIO(publish_relaxed_pair, "pair-relaxed-fails");
HOOK_SCENARIO(read_stale_pair, "pair-stale-fails");
HOOK_SCENARIO(race_with_high_half, "pair-race-fails");
HOOK_SCENARIO(nand_twice, "nand");
HOOK_SCENARIO(race_with_struct_assignment, "struct-race-fails");
