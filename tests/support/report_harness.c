#include "report_harness.h"

struct cli_result generate_report_page(const char *inputs) {
    remove("page.html");
    const struct cli_result run = run_cli("report %s -o page.html", inputs);
    cr_assert_eq(run.status, TRI_OK, "%s: %s", run.command, run.err);
    return run;
}

static json_t *make_phase_json(const char *name, bool stw, int count, double total_ms) {
    return json_pack("{ss sb si sf s[]}", "name", name, "stw", stw, "count", count, "total_ms", total_ms,
                     "steps");
}

static json_t *make_synthetic_result(int worker_count, int round) {
    const double plan_ms = 20.0 * (round + 1);
    const double copy_ms = 80.0 * (round + 1) / worker_count;
    const double mark_ms = 10.0 * (round + 1) / (worker_count == 1 ? 1 : 1 + round / 10.0);
    json_t *const young = make_phase_json("young", true, 10, copy_ms + plan_ms);
    json_object_set_new(young, "steps",
                        json_pack("[oo]", make_phase_json("copy", true, 10, copy_ms),
                                  make_phase_json("plan", true, 10, plan_ms)));
    return json_pack("{sf si sf si s[ooo] s[{ss si}] s{si} sn sn}", "wall_ms", 1000 + copy_ms, "cpu_ms", 2000,
                     "pause_total_ms", copy_ms + plan_ms, "pauses", 10, "phases", young,
                     make_phase_json("tiny", true, 10, 0.01),
                     make_phase_json("mark", false, worker_count, worker_count * mark_ms), "counters", "name",
                     "copied", "value", worker_count == 8 ? 2000 : 1000, "machine", "cpus", 4,
                     "stall_total_ms", "stall_max_ms");
}

void write_synthetic_scaling_results(void) {
    constexpr int CONFIGURATION_COUNT = 4;
    constexpr int ROUND_COUNT = 6;
    cr_assert_eq(
        run_cli("scaling --collectors cms --workers 1,2,4,8 --scale 1 --runs 6 --warmup 0 --out r").status,
        TRI_OK);
    for (int i = 0; i < CONFIGURATION_COUNT * ROUND_COUNT; i++) {
        char path[64];
        snprintf(path, sizeof path, "r/runs/%d-%d.json", i % CONFIGURATION_COUNT, i / CONFIGURATION_COUNT);
        json_auto_t *run = json_load_file(path, 0, nullptr);
        cr_assert_eq(json_object_update_new(
                         json_object_get(run, "result"),
                         make_synthetic_result(1 << i % CONFIGURATION_COUNT, i / CONFIGURATION_COUNT)),
                     0);
        cr_assert_eq(json_dump_file(run, path, 0), 0);
    }
}

const json_t *get_json_at_path(const json_t *root, const char *path) {
    for (const char *key = path; *key; key += strspn(key, "/")) {
        const size_t length = strcspn(key, "/");
        root = json_is_array(root) ? json_array_get(root, strtoul(key, nullptr, 10))
                                   : json_object_getn(root, key, length);
        cr_assert_not_null(root, "no JSON value at '%s' in the path '%s'", key, path);
        key += length;
    }
    return root;
}
