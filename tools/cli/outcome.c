/* The figures that both formats derive from a run's measurements. */
#include "outcome.h"

#include "analysis/rate.h"

uint64_t outcome_get_gc_cpu_ns(const struct outcome *outcome) {
    const struct workload_result *const result = &outcome->result;
    uint64_t program_cpu_ns = result->mutator_cpu_ns;
    for (size_t i = 0; i < result->gc.reading_count; i++)
        if (strcmp(result->gc.readings[i].counter->name, "mutator-gc-cpu") == 0)
            program_cpu_ns = tri_saturating_sub(program_cpu_ns, result->gc.readings[i].value);
    return tri_saturating_sub(result->cpu_ns, program_cpu_ns);
}

bool outcome_is_behind_rate(const struct outcome *outcome) {
    const struct workload_result *const result = &outcome->result;
    const double wall_s = (double)(result->end_ns - result->start_ns) / TRI_NS_PER_S;
    return is_behind_rate(outcome->plan.rate, result->ops, wall_s);
}
