#include "shard.h"

#include <ctype.h>
#include <stdlib.h>

bool parse_shard(const char *text, struct shard *shard, struct tri_error *error) {
    *shard = (struct shard){.count = 1};
    if (!text)
        return true;
    char *end;
    const uint64_t ordinal = strtoull(text, &end, 10);
    const uint64_t count = *end == '/' && isdigit((unsigned char)end[1]) ? strtoull(end + 1, &end, 10) : 0;
    if (*end || ordinal < 1 || ordinal > count || count > MAX_SHARDS)
        return tri_fail(error, TRI_BAD_INPUT,
                        "--shard takes I/N, with I from 1 to N and N at most %d, such as 2/8, not '%s'",
                        MAX_SHARDS, text);
    *shard = (struct shard){.index = ordinal - 1, .count = count};
    return true;
}
