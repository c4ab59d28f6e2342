/* Identifies one of several processes that divide a job without communicating. */
#ifndef TRICOLOR_COMMON_SHARD_H
#define TRICOLOR_COMMON_SHARD_H

#include <tricolor/base.h>

constexpr int MAX_SHARDS = 100'000;

struct shard {
    uint64_t index; /* Zero-based. The command line and file names are one-based. */
    uint64_t count;
};

/* `text` is "I/N", or null for the whole job. */
[[nodiscard]] bool parse_shard(const char *text, struct shard *shard, struct tri_error *error);

#endif
