/* The input of the `profile` workload: a user's profile, converted to per-thread counts and probabilities for
 * one scale and one thread count. docs/profiles.md describes the model. */
#ifndef TRICOLOR_WORKLOADS_COMPILED_PROFILE_H
#define TRICOLOR_WORKLOADS_COMPILED_PROFILE_H

#include <tricolor/base.h>

static constexpr int PROFILE_MAX_PHASES = 64;
static constexpr int PROFILE_MAX_LIFETIMES = 8;
static constexpr int PROFILE_MAX_SIZES = 16;
static constexpr int PROFILE_NAME_BYTES = 64;

/* Object sizes with 32-bit slots. With 64-bit slots the objects are larger, but their count and the checksum
 * are the same. */
static constexpr int NODE_BYTES = 24;
static constexpr int ENTRY_BYTES = 16;
static constexpr int SLOT_BYTES = 4;

/* Probabilities and rates are fixed-point values with 32 fraction bits. */
static constexpr uint64_t FIXED_POINT_ONE = UINT64_C(1) << 32;

enum shape { SHAPE_LIST, SHAPE_TREE, SHAPE_ARRAY, SHAPE_GRAPH };
enum lifetime_kind { LIFETIME_TIMED, LIFETIME_LIVE, LIFETIME_FOREVER };

/* Specifies one kind of structure. It has no padding, so that two specifications can be compared with memcmp.
 */
struct structure_spec {
    enum shape shape;
    uint32_t object_count;
    struct size_choice {
        uint64_t threshold;   /* Cumulative probability of this choice and the earlier ones. */
        uint32_t min_words;   /* Minimum size, excluding NODE_BYTES. */
        uint32_t range_words; /* Count of possible sizes, starting at `min_words`. */
    } sizes[PROFILE_MAX_SIZES];
};

struct compiled_lifetime {
    uint64_t threshold; /* Cumulative probability of this lifetime and the earlier ones. */
    enum lifetime_kind kind;
    size_t ring_length; /* A timed structure is dropped after this many more of its lifetime are built. */
    struct structure_spec structure;
};

struct compiled_phase {
    uint64_t step_count;
    uint64_t structures_per_step;
    uint64_t mutations_per_step; /* Fixed-point. */
    uint64_t sharing;            /* Probability that a store targets another thread's live set. */
    size_t live_entry_count;
    uint32_t live_version; /* Equal in two phases if their `live_structure` is equal. */
    struct structure_spec live_structure;
    struct compiled_lifetime lifetimes[PROFILE_MAX_LIFETIMES];
};

struct compiled_profile {
    char name[PROFILE_NAME_BYTES];
    size_t default_heap_bytes;
    uint64_t step_count; /* Sum over all phases. */
    bool has_sharing;    /* Whether any phase has a nonzero `sharing`. */
    size_t phase_count;
    struct compiled_phase phases[PROFILE_MAX_PHASES];
};

#endif
