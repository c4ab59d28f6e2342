/* The limits of docs/limits.md: a value just within each limit is accepted, and one beyond it is rejected. */
#include "support/cli_harness.h"

#include <sys/stat.h>
#include <unistd.h>

TestSuite(limits, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .timeout = TRI_TEST_SECONDS);

static struct tri_heap *heap;
static struct tri_mutator *m;
static struct tri_error error;

static void create_heap_and_attach(const char *collector) {
    char options[64];
    snprintf(options, sizeof options, "-XX:Collector=%s -Xmx8m", collector);
    heap = tri_heap_create(options, &error);
    m = heap ? tri_attach(heap, &error) : nullptr;
    cr_assert(m, "%s", error.message);
}

static void detach_and_destroy_heap(void) {
    tri_detach(m);
    tri_heap_destroy(heap);
}

static void expect_allocation_error(tri_ref result, const char *expected_message) {
    cr_expect(tri_is_null(result));
    expect_substring(tri_allocation_error(m)->message, expected_message);
}

/* ---- Heaps ---- */

Test(limits, oversized_allocation_fails_without_a_collection) {
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++) {
        create_heap_and_attach((*collector)->name);
        expect_allocation_error(tri_new_bytes(m, TRI_MAX_LENGTH + 1), "is over the limit of 4294967295");
        expect_allocation_error(tri_new_words(m, SIZE_MAX), "is over the limit of 4294967295");
        expect_allocation_error(tri_new_pinned_array(m, TRI_WORDS, SIZE_MAX),
                                "is over the limit of 4294967295");
        expect_allocation_error(tri_intern(m, "", SIZE_MAX), "is over the limit of 4294967295");
        expect_allocation_error(tri_new_words(m, TRI_MAX_LENGTH), "in a heap of 8192 KiB");
        expect_allocation_error(tri_new_bytes(m, 8 * TRI_MIB), "in a heap of 8192 KiB");
        expect_allocation_error(tri_new_pinned_array(m, TRI_BYTES, 2 * TRI_MIB), "MaxPinnedSize is 2048 KiB");
        struct tri_statistics statistics;
        tri_heap_statistics(heap, &statistics);
        cr_expect_eq(statistics.pauses.count, 0, "%s", (*collector)->name);
        detach_and_destroy_heap();
    }
}

Test(limits, a_struct_has_at_most_1_gib) {
    tri_type type;
    create_heap_and_attach("epsilon");
    cr_expect(
        tri_define_type(heap, &(struct tri_layout){.name = "big", .size_bytes = TRI_GIB}, &type, &error));
    cr_expect_not(
        tri_define_type(heap, &(struct tri_layout){.name = "big", .size_bytes = TRI_GIB + 1}, &type, &error));
    expect_substring(error.message, "over the limit of 1073741824");
    detach_and_destroy_heap();
}

Test(limits, type_count_is_limited) {
    tri_array_type type;
    size_t count = 0;
    create_heap_and_attach("epsilon");
    while (tri_define_array_type(heap, &(struct tri_array_layout){.name = ""}, &type, &error))
        count++;
    cr_expect_eq(count, 4194291);
    expect_substring(error.message, "a heap has at most 4194291 types");
    detach_and_destroy_heap();
}

Test(limits, global_root_count_is_limited) {
    size_t count = 0;
    create_heap_and_attach("epsilon");
    while (tri_global_new(m, tri_null()))
        count++;
    cr_expect_eq(count, 1 << 26);
    expect_substring(tri_allocation_error(m)->message, "a heap has at most 67108864 global roots");
    detach_and_destroy_heap();
}

#ifndef TRI_PLAIN_MALLOC
Test(limits, heap_count_is_limited_and_recovers_after_destruction) {
    static struct tri_heap *heaps[2048];
    size_t count = 0;
    while (count < TRI_COUNT(heaps) &&
           (heaps[count] = tri_heap_create("-XX:Collector=epsilon -Xmx2m", &error)))
        count++;
    expect_substring(error.message, "about 2000 heaps at once");
    cr_expect_gt(count, 1500); /* jemalloc reserves four arenas for each CPU. */
    while (count)
        tri_heap_destroy(heaps[--count]);
    create_heap_and_attach("epsilon");
    detach_and_destroy_heap();
}
#endif

static void expect_creation_error(const char *collector, const char *option, const char *expected_message) {
    char options[128];
    snprintf(options, sizeof options, "-XX:Collector=%s -Xmx8m %s", collector, option);
    cr_assert_null(tri_heap_create(options, &error), "%s", options);
    cr_expect_eq(error.status, TRI_BAD_INPUT);
    expect_substring(error.message, expected_message);
}

Test(limits, out_of_range_sizes_and_thread_counts_are_rejected) {
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++) {
        const char *const name = (*collector)->name;
        expect_creation_error(name, "-Xmx9223372036854775807", "addressable by");
        expect_creation_error(name, "-Xmx9223372036854775808", "Invalid maximum heap size");
        expect_creation_error(name, "-XX:MaxPinnedSize=9223372036854775807",
                              "MaxPinnedSize (8796093022207 MiB) exceeds");
        expect_creation_error(name, "-XX:MaxThreadRoots=1073741825", "[ 16 ... 1073741824 ]");
        expect_creation_error(name, "-XX:ParallelGCThreads=1025", "[ 1 ... 1024 ]");
        if ((*collector)->traits & TRI_CONCURRENT)
            expect_creation_error(name, "-XX:ConcGCThreads=1025", "[ 0 ... 1024 ]");
    }
}

/* ---- Files ---- */

/* Writes `prefix`, followed by `repeat_count` copies of `padding`. */
static void write_padded_file(const char *path, const char *prefix, const char *padding,
                              size_t repeat_count) {
    FILE *const file = fopen(path, "w");
    cr_assert(file && fputs(prefix, file) >= 0);
    while (repeat_count--)
        fputs(padding, file);
    cr_assert_eq(fclose(file), 0);
}

static void write_sparse_file(const char *path, const char *prefix) {
    write_padded_file(path, prefix, "", 0);
    cr_assert_eq(truncate(path, 100 * (off_t)TRI_GIB), 0);
}

Test(limits, oversized_or_unbounded_file_is_rejected) {
    static const char *const cases[][2] = {
        {"run idle @", "larger than 1 MiB"},
        {"run idle -XX:Flags=", "larger than 1 MiB"},
        {"run idle -XX:VMOptionsFile=", "larger than 1 MiB"},
        {"run --profile ", "larger than 1 MiB"},
        {"stress --replay ", "larger than 1 MiB"},
        {"run scheme:", "must be under 4 MiB"},
    };
    write_sparse_file("huge", "");
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        const struct cli_result runs[] = {
            run_cli("%shuge", cases[i][0]),
            run_cli("%s/dev/zero", cases[i][0]),
            run_executable("sh", "-c 'yes \"\" 2>/dev/null | \"%s\" %s/dev/stdin'", TRI_TEST_CLI,
                           cases[i][0]),
        };
        for (size_t j = 0; j < TRI_COUNT(runs); j++)
            expect_failure(&runs[j], TRI_BAD_INPUT, cases[i][1]);
    }
}

Test(limits, oversized_plan_or_recording_line_is_rejected) {
    cr_assert_eq(mkdir("results", ACCESSPERMS), 0);
    write_sparse_file("results/plan.json", "{");
    write_sparse_file("huge.json", "[\n");
    const struct cli_result plan = run_cli("report results -o page.html");
    expect_failure(&plan, TRI_BAD_INPUT, "results/plan.json: it is larger than 64 MiB");
    const struct cli_result recording = run_cli("report huge.json -o page.html");
    expect_failure(&recording, TRI_BAD_INPUT, "'huge.json' is damaged: line 2 is longer than 4 MiB");
}

static bool try_parse_option_file(const char *prefix, const char *padding, size_t repeat_count) {
    write_padded_file("options", prefix, padding, repeat_count);
    struct tri_options *const options = tri_options_new(&error);
    const bool is_accepted = tri_options_add_text(options, "@options", &error);
    tri_options_free(options);
    return is_accepted;
}

Test(limits, an_option_file_has_at_most_1_mib_and_a_heap_10000_options) {
    cr_expect(try_parse_option_file("", " ", TRI_MIB), "%s", error.message);
    cr_expect_not(try_parse_option_file("", " ", TRI_MIB + 1));
    expect_substring(error.message, "larger than 1 MiB");
    cr_expect(try_parse_option_file("", "-ea\n", 10000), "%s", error.message);
    cr_expect_not(try_parse_option_file("", "-ea\n", 10001));
    expect_substring(error.message, "options:10001: Too many options: a heap takes at most 10000");
    cr_expect(try_parse_option_file("-jar app.jar", " argument", 100000), "%s", error.message);
}

Test(limits, a_scheme_program_has_at_most_1024_threads) {
    write_padded_file("p.scm", "(define c (make-channel))", "(spawn (lambda () (channel-take! c)))\n", 1100);
    const struct cli_result run = run_executable(TRI_TEST_CLI "-scheme", "-Xmx16m p.scm");
    expect_failure(&run, TRI_BAD_INPUT, "at most 1024 threads run at once");
}
