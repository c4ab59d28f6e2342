/* Tests which options are applied, which are skipped and which are rejected. */
#include "support/options_fixture.h"

#include "options/foreign.h"
#include "util/suggestion.h"

#include <glob.h>
#include <stdlib.h>

TestSuite(option_acceptance, .init = enter_scratch_directory, .fini = tear_down_options_fixture);

#define OPTION_SETS TRI_TEST_SOURCE_DIR "/tests/data/option-sets/"

static const char *get_collector_name(const char *text) {
    return tri_settings_get_collector(resolve_text(text))->name;
}

Test(option_acceptance, a_collector_is_chosen_by_flag_or_by_name) {
    cr_expect_str_eq(get_collector_name("-XX:+UseEpsilonGC"), "epsilon");
    cr_expect_str_eq(get_collector_name("-XX:Collector=cms -XX:Collector=epsilon"), "epsilon");
    cr_expect_str_eq(get_collector_name("-XX:+UseParNewGC -XX:+UseConcMarkSweepGC -XX:Collector=cms"), "cms");
    cr_expect_str_eq(get_collector_name("-XX:+UseEpsilonGC -XX:+UseConcMarkSweepGC -XX:-UseEpsilonGC"),
                     "cms");
    cr_expect_str_eq(get_collector_name("-XX:+UseZGC -XX:-UseZGC -XX:+UseEpsilonGC"), "epsilon");
    EXPECT_CONTAINS(get_rejection("-XX:Collector=csm"), "Unknown collector 'csm'. Did you mean 'cms'?");
}

Test(option_acceptance, two_collectors_or_none_are_rejected) {
    EXPECT_CONTAINS(get_rejection("-XX:+UseEpsilonGC -XX:+UseConcMarkSweepGC"),
                    "Multiple garbage collectors selected");
    EXPECT_CONTAINS(get_rejection("-XX:+UseEpsilonGC -XX:Collector=cms"),
                    "Multiple garbage collectors selected");
    char disabling_option[64];
    snprintf(disabling_option, sizeof disabling_option, "-XX:-%s",
             tri_settings_get_collector(resolve_text(""))->selected_by);
    EXPECT_CONTAINS(get_rejection(disabling_option), "default collector explicitly disabled");
}

Test(option_acceptance, tri_options_select_overrides_the_options_with_a_warning) {
    struct tri_error error;
    struct tri_options *options = parse_options("-XX:+UseConcMarkSweepGC -XX:+UseZGC");
    cr_assert(tri_options_select(options, "epsilon", &error));
    cr_expect_str_eq(tri_settings_get_collector(resolve_options(options))->name, "epsilon");
    EXPECT_CONTAINS(capture_notices(options), "-XX:+UseZGC is overridden: the collector is epsilon");
}

Test(option_acceptance, options_that_set_the_collector_or_heap_size_are_never_skipped) {
    EXPECT_CONTAINS(get_rejection("-XX:+IgnoreUnrecognizedVMOptions -XX:+UseShenandoahGC"),
                    "-XX:+UseConcMarkSweepGC");
    EXPECT_CONTAINS(get_rejection("-XX:+IgnoreUnrecognizedVMOptions -XX:SoftMaxHeapSize=1g"),
                    "Use -Xmx instead");
    EXPECT_CONTAINS(get_rejection("-XX:+UseEpsilonGC -XX:+UseParNewGC"), "-XX:+UseParNewGC");
    EXPECT_CONTAINS(get_rejection("-XX:-UseContainerSupport"), "-XX:MaxRAM");
    cr_expect_str_empty(capture_notices(parse_options("-XX:+UseContainerSupport -XX:-AggressiveHeap")));
}

Test(option_acceptance, one_notice_lists_the_skipped_options) {
    cr_expect_str_eq(
        capture_notices(parse_options("-XX:+UseEpsilonGC -server -Xmn8m -cp lib -XX:+UseNUMA -Da=b -server "
                                      "-XX:CMSInitiatingOccupancyFraction=75 -XX:-UseBiasedLocking "
                                      "-XX:StartFlightRecording:disk=true -XX:PermSize=1m")),
        "Tricolor warning: Ignoring option PermSize; support was removed in 8.0\n"
        "Tricolor notice: Skipped options that have no effect under epsilon\n"
        "  GC flags: -Xmn8m -XX:+UseNUMA -XX:CMSInitiatingOccupancyFraction=75\n"
        "  Other JVM options: -server -cp lib -Da=b -XX:-UseBiasedLocking "
        "-XX:StartFlightRecording:disk=true\n");
}

Test(option_acceptance, a_misspelling_is_rejected_with_a_suggestion) {
    EXPECT_CONTAINS(get_rejection("-XX:MaxGCPsudrMills=10"),
                    "Unrecognized VM option 'MaxGCPsudrMills=10'. Did you mean 'MaxGCPauseMillis=<value>'?");
    EXPECT_CONTAINS(get_rejection("-XX:+UseSerailGC"), "Did you mean '(+/-)UseSerialGC'?");
    EXPECT_CONTAINS(get_rejection("-XX:+usetlab"), "Did you mean '(+/-)UseTLAB'?");
    EXPECT_CONTAINS(get_rejection("-xmx64m"), "Unrecognized option: -xmx64m. Did you mean '-Xmx'?");
    EXPECT_CONTAINS(get_rejection("-xx:+UseTLAB"), "Did you mean '-XX:'?");
    EXPECT_CONTAINS(get_rejection("-sever"), "Did you mean '-server'?");
    EXPECT_CONTAINS(get_rejection("Main"), "Unrecognized option: Main");
    EXPECT_CONTAINS(capture_notices(parse_options("-XX:+Bogus -Xbogus -XX:+IgnoreUnrecognizedVMOptions")),
                    "+Bogus -Xbogus");
}

Test(option_acceptance, a_name_with_one_wrong_letter_gets_a_suggestion_at_distance_1) {
    unsigned seed = 1;
    for (const char *const *name = tri_hotspot_gc_flags; *name; name++) {
        if (rand_r(&seed) % 16 != 0)
            continue;
        char argument[96];
        const size_t start = strlen("-XX:+");
        snprintf(argument, sizeof argument, "-XX:+%s", *name);
        argument[start + (size_t)rand_r(&seed) % strlen(*name)] = '~';
        const char *suggestion = strstr(get_rejection(argument), "Did you mean '");
        cr_assert(suggestion, "%s", argument);
        struct tri_suggestion distance_check = {.input = argument + start};
        char suggested[96] = "";
        suggestion += strlen("Did you mean '");
        cr_assert_eq(sscanf(suggestion + strspn(suggestion, "(+/-)"), "%95[^=']", suggested), 1);
        tri_suggestion_add_candidate(&distance_check, suggested);
        cr_expect_eq(distance_check.distance, 1, "%s for %s", suggested, argument);
    }
}

Test(option_acceptance, the_arguments_of_each_option_are_counted) {
    static const struct {
        const char *argument;
        size_t count;
    } cases[] = {
        {"-Xmx64m", 1},
        {"-XX:+Bogus", 1},
        {"@file", 1},
        {"-Da=b", 1},
        {"8-13:-Xss1m", 1},
        {"-cp", 2},
        {"-jar", 2},
        {"--add-opens", 2},
        {"--add-opens=a", 1},
        {"9-:--add-reads", 2},
        {"trees", 0},
        {"--threads", 0},
        {"-o", 0},
        {"8", 0},
        {"", 0},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++)
        cr_expect_eq(tri_option_words(cases[i].argument), cases[i].count, "%s", cases[i].argument);
    EXPECT_CONTAINS(get_rejection("-cp -Xmx64m"), "-cp needs an argument");
}

Test(option_acceptance, the_environment_is_read_only_on_request) {
    setenv("JAVA_TOOL_OPTIONS", "-XX:-UseTLAB -XX:-ResizeTLAB", 1);
    struct tri_error error;
    struct tri_options *options = parse_options("");
    cr_expect(tri_flag_bool(resolve_options(options), "UseTLAB"));
    cr_assert(freopen("stderr", "w", stderr));
    cr_assert(tri_options_add_environment(options, &error));
    cr_assert(tri_options_add_text(options, "-XX:+ResizeTLAB", &error));
    fflush(stderr);
    cr_expect_str_eq(load_text_file("stderr"), "Picked up JAVA_TOOL_OPTIONS: -XX:-UseTLAB -XX:-ResizeTLAB\n");
    cr_expect(!tri_flag_bool(resolve_options(options), "UseTLAB"));
    cr_expect(tri_flag_bool(resolve_options(options), "ResizeTLAB"));
}

static struct tri_options *load_option_set(const char *path) {
    write_text_file("set.options", load_text_file(path));
    return parse_options("@set.options");
}

Test(option_acceptance, real_services_options_are_accepted) {
    glob_t sets;
    cr_assert_eq(glob(OPTION_SETS "cms-*", 0, nullptr, &sets), 0);
    for (size_t i = 0; i < sets.gl_pathc; i++)
        cr_expect_str_eq(tri_settings_get_collector(resolve_options(load_option_set(sets.gl_pathv[i])))->name,
                         "cms");
    globfree(&sets);

    cr_assert_eq(glob(OPTION_SETS "g1-*", 0, nullptr, &sets), 0);
    for (size_t i = 0; i < sets.gl_pathc; i++)
        cr_expect_str_eq(tri_settings_get_collector(resolve_options(load_option_set(sets.gl_pathv[i])))->name,
                         "g1");
    globfree(&sets);
}

Test(option_acceptance, unsupported_service_options_are_rejected_with_an_alternative) {
    write_text_file("zgc", load_text_file(OPTION_SETS "refused-zgc.options"));
    EXPECT_CONTAINS(get_rejection("@zgc"),
                    "zgc:2: -XX:+UseZGC chooses a collector that Tricolor does not have. Use one of");
    write_text_file("aggressive", load_text_file(OPTION_SETS "refused-aggressive-heap.options"));
    EXPECT_CONTAINS(get_rejection("@aggressive"), "aggressive:12: -XX:+AggressiveHeap");
    EXPECT_CONTAINS(get_rejection("@aggressive"), "Use -Xms and -Xmx");
}
