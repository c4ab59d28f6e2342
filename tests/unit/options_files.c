/* Tests the three kinds of option file, with the encodings and line endings that editors produce. */
#include "support/options_fixture.h"

TestSuite(option_files, .init = enter_scratch_directory, .fini = tear_down_options_fixture);

static size_t get_max_heap_mib(const char *text) {
    return tri_flag_size(resolve_text(text), "MaxHeapSize") / TRI_MIB;
}

Test(option_files, every_kind_accepts_every_line_ending_and_white_space) {
    static const char *const kinds[] = {"@app", "-XX:VMOptionsFile=app", "-XX:Flags=app"};
    static const char *const texts[] = {
        "-XX:+UseTLAB\n-XX:MaxHeapSize=64m",
        "\xEF\xBB\xBF-XX:MaxHeapSize=64m\r\n\r\n-XX:+UseTLAB\r\n",
        "# don't change\r-XX:MaxHeapSize=64m # it's -Xmx32m on \"small\" hosts\r",
        "\t-XX:+UseTLAB\xC2\xA0\"-XX:MaxHeapSize=64m\"  ",
        "-XX:+UseTLAB \\\n  -XX:MaxHeapSize='64m'\\ \r\n",
    };
    for (size_t i = 0; i < TRI_COUNT(texts); i++) {
        write_text_file("app", texts[i]);
        for (size_t k = 0; k < TRI_COUNT(kinds); k++)
            cr_expect_eq(get_max_heap_mib(kinds[k]), 64, "%s containing %s", kinds[k], texts[i]);
    }
}

Test(option_files, quotes_keep_spaces_and_hashes) {
    write_text_file(
        "my app", "-Dname=\"a # b\" -Dcolour=#fff '-Dsaid=\"hi\"' \"-Dpath=C:\\\\tmp\\x\" -Dopen=\"a b\n-ea");
    EXPECT_CONTAINS(capture_notices(parse_options("'@my app'")),
                    ": -Dname=a # b -Dcolour=#fff -Dsaid=\"hi\" -Dpath=C:\\tmp\\x -Dopen=a b -ea\n");
    EXPECT_CONTAINS(get_rejection("'-XX:VMOptionsFile=my app'"), "my app:1: Unmatched quote");
}

Test(option_files, a_file_is_read_in_place_but_a_flags_file_first) {
    write_text_file("app", "-Xmx64m");
    write_text_file("flags", "MaxHeapSize=16m\n-UseTLAB\n+AlwaysPreTouch\n");
    write_text_file("empty", "");
    cr_expect_eq(get_max_heap_mib("-Xmx32m @app @empty"), 64);
    cr_expect_eq(get_max_heap_mib("-XX:VMOptionsFile=app -Xmx32m"), 32);
    cr_expect_eq(get_max_heap_mib("-XX:Flags=flags"), 16);
    cr_expect_eq(get_max_heap_mib("-Xmx32m -XX:Flags=flags"), 32);
    cr_expect(!tri_flag_bool(resolve_text("-XX:Flags=flags"), "UseTLAB"));
}

Test(option_files, errors_name_the_file_and_line) {
    write_text_file("app", "# sizes\r\n\r\n-Xmx64mb\r\n");
    EXPECT_CONTAINS(get_rejection("@app"), "app:3: Invalid maximum heap size");
    write_text_file("app", "-server\n-XX:ParallelGCThreads=0\n");
    EXPECT_CONTAINS(get_rejection("@app"), "app:2: uintx ParallelGCThreads=0 is outside");
    write_text_file("app", "\n-Xlog:gc+haep\n");
    EXPECT_CONTAINS(get_rejection("@app"), "app:2: Invalid -Xlog option '-Xlog:gc+haep': Invalid tag 'haep'");
    EXPECT_CONTAINS(get_rejection("@missing"), "Cannot read the option file 'missing': No such file");
    EXPECT_CONTAINS(get_rejection("@."), "Is a directory");

    FILE *utf16_file = fopen("wide", "w");
    cr_assert_not_null(utf16_file);
    fwrite("\xFF\xFE-\0e\0a\0", 1, 8, utf16_file);
    fclose(utf16_file);
    EXPECT_CONTAINS(get_rejection("@wide"), "Save it as UTF-8");
}

Test(option_files, files_cannot_include_themselves) {
    write_text_file("at", "@at");
    write_text_file("vm", "-XX:VMOptionsFile=vm");
    write_text_file("flags", "Flags=flags");
    EXPECT_CONTAINS(get_rejection("@at"), "at:1: Option files of this kind do not nest");
    EXPECT_CONTAINS(get_rejection("@vm"), "vm:1: Only one -XX:VMOptionsFile");
    EXPECT_CONTAINS(get_rejection("-XX:Flags=flags"), "flags:1: Option files of this kind do not nest");
}

Test(option_files, version_prefixes_are_read_as_jdk_11_would) {
    write_text_file("app", "8-13:-Da\n14-:-Db\n8:-Dc\n11:-Dd\n9-:-De\n8-10:-XX:+Bogus\n12-:--add-opens x\n");
    EXPECT_CONTAINS(capture_notices(parse_options("@app")), "options: -Da -Dd -De\n");
}

Test(option_files, arguments_after_a_jar_in_a_file_belong_to_the_program) {
    write_text_file("app", "-Xmx64m -jar server.jar nogui\n--port 80\n");
    EXPECT_CONTAINS(capture_notices(parse_options("@app")), "options: -jar server.jar nogui --port 80\n");
    cr_expect_eq(get_max_heap_mib("@app -jar other.jar -Xmx32m"), 32);
    write_text_file("app", "-jar server.jar\n-Xmx64m\n");
    EXPECT_CONTAINS(get_rejection("@app"), "app:2: -Xmx64m follows '-jar server.jar'");
}
