/* Copying arrays of references. */
#include "micro.h"

static void copy_array(const struct trial *t, tri_root to, tri_root from) {
    if (!tri_array_copy(t->m, tri_get(to), 0, tri_get(from), 0, t->size))
        check_condition(t, false, "tri_array_copy failed");
}

static void time_copies(struct trial *t) {
    const tri_root from = push_table(t, t->size);
    const tri_root to = push_array(t, t->size);
    const size_t pass_count = get_pass_count(t);
    tri_collect(t->m);
    if (t->benchmark->traits & TRI_CONCURRENT)
        begin_marking(t);
    while (begin_sample(t)) {
        for (size_t pass = 0; pass < pass_count; pass++)
            copy_array(t, to, from);
        record_sample(t, 0, restart_timer_ns(t) / (double)(pass_count * t->size));
    }
    verify_table(t, to);
}

#define OVER_ELEMENTS \
    .sizes = {8, 1000, 1000000}, .metrics = {"ns a slot"}, .live_bytes = TABLE_BYTES + sizeof(tri_slot)

static const struct micro_case cases[] = {
    {"copy", "copy an array of N references", time_copies, OVER_ELEMENTS},
    {"copy-marking", "the same, during concurrent marking", time_copies, OVER_ELEMENTS,
     .traits = TRI_CONCURRENT},
    {},
};

const struct suite array_suite = {TRI_BARRIER_NAME, cases};
