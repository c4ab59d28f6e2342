/* Looking up flags by name. */
#include "options/catalog.h"

#include "util/suggestion.h"

const struct tri_flag_table *const *tri_get_collector_flag_tables(const struct tri_collector *collector) {
    static const struct tri_flag_table *const empty_list[] = {nullptr};
    return collector->flags ? collector->flags : empty_list;
}

const struct tri_flag *tri_find_flag_in_table(const struct tri_flag_table *table, const char *name) {
    for (size_t i = 0; i < table->count; i++)
        if (tri_is_same_string(table->flags[i].name, name) || tri_is_same_string(table->flags[i].alias, name))
            return &table->flags[i];
    return nullptr;
}

const struct tri_flag *tri_find_flag_in_tables(const struct tri_flag_table *const *tables, const char *name) {
    const struct tri_flag *flag = nullptr;
    for (; *tables && !flag; tables++)
        flag = tri_find_flag_in_table(*tables, name);
    return flag;
}

const struct tri_flag *tri_catalog_find_flag(const char *name) {
    const struct tri_flag *flag = tri_find_flag_in_tables(tri_runtime_flags, name);
    for (const struct tri_collector *const *collector = tri_collectors; *collector && !flag; collector++)
        flag = tri_find_flag_in_tables(tri_get_collector_flag_tables(*collector), name);
    return flag;
}

static void add_flag_candidates(struct tri_suggestion *suggestion,
                                const struct tri_flag_table *const *tables) {
    for (; *tables; tables++)
        for (size_t i = 0; i < (*tables)->count; i++)
            tri_suggestion_add_candidate(suggestion, (*tables)->flags[i].name);
}

struct tri_suggestion tri_catalog_suggest_flag(const char *input) {
    struct tri_suggestion suggestion = {.input = input};
    add_flag_candidates(&suggestion, tri_runtime_flags);
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++) {
        add_flag_candidates(&suggestion, tri_get_collector_flag_tables(*collector));
        if ((*collector)->selected_by)
            tri_suggestion_add_candidate(&suggestion, (*collector)->selected_by);
    }
    return suggestion;
}
