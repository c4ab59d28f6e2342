/* Tests the translation of JDK 8's logging flags into -Xlog options. */
#include "support/options_fixture.h"

TestSuite(option_logging, .init = enter_scratch_directory, .fini = tear_down_options_fixture);

static void expect_specs(const char *text, const char *expected) {
    char joined[512] = "";
    for (const char *const *spec = tri_settings_get_log_specs(resolve_text(text)); *spec; spec++)
        snprintf(joined + strlen(joined), sizeof joined - strlen(joined), "%s-Xlog%s", *joined ? " " : "",
                 *spec);
    cr_expect_str_eq(joined, expected, "%s gives %s", text, joined);
}

Test(option_logging, flags_determine_selectors_and_time_decorators) {
    expect_specs("-XX:+PrintGCDateStamps -XX:+PrintGCDetails -XX:-PrintGCDetails", "");
    expect_specs("-verbose:gc", "-Xlog:gc:stdout:uptime,level,tags");
    expect_specs("-XX:+PrintTenuringDistribution -XX:+PrintGCDetails -XX:+PrintGCDateStamps",
                 "-Xlog:gc*,gc+age=trace:stdout:time,level,tags");
    expect_specs("-XX:+PrintGCApplicationStoppedTime -XX:+PrintGCApplicationConcurrentTime "
                 "-XX:+PrintGCDateStamps -XX:+PrintGCTimeStamps",
                 "-Xlog:safepoint:stdout:time,uptime,level,tags");
}

Test(option_logging, xloggc_redirects_every_selector_to_its_file) {
    expect_specs("-verbose:gc -Xloggc:a:b.log", "-Xlog:gc:file=\"a:b.log\":uptime,level,tags:filesize=0");
    expect_specs("-XX:+PrintGCDetails -Xloggc:gc.log -XX:+UseGCLogFileRotation -XX:NumberOfGCLogFiles=10 "
                 "-XX:GCLogFileSize=1M",
                 "-Xlog:gc,gc*:file=\"gc.log\":uptime,level,tags:filecount=10,filesize=1048576");
}

Test(option_logging, xloggc_keeps_the_rotation_of_an_earlier_xlog_option) {
    expect_specs("-Xlog:gc:a::filesize=1m -Xloggc:a",
                 "-Xlog:gc:a::filesize=1m -Xlog:gc:file=\"a\":uptime,level,tags");
}

Test(option_logging, the_translation_keeps_its_position_among_xlog_options) {
    expect_specs("-Xlog:disable -verbose:gc -Xlog:gc=debug -Xlog",
                 "-Xlog:disable -Xlog:gc:stdout:uptime,level,tags -Xlog:gc=debug -Xlog");
}

Test(option_logging, every_flag_except_verbose_gc_warns) {
    cr_expect_str_empty(capture_notices(parse_options("-verbose:gc")));
    EXPECT_CONTAINS(capture_notices(parse_options("-XX:+PrintGCDetails")), "Will use -Xlog:gc*:stdout");
    EXPECT_CONTAINS(capture_notices(parse_options("-XX:+UseGCLogFileRotation")), "no effect without -Xloggc");
}
