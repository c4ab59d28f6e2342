/* The output of `tricolor stress`: its text or JSON summary, the saved failure, and the Graphviz file. */
#ifndef TRICOLOR_CAMPAIGN_SUMMARY_H
#define TRICOLOR_CAMPAIGN_SUMMARY_H

#include "common/shard.h"
#include "stress/search.h"

struct campaign_summary {
    /* From the command line. A path is null if its option was not given. */
    bool is_json;
    uint64_t seed;
    const char *save_path;
    const char *dot_path;
    const char *output_directory; /* Receives the shard's result and its failure. */
    struct shard shard;

    uint64_t start_ns;
    bool should_save_by_default; /* Whether a failure is saved even if `save_path` is null. */
    bool has_timed_out;          /* Whether a scenario's search stopped before its last schedule. */
    char conclusion[256];        /* The last line of the text summary, or empty. */
    struct failure failure;
    struct coverage coverage;
};

void print_failure(FILE *out, const struct failure *failure);

/* Prints one line of JSON: an object with "seed", followed by the members of the object `members`. */
void print_json_line(const json_t *members, uint64_t seed);

/* Prints `summary`, writes its files, and exits with the command's status. */
[[noreturn]] void report_and_exit(struct campaign_summary *summary);

#endif
