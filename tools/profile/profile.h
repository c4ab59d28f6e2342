/* A parsed profile: a user's description of a workload at scale 100. docs/profiles.md specifies the format.
 */
#ifndef TRICOLOR_PROFILE_PROFILE_H
#define TRICOLOR_PROFILE_PROFILE_H

#include "workloads/compiled_profile.h"
#include "workloads/driver.h"

struct profile_size {
    double weight;
    double min_bytes;
    double max_bytes;
};

struct profile_structure {
    enum shape shape;
    double object_count;
    size_t size_count;
    struct profile_size sizes[PROFILE_MAX_SIZES];
};

struct profile_lifetime {
    double weight;
    enum lifetime_kind kind;
    double bytes; /* For LIFETIME_TIMED: the lifetime, in allocated bytes. */
    struct profile_structure structure;
};

struct profile_phase {
    double allocate_bytes;
    double live_bytes;
    double mutations_per_kib;
    double sharing;
    struct profile_structure structure;
    size_t lifetime_count;
    struct profile_lifetime lifetimes[PROFILE_MAX_LIFETIMES];
};

struct profile {
    char name[PROFILE_NAME_BYTES];
    size_t phase_count;
    struct profile_phase phases[PROFILE_MAX_PHASES];
};

[[nodiscard]] bool profile_read(const char *path, struct profile *profile, struct tri_error *error);

/* Reads a profile, and compiles it for the scale, thread count and length of `plan`. */
[[nodiscard]] bool profile_load(const char *path, const struct workload_plan *plan,
                                struct compiled_profile *compiled, struct tri_error *error);

#endif
