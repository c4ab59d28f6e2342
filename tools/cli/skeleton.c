/* Embeds the tutorial's sources, so that the tutorial and `tricolor new` share one copy of the code. */
#include "skeleton.h"

#include "util/text.h"

static const char COLLECTOR_SOURCE[] = {
#embed "examples/tutorial/snapshot.c"
    , '\0'};

static const char SWEEPER_HEADER[] = {
#embed "examples/tutorial/sweeper.h"
    , '\0'};

static const char SPACE_HEADER[] = {
#embed "examples/tutorial/space.h"
    , '\0'};

static const char BARRIER_HEADER[] = {
#embed "examples/tutorial/barrier.h"
    , '\0'};

static const char CMAKE_LISTS[] = {
#embed "skeleton.cmake.in"
    , '\0'};

const struct skeleton_file skeleton_files[] = {
    {"%NAME%.c", COLLECTOR_SOURCE},
    {"barrier.h", BARRIER_HEADER},
    {"CMakeLists.txt", CMAKE_LISTS},
    {},
};

struct substitution {
    const char *pattern;
    const char *replacement;
    bool is_template; /* Whether `replacement` is expanded too. The user's values are not. */
};

void expand_template(FILE *output, const char *text, const struct skeleton_values *values) {
    const struct substitution substitutions[] = {
        /* The tutorial's shared headers are inlined, so that the whole collector is in one file. */
        {"#include \"sweeper.h\"\n", SWEEPER_HEADER, true},
        {"#include \"space.h\"\n", SPACE_HEADER, true},
        /* The tutorial's collector is renamed: its descriptor, and each string that starts with its name. */
        {"tri_collector_snapshot", "tri_collector_%ID%", true},
        {"\"snapshot", "\"%NAME%", true},
        {"%NAME%", values->name, false},
        {"%ID%", values->identifier, false},
        {"%HOME%", values->program_directory, false},
    };
    const struct substitution *const end = substitutions + TRI_COUNT(substitutions);
    while (*text) {
        const struct substitution *match = substitutions;
        const char *rest = nullptr;
        while (match < end && !(rest = tri_skip_prefix(text, match->pattern)))
            match++;
        if (!rest) {
            fputc(*text++, output);
            continue;
        }
        if (match->is_template)
            expand_template(output, match->replacement, values);
        else
            fputs(match->replacement, output);
        text = rest;
    }
}
