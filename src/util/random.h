/* A seeded pseudorandom generator (SplitMix64), whose sequence is the same on every machine. */
#ifndef TRICOLOR_UTIL_RANDOM_H
#define TRICOLOR_UTIL_RANDOM_H

#include <tricolor/base.h>

/* The increment of the state: 2^64 divided by the golden ratio. */
#define RANDOM_GAMMA UINT64_C(0x9E3779B97F4A7C15)

/* Any `state` is a valid seed. */
struct tri_random {
    uint64_t state;
};

static inline uint64_t tri_random_next(struct tri_random *random) {
    uint64_t z = random->state += RANDOM_GAMMA;
    z = (z ^ (z >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94D049BB133111EB);
    return z ^ (z >> 31);
}

/* Derives a generator from `seed`. Generators with different `stream_id` values are independent. */
static inline struct tri_random tri_random_create_stream(uint64_t seed, uint64_t stream_id) {
    struct tri_random random = {seed};
    random.state = tri_random_next(&random) + stream_id;
    return (struct tri_random){tri_random_next(&random)};
}

/* Returns a uniform value from 0 to `bound - 1`. `bound` is at most 2^32. */
static inline uint32_t tri_random_below(struct tri_random *random, uint64_t bound) {
    return (uint32_t)((tri_random_next(random) >> 32) * bound >> 32);
}

/* Returns a uniform value from `low` to `high` inclusive. */
static inline uint32_t tri_random_between(struct tri_random *random, uint32_t low, uint32_t high) {
    return low + tri_random_below(random, (uint64_t)high - low + 1);
}

/* Returns true with probability 1 / `denominator`. */
static inline bool tri_random_one_in(struct tri_random *random, uint32_t denominator) {
    return tri_random_below(random, denominator) == 0;
}

/* Returns a value from `low` to `high` inclusive, with each order of magnitude about equally likely. */
static inline uint32_t tri_random_log_uniform(struct tri_random *random, uint32_t low, uint32_t high) {
    const uint32_t bit_count = tri_random_between(random, 0, tri_log2(high - low + 1) + 1);
    return low + tri_random_below(random, tri_min((size_t)1 << bit_count, (size_t)high - low + 1));
}

#endif
