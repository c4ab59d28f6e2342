/* Divides a campaign among independent processes. Each shard writes its result to a common output directory,
 * from which `--merge` combines the results. */
#ifndef TRICOLOR_CAMPAIGN_SHARDS_H
#define TRICOLOR_CAMPAIGN_SHARDS_H

#include "summary.h"

/* Stores the campaign's plan in `summary->output_directory`, or checks that the stored plan is the same. If
 * the directory already has this shard's result, prints its status and exits. Fails if the directory has a
 * result of another build. */
[[nodiscard]] bool begin_shard(const struct campaign_summary *summary, const struct campaign *campaign,
                               struct tri_error *error);

/* `result` is the object that --json prints. */
[[nodiscard]] bool save_shard_result(const struct campaign_summary *summary, json_t *result,
                                     struct tri_error *error);

/* Prints the combined results. Fails if any shard found a violation or has no result, or if the shards have
 * different build ids. */
[[nodiscard]] bool merge_shards(const char *directory, bool is_json, struct tri_error *error);

#endif
