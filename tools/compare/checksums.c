#include "checksums.h"

#include "notes.h"

#include "util/text.h"

/* The first successful run that did the same work as `group`. */
struct reference_run {
    const struct group *group;
    const struct combination_summary *combination;
    const struct run_record *run;
    bool has_mismatch;
};

struct reference_list {
    LIST_MEMBERS(struct reference_run);
};

static struct reference_run *find_or_add_reference(struct arena *arena, struct reference_list *references,
                                                   struct reference_run candidate) {
    FOR_EACH_ITEM (reference, *references)
        if (has_same_work(reference->group, candidate.group))
            return reference;
    APPEND_ITEM(arena, *references, candidate);
    return &references->items[references->count - 1];
}

static const char *describe_checksum(struct arena *arena, const struct reference_run *reference) {
    return format_string(arena, "%s under %s (%s)", reference->run->outcome.result->checksum,
                         reference->combination->configuration_name, reference->run->relative_path);
}

static void compare_with_reference(struct summary *summary, struct reference_list *references,
                                   struct reference_run candidate) {
    struct arena *const arena = summary->arena;
    struct reference_run *const reference = find_or_add_reference(arena, references, candidate);
    if (reference->has_mismatch ||
        tri_is_same_string(reference->run->outcome.result->checksum, candidate.run->outcome.result->checksum))
        return;
    reference->has_mismatch = true;
    const char *const mismatch =
        format_string(arena, "checksums of %s with --threads %zu differ: %s, and %s",
                      candidate.group->workload, candidate.group->thread_count,
                      describe_checksum(arena, reference), describe_checksum(arena, &candidate));
    add_note(summary, "The %s. These runs did not compute the same result.", mismatch);
    if (!summary->checksum_mismatch)
        summary->checksum_mismatch = format_string(arena, "the %s", mismatch);
}

void compare_checksums(struct summary *summary) {
    struct reference_list references = {};
    FOR_EACH_COMBINATION (group, combination, summary)
        FOR_EACH_ITEM (run, combination->runs)
            if (run->outcome.result)
                compare_with_reference(
                    summary, &references,
                    (struct reference_run){.group = group, .combination = combination, .run = run});
}
