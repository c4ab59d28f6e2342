/* Tests the results, options and error messages of `tricolor run --profile`. */
#include "support/profile_harness.h"

TestSuite(profile_runs, .timeout = TRI_TEST_SECONDS);

static constexpr size_t CHECKSUM_BYTES = 17;

struct run_metrics {
    char checksum[CHECKSUM_BYTES];
    double ops;
    double heap_mib;
    double wall_ms;
};

static struct run_metrics run_profile(const char *path, const char *options) {
    const struct cli_result run = run_cli("run --json --profile %s %s", path, options);
    json_t *const json = parse_cli_json(&run);
    struct run_metrics metrics = {.ops = get_json_number(json, "ops"),
                                  .heap_mib = get_json_number(json, "heap_mib"),
                                  .wall_ms = get_json_number(json, "wall_ms")};
    snprintf(metrics.checksum, CHECKSUM_BYTES, "%s", get_json_string(json, "checksum"));
    json_decref(json);
    return metrics;
}

/* The phases are short, so threads are often in different ones. */
Test(profile_runs, the_checksum_is_the_same_under_every_collector_however_threads_race) {
    const char *const path = write_profile_file(
        "{'live': '300k', 'allocate': '1m', 'sharing': '80%', 'mutations_per_kib': 4,"
        " 'sizes': [{'size': 24}, {'min': 32, 'max': 200}],"
        " 'lifetimes': [{'lifetime': 'live'}, {'lifetime': '1m', 'shape': 'list'}, {'lifetime': "
        "'forever', 'weight': 0.02}],"
        " 'phases': [{}, {'live': '8k'}, {'live': '1m'}, {'shape': 'graph'}, {'live': 0}, "
        "{'shape': 'array'}]}");
    const struct run_metrics expected = run_profile(path, "--threads 4 --length 8");
    for (const struct tri_collector *const *each = tri_collectors; *each; each++) {
        char options[256];
        snprintf(
            options, sizeof options,
            "--threads 4 --length 8 --collector %s -Xmx%s -XX:+UnlockDiagnosticVMOptions -XX:+VerifyAfterGC",
            (*each)->name, (*each)->traits & TRI_COLLECTS ? "16m" : "256m");
        const struct run_metrics metrics = run_profile(path, options);
        cr_expect_str_eq(metrics.checksum, expected.checksum, "%s", options);
        cr_expect_eq(metrics.ops, expected.ops, "%s", options);
    }
}

Test(profile_runs, scale_length_threads_and_seed_apply) {
    const char *const path =
        write_profile_file("{'live': '10m', 'allocate': '8m', 'sizes': '1k', 'objects': 1}");
    const struct run_metrics baseline = run_profile(path, "");
    cr_expect_eq(baseline.ops, 8192);
    cr_expect_eq(run_profile(path, "--length 3").ops, 3 * 8192);
    cr_expect_eq(run_profile(path, "--threads 4").ops, 8192);
    const struct run_metrics reseeded = run_profile(path, "--seed 2");
    cr_expect_str_neq(reseeded.checksum, baseline.checksum);
    const struct run_metrics doubled = run_profile(path, "--scale 200");
    cr_expect_eq(doubled.ops, 2 * 8192);
    cr_expect_float_eq(doubled.heap_mib - baseline.heap_mib, 30, 2.1);
}

Test(profile_runs, the_rate_limit_applies_across_phases_with_different_sizes) {
    const char *const path = write_profile_file(
        "{'objects': 1, 'phases': [{'allocate': '64k', 'sizes': '4k'}, {'allocate': '64k'}]}");
    const struct run_metrics metrics = run_profile(path, "--rate 10000");
    cr_expect_geq(metrics.wall_ms, metrics.ops / 10);
}

Test(profile_runs, the_shipped_profiles_fit_their_default_heaps) {
    static const char *const names[] = {"web-service", "batch-job", "leak"};
    for (size_t i = 0; i < TRI_COUNT(names); i++) {
        const struct cli_result run =
            run_cli("run --profile %s/profiles/%s.json --scale 3 --threads 2", TRI_TEST_SOURCE_DIR, names[i]);
        cr_expect_eq(run.status, TRI_OK, "%s", run.err);
        cr_expect_eq(strncmp(run.out, names[i], strlen(names[i])), 0, "%s", run.out);
    }
}

Test(profile_runs, a_leak_exhausts_a_heap_that_fits_the_live_set) {
    const struct cli_result run =
        run_cli("run --profile %s/profiles/leak.json --scale 5 -Xmx10m", TRI_TEST_SOURCE_DIR);
    expect_failure(&run, TRI_OUT_OF_MEMORY, "leak does not fit in 10 MiB");
}

Test(profile_runs, encodings_and_unit_spellings_are_equivalent) {
    const struct run_metrics expected = run_profile(write_profile_file("{'allocate': 1572864}"), "");
    static const char *const texts[] = {
        "\xEF\xBB\xBF{\r\n\t'allocate': '1536k'\r\n}\r\n", "{'allocate': '1.5m'}", "{'allocate': '1.5 MiB'}",
        "{'allocate': '1.5MB', 'shape': 'Tree', 'objects': '7', 'sizes': '64 B'}"};
    for (size_t i = 0; i < TRI_COUNT(texts); i++) {
        const struct run_metrics actual = run_profile(write_profile_file(texts[i]), "");
        cr_expect_str_eq(actual.checksum, expected.checksum, "%s", texts[i]);
    }
}

Test(profile_runs, one_size_range_or_lifetime_needs_no_list) {
    const struct run_metrics expected =
        run_profile(write_profile_file("{'allocate': '1m', 'sizes': [{'min': 64, 'max': '1k'}], 'lifetimes': "
                                       "[{'lifetime': '64k', 'objects': 3}]}"),
                    "");
    const struct run_metrics actual =
        run_profile(write_profile_file("{'allocate': '1m', 'sizes': {'min': 64, 'max': '1k'}, 'lifetimes': "
                                       "{'lifetime': '64k', 'objects': 3}}"),
                    "");
    cr_expect_str_eq(actual.checksum, expected.checksum);
}

Test(profile_runs, errors_report_their_line_and_json_path) {
    static const char *const cases[][2] = {
        {"{\n'phases': [\n{'name': 'a \\' ] , {', 'sizes': [{'size': 24}]},\n{'live': 0,\n'sizes': 'big'}]}",
         ":5: phases[1].sizes: expected a size from 24 bytes to \"1g\", such as 64 or \"2k\", not \"big\"\n"},
        {"\xEF\xBB\xBF{\r\n'name': 'caf\xC3\xA9',\r\n'lifetime': 0}",
         ":3: lifetime: unknown key; did you mean \"lifetimes\"?"},
        {"{'phases': [{},\r{'phases': []}]}", ":2: phases[1].phases: unknown key"},
        {"{'sizes': [{'colour': 1}]}",
         "sizes[0].colour: unknown key; the valid keys are size, min, max, weight"},
        {"{'sizes': [{'size': 24},\n{'min': 64}]}", ":2: sizes[1].max: missing"},
        {"{'sizes': [{'min': 64,\n'max': 32\n}]}", ":2: sizes[0].max: expected at least min, not 32\n"},
        {"{'sizes': [{'size': 64, 'max': 99}]}", "specify either size, or min and max"},
        {"{'sizes': [{'size': 64, 'weight': 0}]}", "sizes: every weight is 0"},
        {"{'sizes': {'min': 64,\n'max': 32}}", ":2: sizes.max: expected at least min, not 32\n"},
        {"{'sizes': [64]}", "sizes[0]: expected an object in braces, not 64\n"},
        {"{'live': 64}", "live: expected 0 or a size from \"1k\" to \"1t\", such as \"64m\", not 64\n"},
        {"{'live': '1,024k'}", "not \"1,024k\""},
        {"{'live': '2t'}", "not \"2t\""},
        {"{'allocate': null}", "not null"},
        {"{'lifetimes': '100ms'}", "an amount of allocation"},
        {"{'lifetimes': [{'lifetime': 'live'},\n{'lifetime': 'live'}]}",
         ":2: lifetimes[1].lifetime: only one"},
        {"{'lifetimes': [{},{},{},{},{},{},{},{},{}]}", "expected a list of 1 to 8 objects, not a list of 9"},
        {"{'sharing': 10}", "sharing: expected a fraction from 0 to 1"},
        {"{'objects': 2.5}", "objects: expected an integer"},
        {"{'shape': 'ring'}", "shape: expected \"list\", \"tree\", \"array\" or \"graph\", not \"ring\""},
        {"{'name': 'a\\nb'}", "name: expected one line"},
        {"{'phases': []}", "phases: expected a list of 1 to 64"},
        {"[]", ":1: expected an object"},
        {"{'live': 0,\n'live': 0}", ":2: duplicate object key"},
        {"{'live': 0,\n}", "no comma after the last item"},
        {"{'phases': [{},]}", "no comma after the last item"},
        {"{\n// warm\n}", "JSON has no comments"},
        {"{'live': 64m}", "is not quoted"},
        {" \n", "it is empty"},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        const struct cli_result run = run_cli("run --profile %s", write_profile_file(cases[i][0]));
        expect_failure(&run, TRI_BAD_INPUT, cases[i][1]);
    }
}

Test(profile_runs, invalid_profile_arguments_are_rejected) {
    static const char *const cases[][2] = {
        {"--profile /nonexistent.json", "'/nonexistent.json': No such file"},
        {"--profile /", "Is a directory"},
        {"--profile /dev/zero", "larger than 1 MiB"},
        {"--profile /proc/self/cmdline", "UTF-16 or binary"},
        {"--profile /dev/null trees", "not both"},
        {"profile", "unknown workload 'profile'"},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        const struct cli_result run = run_cli("run %s", cases[i][0]);
        expect_failure(&run, TRI_BAD_INPUT, cases[i][1]);
    }
}
