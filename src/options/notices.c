/* What a heap prints about its options at startup: warnings, skipped options and PrintFlagsFinal. */
#include "options/settings.h"

#include "options/values.h"
#include "platform/write_guard.h"

#include <inttypes.h>
#include <stdlib.h>

static void print_skipped_options(const char *heading, const struct tri_strings *skipped) {
    if (skipped->count == 0)
        return;
    fprintf(stderr, "  %s:", heading);
    for (size_t i = 0; i < skipped->count; i++)
        fprintf(stderr, " %s", skipped->items[i]);
    fputc('\n', stderr);
}

static void print_value(FILE *out, const struct tri_value *value) {
    static const char *const locks[] = {
        [TRI_FLAG_PRODUCT] = "{product}",
        [TRI_FLAG_DIAGNOSTIC] = "{diagnostic}",
        [TRI_FLAG_EXPERIMENTAL] = "{experimental}",
    };
    static const char *const origins[] = {
        [TRI_FROM_TABLE] = "default",
        [TRI_FROM_ERGONOMICS] = "ergonomic",
        [TRI_FROM_FLAGS_FILE] = "config file",
        [TRI_FROM_USER] = "command line",
    };
    const struct tri_flag *flag = value->flag;
    fprintf(out, "%9s %-40s = ", tri_flag_get_type_name(flag), flag->name);
    if (flag->type == TRI_FLAG_BOOL)
        fprintf(out, "%-30s", value->integer ? "true" : "false");
    else if (flag->type == TRI_FLAG_REAL)
        fprintf(out, "%-30f", value->real);
    else if (flag->type == TRI_FLAG_TEXT)
        fprintf(out, "%-30s", value->text);
    else
        fprintf(out, "%-30" PRId64, value->integer);
    fprintf(out, " %20s {%s%s}\n", locks[flag->lock], origins[value->origin],
            value->is_adjusted ? ", ergonomic" : "");
}

static int compare_flag_names(const void *a, const void *b) {
    return strcmp(((const struct tri_value *)a)->flag->name, ((const struct tri_value *)b)->flag->name);
}

static void print_final_flags(const struct tri_settings *settings) {
    struct tri_value sorted[settings->count];
    memcpy(sorted, settings->values, settings->count * sizeof *sorted);
    qsort(sorted, settings->count, sizeof *sorted, compare_flag_names);
    fputs("[Global flags]\n", settings->console);
    for (size_t i = 0; i < settings->count; i++)
        print_value(settings->console, &sorted[i]);
    fflush(settings->console);
}

void tri_settings_print_notices(const struct tri_settings *settings) {
    if (settings->is_silent)
        return;
    TRI_GUARD_WRITES();
    for (size_t i = 0; i < settings->warnings.count; i++)
        tri_print_warning(settings->warnings.items[i]);
    if (settings->skipped_gc.count + settings->skipped_other.count > 0)
        fprintf(stderr, "Tricolor notice: Skipped options that have no effect under %s\n",
                settings->collector->name);
    print_skipped_options("GC flags", &settings->skipped_gc);
    print_skipped_options("Other JVM options", &settings->skipped_other);
    if (tri_flag_bool(settings, "PrintFlagsFinal"))
        print_final_flags(settings);
}
