/* Times operations that no workload isolates, and worst-case object graphs, under each collector. */
#include "table.h"

#include "common/arguments.h"
#include "util/text.h"

static const char USAGE[] = "usage: tricolor-micro [--cases A,B] [--collectors A,B] [--scale PERCENT] "
                            "[--generic] [JVM-STYLE OPTIONS]\n"
                            "A case is named in full, or by what precedes a dash:\n";

struct request {
    const char *cases; /* null for all */
    const char *collectors;
    uint64_t scale;
    bool is_generic;
    bool show_help;
    struct tri_strings jvm_options;
};

/* Returns case `index` compiled for `barrier`, or null past the last. Every barrier has the same order of
 * cases. */
static const struct micro_case *get_case(size_t index, const char *barrier) {
    const struct suite *const *inlined = inline_suites;
    while (inlined[1] && !tri_is_same_string((*inlined)->barrier, barrier))
        inlined++; /* the last is the generic one */
    const struct suite *const suites[] = {*inlined, &array_suite, &reference_suite, &thread_suite,
                                          &shape_suite};
    for (size_t i = 0; i < TRI_COUNT(suites); i++)
        for (const struct micro_case *each = suites[i]->cases; each->name; each++)
            if (index-- == 0)
                return each;
    return nullptr;
}

static const char *get_case_name(size_t index) {
    return get_case(index, nullptr) ? get_case(index, nullptr)->name : nullptr;
}

static const char *get_collector_name(size_t index) {
    return tri_collectors[index] ? tri_collectors[index]->name : nullptr;
}

/* ---- Comma-separated lists ---- */

static const char *get_next_item(const char *item) {
    return strchr(item, ',') ? strchr(item, ',') + 1 : nullptr;
}

static bool matches_name(const char *item, const char *name) {
    const size_t length = strcspn(item, ",");
    return strncasecmp(item, name, length) == 0 && (!name[length] || name[length] == '-');
}

static bool is_selected(const char *list, const char *name) {
    for (const char *item = list; item; item = get_next_item(item))
        if (matches_name(item, name))
            return true;
    return !list;
}

static bool check_list(const char *list, const char *kind, const char *(*get_name)(size_t index),
                       struct tri_error *error) {
    for (const char *item = list; item; item = get_next_item(item)) {
        size_t index = 0;
        while (get_name(index) && !matches_name(item, get_name(index)))
            index++;
        if (!get_name(index))
            return tri_fail(error, TRI_BAD_INPUT, "there is no %s '%.*s'; see --help", kind,
                            (int)strcspn(item, ","), item);
    }
    return true;
}

/* ---- Running ---- */

static void add_column(const struct request *request, size_t index, const struct tri_collector *collector,
                       struct table *table) {
    TRI_CHECK(table->column_count < MAX_COLUMNS, "there are more than %d collectors", MAX_COLUMNS);
    struct column *const column = &table->columns[table->column_count++];
    column->collector = collector->name;
    for (size_t i = 0; i < table->size_count; i++)
        run_trial(
            &(struct trial){.benchmark = get_case(index, request->is_generic ? nullptr : collector->barrier),
                            .collector = collector,
                            .size = table->sizes[i],
                            .scale = request->scale,
                            .jvm_options = tri_strings_get_items(&request->jvm_options)},
            column->medians[i]);
}

static void run_case(const struct request *request, size_t index) {
    const struct micro_case *const benchmark = get_case(index, nullptr);
    struct table table = {.benchmark = benchmark};
    for (size_t i = 0; i < MAX_SIZES && benchmark->sizes[i]; i++)
        table.sizes[table.size_count++] = benchmark->is_unscaled
                                              ? benchmark->sizes[i]
                                              : tri_divide_up(benchmark->sizes[i] * request->scale, 100);
    for (const struct tri_collector *const *each = tri_collectors; *each; each++)
        if (is_selected(request->collectors, (*each)->name) &&
            ((*each)->traits & benchmark->traits) == benchmark->traits)
            add_column(request, index, *each, &table);
    if (table.column_count)
        print_table(&table);
    else
        printf("%s: applies to none of these collectors\n\n", benchmark->name);
}

static void print_help(void) {
    fputs(USAGE, stdout);
    for (size_t i = 0; get_case_name(i); i++)
        printf("  %-18s%s\n", get_case_name(i), get_case(i, nullptr)->summary);
    fputs("Collectors:", stdout);
    for (size_t i = 0; get_collector_name(i); i++)
        printf(" %s", get_collector_name(i));
    putchar('\n');
}

static bool run_command_line(const char *const *words, struct request *request, struct tri_error *error) {
    const struct argument arguments[] = {
        {"--cases", .text = &request->cases},
        {"--collectors", .text = &request->collectors},
        {"--scale", .integer = &request->scale, .min = 1, .max = 400},
        {"--generic", .flag = &request->is_generic},
        {"--help", .flag = &request->show_help},
        {.list = &request->jvm_options},
    };
    if (!parse_arguments(words, arguments, nullptr, error) ||
        !check_list(request->cases, "case", get_case_name, error) ||
        !check_list(request->collectors, "collector", get_collector_name, error))
        return false;
    if (request->show_help)
        print_help();
    for (size_t i = 0; !request->show_help && get_case_name(i); i++)
        if (is_selected(request->cases, get_case_name(i)))
            run_case(request, i);
    return true;
}

int main(int, char **words) {
    struct request request = {.scale = 100};
    struct tri_error error;
    const bool succeeded = run_command_line((const char *const *)words + 1, &request, &error);
    tri_strings_free(&request.jvm_options);
    if (!succeeded)
        fprintf(stderr, "tricolor-micro: %s\n", error.message);
    return succeeded ? TRI_OK : (int)error.status;
}
