/* Tests flag values: their syntax, their precedence, and the defaults that depend on the machine. */
#include "support/options_fixture.h"

TestSuite(option_values, .init = enter_scratch_directory, .fini = tear_down_options_fixture);

static size_t get_flag_mib(const char *text, const char *flag) {
    return tri_flag_size(resolve_text(text), flag) / TRI_MIB;
}

Test(option_values, sizes_take_suffixes_and_hexadecimal) {
    cr_expect_eq(get_flag_mib("-Xmx64m", "MaxHeapSize"), 64);
    cr_expect_eq(get_flag_mib("-Xmx65536K", "MaxHeapSize"), 64);
    cr_expect_eq(get_flag_mib("-Xmx0x4000000", "MaxHeapSize"), 64);
    cr_expect_eq(get_flag_mib("-Xmx064m", "MaxHeapSize"), 64);
    cr_expect_eq(get_flag_mib("-mx2G", "MaxHeapSize"), 2048);
    cr_expect_eq(get_flag_mib("-Xmx65m", "MaxHeapSize"), 66);
    cr_expect_eq(tri_flag_int(resolve_text("-XX:MaxThreadRoots=4k"), "MaxThreadRoots"), 4096);
}

Test(option_values, malformed_sizes_are_rejected) {
    static const char *const arguments[] = {
        "-Xmx64mb", "-Xmx1.5g", "-Xmx-1",        "-Xmx0", "-Xmx=64m",
        "-Xmx",     "-Xmx0x",   "-Xmx99999999t", "-Xmxm", "-Xmx99999999999999999999"};
    for (size_t i = 0; i < TRI_COUNT(arguments); i++) {
        EXPECT_CONTAINS(get_rejection(arguments[i]), "Invalid maximum heap size: ");
        EXPECT_CONTAINS(get_rejection(arguments[i]), arguments[i]);
    }
    EXPECT_CONTAINS(get_rejection("-XX:MaxHeapSize=0"), "Invalid maximum heap size");
    EXPECT_CONTAINS(get_rejection("-Xmn0"), "Invalid initial young generation size: -Xmn0");
    EXPECT_CONTAINS(get_rejection("-Xmx1m"), "Too small maximum heap");
    EXPECT_CONTAINS(get_rejection("-Xms512k"), "Too small initial heap");
    EXPECT_CONTAINS(get_rejection("-XX:TLABSize=1k"), "The minimum is 2k");
}

Test(option_values, invalid_syntax_is_rejected_with_the_expected_syntax) {
    EXPECT_CONTAINS(get_rejection("-XX:UseTLAB=true"),
                    "Missing +/- setting for VM option 'UseTLAB=true'. Write -XX:+UseTLAB");
    EXPECT_CONTAINS(get_rejection("-XX:UseZGC=true"), "Missing +/- setting");
    EXPECT_CONTAINS(get_rejection("-XX:+TLABSize"), "Unexpected +/- setting in VM option 'TLABSize'");
    EXPECT_CONTAINS(get_rejection("-XX:ParallelGCThreads=abc"),
                    "Improperly specified VM option 'ParallelGCThreads=abc'");
    EXPECT_CONTAINS(get_rejection("-XX:MaxRAMPercentage=75%"), "Give a number such as 12.5");
    EXPECT_CONTAINS(get_rejection("-XX:MaxRAMPercentage=nan"), "outside the allowed range [ 0 ... 100 ]");
    EXPECT_CONTAINS(get_rejection("-XX:+UseConcMarkSweepGC -XX:MaxTenuringThreshold=17"),
                    "uintx MaxTenuringThreshold=17 is outside the allowed range [ 0 ... 16 ]");
}

Test(option_values, a_locked_flag_needs_its_unlock_first) {
    EXPECT_CONTAINS(get_rejection("-XX:+VerifyAfterGC -XX:+UnlockDiagnosticVMOptions"),
                    "is diagnostic and must be enabled");
    cr_expect(
        tri_flag_bool(resolve_text("-XX:+UnlockDiagnosticVMOptions -XX:+VerifyAfterGC"), "VerifyAfterGC"));
}

Test(option_values, the_last_setting_wins_across_spellings) {
    cr_expect_eq(get_flag_mib("-Xmx64m -XX:MaxHeapSize=32m", "MaxHeapSize"), 32);
    cr_expect_eq(get_flag_mib("-XX:MaxHeapSize=32m -Xmx64m", "MaxHeapSize"), 64);
    const struct tri_settings *settings =
        resolve_text("-XX:+UseConcMarkSweepGC -XX:ConcGCThreads=1 -XX:ParallelCMSThreads=2 -Xmn8m");
    cr_expect_eq(tri_flag_int(settings, "ConcGCThreads"), 2);
    cr_expect_eq(tri_flag_size(settings, "NewSize"), 8 * TRI_MIB);
    cr_expect_eq(tri_flag_size(settings, "MaxNewSize"), 8 * TRI_MIB);
}

Test(option_values, the_default_heap_is_a_percentage_of_the_memory) {
    cr_expect_eq(get_flag_mib("-XX:MaxRAM=8g", "MaxHeapSize"), 2048);
    cr_expect_eq(get_flag_mib("-XX:MaxRAM=8g", "InitialHeapSize"), 128);
    cr_expect_eq(get_flag_mib("-XX:MaxRAM=8g", "MinHeapSize"), 8);
    cr_expect_eq(get_flag_mib("-XX:MaxRAM=200m", "MaxHeapSize"), 100);
    cr_expect_eq(get_flag_mib("-XX:MaxRAM=200m", "InitialHeapSize"), 8);
    cr_expect_eq(get_flag_mib("-XX:MaxRAM=400m", "MaxHeapSize"), 126);
    cr_expect_eq(get_flag_mib("-XX:MaxRAM=1t", "MaxHeapSize"), 30 * 1024);
    cr_expect_eq(get_flag_mib("-XX:MaxRAM=8g -XX:MaxRAMPercentage=12.5", "MaxHeapSize"), 1024);
    cr_expect_eq(get_flag_mib("-XX:MaxRAM=8g -XX:MaxRAMFraction=2", "MaxHeapSize"), 4096);
    cr_expect_eq(get_flag_mib("-XX:MaxRAM=8g -XX:MaxRAMPercentage=25 -XX:MaxRAMFraction=2", "MaxHeapSize"),
                 2048);
    cr_expect_eq(get_flag_mib("-XX:MaxRAM=8g -Xmx64m -XX:InitialRAMPercentage=80", "InitialHeapSize"), 64);
}

Test(option_values, the_initial_heap_raises_only_a_default_maximum) {
    cr_expect_eq(get_flag_mib("-XX:MaxRAM=1g -Xms600m", "MaxHeapSize"), 600);
    cr_expect_eq(get_flag_mib("-XX:MaxRAM=1g -Xms600m", "MinHeapSize"), 600);
    cr_expect_eq(get_flag_mib("-XX:MaxRAM=8g -Xms0", "InitialHeapSize"), 128);
    EXPECT_CONTAINS(get_rejection("-Xms65m -Xmx64m"),
                    "Initial heap size set to a larger value than the maximum heap size");
    EXPECT_CONTAINS(get_rejection("-Xms64m -XX:InitialHeapSize=32m"),
                    "Incompatible minimum and initial heap sizes");
}

Test(option_values, the_default_worker_count_depends_on_the_cpu_count) {
    cr_expect_eq(tri_flag_int(resolve_text("-XX:ActiveProcessorCount=8"), "ParallelGCThreads"), 8);
    cr_expect_eq(tri_flag_int(resolve_text("-XX:ActiveProcessorCount=64"), "ParallelGCThreads"), 43);
    cr_expect_eq(tri_flag_int(resolve_text("-XX:ParallelGCThreads=3"), "ParallelGCThreads"), 3);
}

Test(option_values, a_program_sets_flags_exactly) {
    struct tri_error error;
    struct tri_options *options = parse_options("");
    cr_assert(tri_options_set(options, "MaxHeapSize", 64 * TRI_KIB, &error));
    cr_assert(tri_options_set(options, "VerifyAfterGC", true, &error));
    const struct tri_settings *settings = resolve_options(options);
    cr_expect_eq(tri_flag_size(settings, "MaxHeapSize"), 64 * TRI_KIB);
    cr_expect_eq(tri_flag_size(settings, "MinHeapSize"), 64 * TRI_KIB);
    cr_expect_eq(tri_flag_int(settings, "ParallelGCThreads"), 1);
    cr_expect_eq(tri_flag_size(settings, "MaxRAM"), 0, "MaxRAM is set, so tri_machine was called");
    cr_expect(tri_flag_bool(settings, "VerifyAfterGC"));

    cr_expect(!tri_options_set(options, "MaxHeepSize", 1, &error));
    EXPECT_CONTAINS(error.message, "Did you mean 'MaxHeapSize'?");
    cr_assert(tri_options_set(options, "MaxThreadRoots", 1, &error));
    cr_expect(!tri_settings_resolve(options, &error));
    EXPECT_CONTAINS(error.message, "MaxThreadRoots=1 is outside the allowed range");
}

Test(option_values, a_program_default_overrides_ergonomics_but_not_the_user) {
    struct tri_error error;
    struct tri_options *options = parse_options("-XX:-AlwaysPreTouch");
    cr_assert(tri_options_set_default(options, "AlwaysPreTouch", true, &error));
    cr_assert(tri_options_set_default(options, "MaxHeapSize", 33 * TRI_MIB, &error));
    cr_expect(!tri_options_size_heap(options));
    struct tri_settings *settings = resolve_options(options);
    cr_expect(!tri_flag_bool(settings, "AlwaysPreTouch"));
    cr_expect(!tri_flag_is_set_by_user(settings, "MaxHeapSize"));
    cr_expect_eq(tri_flag_get_or_set_ergonomic(settings, "MaxHeapSize", 1), 33 * TRI_MIB);
    cr_expect_eq(tri_flag_get_or_set_ergonomic(settings, "TLABSize", 4096), 4096);
}

Test(option_values, only_heap_size_flags_count_as_sizing_the_heap) {
    cr_expect(tri_options_size_heap(parse_options("-Xms64m")));
    cr_expect(tri_options_size_heap(parse_options("-XX:MaxRAMPercentage=10")));
    cr_expect(tri_options_size_heap(parse_options("-XX:DefaultMaxRAMFraction=2")));
    cr_expect(!tri_options_size_heap(parse_options("-Xmn8m -Xss1m 14-:-Xmx1g")));
}

Test(option_values, print_flags_final_shows_the_origin_of_each_value) {
    struct tri_options *options = parse_options("-XX:+PrintFlagsFinal -Xmx65m -XX:-UseTLAB");
    FILE *console = fopen("console", "w");
    cr_assert_not_null(console);
    tri_options_set_console(options, console);
    cr_expect_str_empty(capture_notices(options));
    fclose(console);

    char normalized[1 << 14] = "";
    const char *text = load_text_file("console");
    for (size_t length = 0; *text && length + 1 < sizeof normalized; text++)
        if (text[0] != ' ' || text[1] != ' ')
            normalized[length++] = *text;
    EXPECT_CONTAINS(normalized, "[Global flags]\n intx ActiveProcessorCount = -1 {product} {default}\n");
    EXPECT_CONTAINS(normalized, " size_t MaxHeapSize = 69206016 {product} {command line, ergonomic}\n");
    EXPECT_CONTAINS(normalized, " size_t MinHeapSize = 8388608 {product} {ergonomic}\n");
    EXPECT_CONTAINS(normalized, " double InitialRAMPercentage = 1.562500 {product} {default}\n");
    EXPECT_CONTAINS(normalized, " bool UseTLAB = false {product} {command line}\n");
    EXPECT_CONTAINS(normalized, " bool VerifyAfterGC = false {diagnostic} {default}\n");
}

Test(option_values, the_flag_page_is_up_to_date) {
    FILE *page = fopen("flags.md", "w");
    cr_assert_not_null(page);
    tri_flags_print_markdown(page);
    fclose(page);
    cr_expect(strcmp(load_text_file("flags.md"), load_text_file(TRI_TEST_SOURCE_DIR "/docs/flags.md")) == 0,
              "run: tricolor help flags --markdown > docs/flags.md");
}
