/* Iterates over the collectors, for tests that use the conformance suite's fixture. */
#ifndef TRICOLOR_TESTS_EACH_COLLECTOR_H
#define TRICOLOR_TESTS_EACH_COLLECTOR_H

#include "conformance/fixture.h"

#include <criterion/criterion.h>

/* Runs the following statement for each collector that has all of `required_traits`. */
#define FOR_EACH_COLLECTOR(collector, required_traits)                                       \
    for (const char *collector = find_next_collector(nullptr, required_traits); (collector); \
         (collector) = find_next_collector(collector, required_traits))

static inline const char *find_next_collector(const char *previous, unsigned required_traits) {
    for (const struct tri_collector *const *each = tri_collectors; *each; each++)
        if (((*each)->traits & required_traits) == required_traits &&
            (!previous || strcmp((*each)->name, previous) > 0))
            return (*each)->name;
    return nullptr;
}

#endif
