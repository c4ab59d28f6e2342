#include "plan.h"

#include "util/integer.h"
#include "util/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

static constexpr int MAX_HEAP_MULTIPLE = 10'000;

bool parse_heap_size(const char *text, struct heap_size *size) {
    *size = (struct heap_size){.name = text};
    if (!isdigit((unsigned char)text[0]))
        return tri_is_same_string(text, "default");
    int64_t bytes = 0;
    if (tri_parse_integer(text, &bytes)) {
        size->mib = tri_divide_up((size_t)bytes, TRI_MIB);
        return (size_t)bytes >= HEAP_ALIGNMENT_MIB * TRI_MIB;
    }
    char *end;
    size->multiple = strtod(text, &end);
    return strcasecmp(end, "x") == 0 && size->multiple > 0 && size->multiple <= MAX_HEAP_MULTIPLE;
}

const char *find_flag_value(struct flag_list flags, const char *name) {
    FOR_EACH_ITEM (flag, flags)
        if (tri_is_same_string(flag->name, name))
            return flag->value;
    return nullptr;
}

struct flag_list copy_flags(struct arena *arena, struct flag_list flags) {
    struct flag_list copy = {};
    FOR_EACH_ITEM (flag, flags)
        APPEND_ITEM(arena, copy, *flag);
    return copy;
}

bool has_configuration(const struct plan *plan, const char *name) {
    FOR_EACH_ITEM (configuration, plan->configurations)
        if (tri_is_same_string(configuration->name, name))
            return true;
    return false;
}

bool has_workload(const struct plan *plan, const char *name) {
    FOR_EACH_ITEM (workload, plan->workloads)
        if (tri_is_same_string(workload->name, name))
            return true;
    return false;
}

bool has_increasing_worker_counts(const struct plan *plan) {
    const struct count_list counts = plan->worker_counts;
    for (size_t i = 1; i < counts.count; i++)
        if (counts.items[i] <= counts.items[i - 1] || counts.items[i] > PLAN_MAX_WORKERS)
            return false;
    return counts.count > 1 && counts.items[0] == 1;
}

bool check_plan_size(const struct plan *plan, const char *origin, struct tri_error *error) {
    return count_combinations(plan) <= PLAN_MAX_COMBINATIONS ||
           tri_fail(error, TRI_BAD_INPUT, "%s makes more than %zu combinations", origin,
                    PLAN_MAX_COMBINATIONS);
}

/* The multiplication stops once the product exceeds PLAN_MAX_COMBINATIONS, so that it cannot overflow. */
size_t count_combinations(const struct plan *plan) {
    const size_t axis_lengths[] = {plan->configurations.count, plan->heap_sizes.count, plan->rates.count,
                                   plan->thread_counts.count, plan->workloads.count};
    size_t count = 1;
    for (size_t i = 0; i < TRI_COUNT(axis_lengths) && count <= PLAN_MAX_COMBINATIONS; i++)
        count *= axis_lengths[i];
    return count;
}

/* Removes and returns the least significant digit of the mixed-radix `*index`. */
static size_t pop_digit(size_t *index, size_t radix) {
    const size_t digit = *index % radix;
    *index /= radix;
    return digit;
}

struct combination get_combination(const struct plan *plan, size_t index) {
    struct combination combination;
    combination.configuration = &plan->configurations.items[pop_digit(&index, plan->configurations.count)];
    combination.heap_size = &plan->heap_sizes.items[pop_digit(&index, plan->heap_sizes.count)];
    combination.rate = plan->rates.items[pop_digit(&index, plan->rates.count)];
    combination.thread_count = plan->thread_counts.items[pop_digit(&index, plan->thread_counts.count)];
    combination.workload = &plan->workloads.items[index];
    combination.workload_index = index;
    return combination;
}

size_t resolve_heap_mib(const struct heap_size *size, size_t minimum_heap_mib) {
    /* The product is first rounded to KiB, because in floating point 1.1 * 20 is slightly more than 22. */
    const double multiple_kib = round(size->multiple * (double)(minimum_heap_mib * TRI_KIB));
    return tri_round_up(size->mib + tri_divide_up((size_t)multiple_kib, TRI_KIB), HEAP_ALIGNMENT_MIB);
}
