/* Prints the flag tables, either for a terminal or as docs/flags.md. */
#include "options/catalog.h"
#include "util/saved_errno.h"

#include <inttypes.h>

static constexpr size_t TERMINAL_COLUMNS = 100;
static constexpr int INDENT_COLUMNS = 6;

/* The text that describes one flag. */
struct description {
    const char *syntax;
    const char *default_value;
    const char *range; /* May be empty. */
    const char *help;
};

struct format {
    const char *heading; /* The printf format of a table's heading. Its argument is the title. */
    const char *counters_heading;
    const char *counter_row; /* The printf format of a counter. Its arguments are the name, unit and help. */
    void (*print_flag)(FILE *out, const struct description *description);
};

static const char *describe_integer(struct tri_strings *strings, const struct tri_flag *flag, int64_t value) {
    static const char *const suffixes[] = {"", "k", "m", "g", "t"};
    size_t power = 0;
    for (; flag->type == TRI_FLAG_SIZE && value && value % 1024 == 0 && power + 1 < TRI_COUNT(suffixes);
         power++)
        value /= 1024;
    return tri_strings_add(strings, "%" PRId64 "%s", value, suffixes[power]);
}

static const char *describe_default(struct tri_strings *strings, const struct tri_flag *flag) {
    if (flag->derived)
        return flag->derived;
    if (flag->type == TRI_FLAG_BOOL)
        return flag->default_value ? "on" : "off";
    return flag->type == TRI_FLAG_TEXT ? "none" : describe_integer(strings, flag, flag->default_value);
}

static const char *describe_range(struct tri_strings *strings, const struct tri_flag *flag) {
    const bool is_unbounded = flag->max == INT64_MAX;
    if (flag->type == TRI_FLAG_BOOL || flag->type == TRI_FLAG_TEXT || (is_unbounded && flag->min == 0))
        return "";
    const char *max = describe_integer(strings, flag, flag->max);
    if (flag->min == INT64_MIN)
        return tri_strings_add(strings, "at most %s", max);
    const char *min = describe_integer(strings, flag, flag->min);
    return is_unbounded ? tri_strings_add(strings, "at least %s", min)
                        : tri_strings_add(strings, "%s to %s", min, max);
}

static struct description describe_flag(struct tri_strings *strings, const struct tri_flag *flag) {
    static const char *const placeholders[] = {
        [TRI_FLAG_BOOL] = "",     [TRI_FLAG_INT] = "=N",     [TRI_FLAG_SIZE] = "=SIZE",
        [TRI_FLAG_REAL] = "=N.N", [TRI_FLAG_TEXT] = "=NAME",
    };
    static const char *const lock_hints[] = {
        [TRI_FLAG_PRODUCT] = "",
        [TRI_FLAG_DIAGNOSTIC] = " Needs -XX:+UnlockDiagnosticVMOptions.",
        [TRI_FLAG_EXPERIMENTAL] = " Needs -XX:+UnlockExperimentalVMOptions.",
    };
    const char *period = *flag->help && flag->help[strlen(flag->help) - 1] != '.' ? "." : "";
    const char *alias = flag->alias ? tri_strings_add(strings, " Also called %s.", flag->alias) : "";
    return (struct description){
        .syntax = tri_strings_add(strings, "-XX:%s%s%s", flag->type == TRI_FLAG_BOOL ? "+" : "", flag->name,
                                  placeholders[flag->type]),
        .default_value = describe_default(strings, flag),
        .range = describe_range(strings, flag),
        .help = tri_strings_add(strings, "%s%s%s%s", flag->help, period, alias, lock_hints[flag->lock]),
    };
}

static void print_wrapped(FILE *out, const char *text) {
    while (*text) {
        size_t length = strlen(text);
        if (length > TERMINAL_COLUMNS - INDENT_COLUMNS) {
            const char *space = memrchr(text, ' ', TERMINAL_COLUMNS - INDENT_COLUMNS + 1);
            length = space ? (size_t)(space - text) : strcspn(text, " ");
        }
        fprintf(out, "%*s%.*s\n", INDENT_COLUMNS, "", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

static void print_terminal_entry(FILE *out, const struct description *flag) {
    fprintf(out, "  %s  [%s%sdefault: %s]\n", flag->syntax, flag->range, *flag->range ? "; " : "",
            flag->default_value);
    print_wrapped(out, flag->help);
}

static void print_markdown_row(FILE *out, const struct description *flag) {
    fprintf(out, "| `%s` | %s | %s | %s |\n", flag->syntax, flag->default_value, flag->range, flag->help);
}

static bool has_table(const struct tri_collector *collector, const struct tri_flag_table *table) {
    const struct tri_flag_table *const *tables = tri_get_collector_flag_tables(collector);
    while (*tables && *tables != table)
        tables++;
    return *tables != nullptr;
}

/* `owner` is the collector being described, or null for the runtime. A table that several collectors share is
 * printed only under the first of them. */
static void print_table(FILE *out, const struct format *format, const struct tri_flag_table *table,
                        const struct tri_collector *owner, struct tri_strings *strings) {
    const char *collector_names = nullptr;
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++) {
        if (!has_table(*collector, table))
            continue;
        const char *name = (*collector)->name;
        if (!collector_names && *collector != owner)
            return;
        collector_names = collector_names ? tri_strings_add(strings, "%s, %s", collector_names, name) : name;
    }
    fprintf(out, format->heading,
            collector_names ? tri_strings_add(strings, "%s (%s)", table->title, collector_names)
                            : table->title);
    for (size_t i = 0; i < table->count; i++) {
        const struct description description = describe_flag(strings, &table->flags[i]);
        format->print_flag(out, &description);
    }
}

static void print_selectors(FILE *out, const struct format *format, struct tri_strings *strings) {
    fprintf(out, format->heading, "Choosing the collector");
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++) {
        const char *help =
            tri_strings_add(strings, "Selects %s: %s", (*collector)->name, (*collector)->summary);
        const struct tri_flag selector = TRI_BOOL_FLAG((*collector)->selected_by, false, help);
        if (selector.name) {
            const struct description description = describe_flag(strings, &selector);
            format->print_flag(out, &description);
        }
    }
}

static void print_counters(FILE *out, const struct format *format, const struct tri_counter *const *counters,
                           const char *owner, struct tri_strings *strings) {
    for (; counters && *counters; counters++)
        fprintf(out, format->counter_row, (*counters)->name, (*counters)->unit,
                owner ? tri_strings_add(strings, "%s Under %s.", (*counters)->help, owner)
                      : (*counters)->help);
}

static void print_flags(FILE *out, const struct format *format) {
    struct tri_strings strings = {};
    print_selectors(out, format, &strings);
    for (const struct tri_flag_table *const *table = tri_runtime_flags; *table; table++)
        print_table(out, format, *table, nullptr, &strings);
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++)
        for (const struct tri_flag_table *const *table = tri_get_collector_flag_tables(*collector); *table;
             table++)
            print_table(out, format, *table, *collector, &strings);
    fputs(format->counters_heading, out);
    print_counters(out, format, tri_common_counters, nullptr, &strings);
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++)
        print_counters(out, format, (*collector)->counters, (*collector)->name, &strings);
    tri_strings_free(&strings);
}

void tri_flags_print_help(FILE *out) {
    TRI_PRESERVE_ERRNO();
    fputs("-XX:+Name turns a flag on and -XX:-Name turns it off. A SIZE may end in k, m, g or t.\n", out);
    print_flags(out,
                &(struct format){"\n%s:\n", "\nCounters:\n", "  %s  [%s]\n      %s\n", print_terminal_entry});
}

void tri_flags_print_markdown(FILE *out) {
    TRI_PRESERVE_ERRNO();
    fputs("# Flags\n\n"
          "This page is the output of `tricolor help flags --markdown`. `-XX:+Name` turns a flag on and "
          "`-XX:-Name` turns it off.\n"
          "A SIZE may end in `k`, `m`, `g` or `t`. [Options](options.md) has the rest of the syntax.\n",
          out);
    print_flags(out, &(struct format){"\n## %s\n\n| Flag | Default | Range | Meaning |\n|---|---|---|---|\n",
                                      "\n## Counters\n\n| Counter | Unit | Meaning |\n|---|---|---|\n",
                                      "| `%s` | %s | %s |\n", print_markdown_row});
}
