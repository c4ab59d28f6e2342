#include "builds.h"

#include "notes.h"

#include "common/provenance.h"
#include "util/text.h"

#include <stdio.h>

static void add_build_id(struct summary *summary, const char *build_id) {
    if (!build_id)
        summary->lacks_build_id = true;
    else if (!contains_string(summary->build_ids, build_id))
        APPEND_ITEM(summary->arena, summary->build_ids, build_id);
}

static void check_copied_minimum_heap(struct summary *summary, const struct minimum_heap *minimum) {
    FOR_EACH_ITEM (build_id, summary->build_ids)
        if (!minimum->build_id || !tri_is_same_string(minimum->build_id, *build_id))
            add_note(summary,
                     "--repeat copied the minimum heaps from another build (%s), to keep the heap sizes. To "
                     "measure them again, give the plan's options instead of --repeat.",
                     minimum->build_id ? minimum->build_id : "no build id");
}

void collect_build_ids(struct summary *summary) {
    FOR_EACH_COMBINATION (group, combination, summary)
        if (combination->source == SOURCE_TRICOLOR)
            FOR_EACH_ITEM (run, combination->runs)
                add_build_id(summary, run->build_id);
    FOR_EACH_ITEM (minimum, summary->minimum_heaps)
        if (!minimum->is_copied)
            add_build_id(summary, minimum->build_id);
    FOR_EACH_ITEM (minimum, summary->minimum_heaps)
        if (minimum->is_copied)
            check_copied_minimum_heap(summary, minimum);

    if (summary->build_ids.count > 1)
        add_note(summary, "The results come from more than one build of Tricolor: %s.",
                 join_with_and(summary->arena, summary->build_ids));
    else if (summary->builds.count > 1 || (summary->build_ids.count && summary->lacks_build_id))
        add_note(summary, "The results come from more than one build of Tricolor.");
    if (summary->lacks_build_id)
        add_note(summary, "Results without a build id come from an earlier build of Tricolor. --repeat "
                          "measures them again in a new directory.");
}

bool check_current_build(const struct summary *summary, struct tri_error *error) {
    const char *const directory = summary->comparison->directory;
    const struct build_id current = get_build_id();
    FOR_EACH_ITEM (build_id, summary->build_ids)
        if (!tri_is_same_string(*build_id, current.hex))
            return tri_fail(
                error, TRI_BAD_INPUT,
                "%s has results of build %s, and this is build %s; use '--repeat %s --out NEW_DIR' "
                "to measure this build, or --summarise to print the stored results",
                directory, *build_id, current.hex, directory);
    if (summary->lacks_build_id)
        fprintf(
            stderr,
            "tricolor: warning: %s has results of an earlier build with no build id, which are reused; use "
            "'--repeat %s --out NEW_DIR' to measure only this build, %s\n",
            directory, directory, current.hex);
    return true;
}

bool check_single_build(const struct summary *summary, struct tri_error *error) {
    const char *const directory = summary->comparison->directory;
    return summary->build_ids.count <= 1 ||
           tri_fail(
               error, TRI_BAD_INPUT,
               "%s mixes results of builds %s and %s; use '--repeat %s --out NEW_DIR' to measure one build",
               directory, summary->build_ids.items[0], summary->build_ids.items[1], directory);
}
