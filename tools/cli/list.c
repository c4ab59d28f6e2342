/* `tricolor list`: prints one item per line, with the name first. */
#include "commands.h"

#include "demos/demo.h"
#include "util/text.h"
#include "workloads/driver.h"

#include <tricolor/collector.h>

static void print_item(const char *name, const char *summary, const char *suffix) {
    printf("%-12s %s%s\n", name, summary, suffix);
}

bool collector_has_fault(const struct tri_collector *collector, const char *fault) {
    return (collector->faults && tri_is_in_list(fault, collector->faults)) ||
           ((collector->traits & TRI_COLLECTS) && tri_is_in_list(fault, tri_common_faults));
}

/* Prints each of `faults` with the collectors that have it. Skips a fault if a collector before `first` has
 * it, because it has already been printed. */
static void print_faults(const char *const *faults, const struct tri_collector *const *first) {
    for (; faults && *faults; faults++) {
        const struct tri_collector *const *each = tri_collectors;
        while (each < first && !collector_has_fault(*each, *faults))
            each++;
        if (each < first)
            continue;
        printf("%-28s", *faults);
        for (char separator = ' '; *each; each++)
            if (collector_has_fault(*each, *faults)) {
                printf("%c%s", separator, (*each)->name);
                separator = ',';
            }
        putchar('\n');
    }
}

bool command_list(const char *const *argv, struct tri_error *error) {
    if (MATCHES_ARGUMENTS(argv, "collectors")) {
        for (const struct tri_collector *const *each = tri_collectors; *each; each++)
            print_item((*each)->name, (*each)->summary,
                       !((*each)->traits & TRI_COLLECTS)  ? " (needs -Xmx)"
                       : (*each)->traits & TRI_HALF_EMPTY ? " (uses half the heap)"
                                                          : "");
    } else if (MATCHES_ARGUMENTS(argv, "workloads")) {
        for (const struct workload *const *each = workloads; *each; each++)
            if (workload_is_listed(*each))
                print_item((*each)->name, (*each)->summary, "");
    } else if (MATCHES_ARGUMENTS(argv, "demos")) {
        for (const struct demo *const *each = demos; *each; each++)
            print_item((*each)->name, (*each)->summary, "");
    } else if (MATCHES_ARGUMENTS(argv, "faults")) {
        print_faults(tri_common_faults, tri_collectors);
        for (const struct tri_collector *const *each = tri_collectors; *each; each++)
            print_faults((*each)->faults, each);
    } else if (MATCHES_ARGUMENTS(argv, "contracts")) {
        list_contracts();
    } else if (MATCHES_ARGUMENTS(argv, "scenarios")) {
        return list_scenarios(error);
    } else {
        return tri_fail(error, TRI_BAD_INPUT,
                        "usage: tricolor list collectors|workloads|demos|faults|scenarios|contracts");
    }
    return true;
}
