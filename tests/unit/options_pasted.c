/* Tests options as they are pasted from scripts, configuration files and command lines. */
#include "support/options_fixture.h"

#include "options/tokens.h"

#include <stdlib.h>

TestSuite(pasted_options, .init = enter_scratch_directory, .fini = tear_down_options_fixture,
          .timeout = TRI_TEST_SECONDS);

#define CMS "-XX:+UseConcMarkSweepGC"

/* Each of these selects cms and a maximum heap of 64 MiB. */
static const char *const pasted_texts[] = {
    "\"-Djava.awt.headless=true -Xmx64m " CMS " -Dfile.encoding=UTF-8\"",
    "'--add-opens a/b=c -Xmx64m' " CMS,
    "JAVA_OPTS=\"-Xmx64m " CMS "\"",
    "export JAVA_OPTS=\"$JAVA_OPTS -Dname='a b' -Xmx64m\"\nJAVA_OPTS=\"${JAVA_OPTS} " CMS
    "\"; export JAVA_OPTS",
    "JAVA_OPTS=\"\n  -Xmx64m \\\n  " CMS "\n\"",
    "JAVA_OPTS=-Xmx64m\nJAVA_OPTS=\"-Xmx32m $JAVA_OPTS\"\nJAVA_OPTS+=' " CMS "'",
    "JAVA_OPTS=-XX:+UseG1GC\nJAVA_OPTS=\"-Xmx64m " CMS "\"",
    "JAVA_OPTS=(-Xmx64m\n " CMS ")\njava \"${JAVA_OPTS[@]}\" Main",
    "set -euo pipefail\nHEAP=64m\nGC=${GC:-\"-server " CMS
    "\"}\nexec \"$JAVA_HOME/bin/java\" -Xmx$HEAP $GC -jar $APP \"$@\"",
    "JAVA_OPTS=\"-Xmx${HEAP:-64m}\" java " CMS " $JAVA_OPTS Main",
    "@echo off\r\nrem set A=-Xmx1g\r\nset A=-Dx=\"a b\" -Xmx64m\r\nset \"A=%A% " CMS "\"\r\n",
    "\"C:\\Program Files\\Java\\bin\\java.exe\" -Xmx64m ^\r\n " CMS " -jar app.jar %*",
    "$env:JAVA_OPTS = \"-Xmx64m " CMS "\"",
    "ENV JAVA_OPTS -Xmx64m \\\n " CMS,
    "FROM openjdk:11\nENTRYPOINT [\"sh\", \"-c\", \"java $OPTS -jar /app.jar\"]\nENV TZ=UTC "
    "OPTS=\"-Xmx64m " CMS "\"",
    "CMD [\"java\",\"-Xmx64m\", \"" CMS "\", \"-Dname=a b\", \"-jar\", \"app.jar\"]",
    "[Service]\nDescription=Bob's java service\nEnvironment=\"TZ=UTC\" \"OPTS=-Xmx64m -ea\"\n"
    "ExecStart=/usr/bin/java $OPTS " CMS " -jar app.jar\nRestart=always",
    "nohup java -Xmx64m " CMS " -cp lib --add-reads a=b Main --port 80 a=b >log 2>&1 &",
    "-Xmx64m " CMS " -cp lib com.example.Main input",
    "org.gradle.jvmargs=-Xmx64m -XX\\:+UseConcMarkSweepGC -Dfile.encoding\\=UTF-8",
    "wrapper.java.additional.1 = -Xmx64m\nwrapper.java.additional.2 = " CMS,
    "controller:\n  image: app:1\n  javaOpts: \"-Xmx64m " CMS "\"",
    "env:\n- name: JAVA_OPTS\n  value: >-\n    -Xmx64m\n    " CMS,
    "ports:\n  - \"80:80\"\nenvironment:\n  - JAVA_OPTS=-Xmx64m " CMS "\n  - TZ=UTC",
    "command:\n- java\n- -Xmx64m\n- '" CMS "'\n- -jar\n- app.jar\n- serve",
    "{\n\"vmArgs\": [\n\"-Xmx64m\",\n\"" CMS "\"\n],\n\"name\": \"app\"\n}",
    "-J-Xmx64m -J" CMS,
};

static void expect_cms_with_64_mib(const struct tri_options *options, const char *text) {
    const struct tri_settings *const settings = resolve_options(options);
    cr_expect_str_eq(tri_settings_get_collector(settings)->name, "cms", "%s", text);
    cr_expect_eq(tri_flag_size(settings, "MaxHeapSize"), 64 * TRI_MIB, "%s", text);
}

static bool add_environment(struct tri_options *options, const char *text, struct tri_error *error) {
    setenv("JAVA_TOOL_OPTIONS", text, true);
    cr_assert(freopen("stderr", "w", stderr));
    return tri_options_add_environment(options, error);
}

Test(pasted_options, every_form_applies_from_every_source) {
    for (size_t i = 0; i < TRI_COUNT(pasted_texts); i++) {
        const char *const text = pasted_texts[i];
        struct tri_error error;
        write_text_file("app", text);
        expect_cms_with_64_mib(parse_options("@app"), text);
        expect_cms_with_64_mib(parse_options("-XX:VMOptionsFile=app"), text);
        expect_cms_with_64_mib(parse_options(text), text);

        struct tri_options *options = parse_options("");
        cr_assert(add_environment(options, text, &error), "%s: %s", text, error.message);
        expect_cms_with_64_mib(options, text);

        options = parse_options("");
        cr_expect_eq(tri_option_words(text), 1, "%s", text);
        cr_assert(tri_options_add(options, 1, &text, &error), "%s: %s", text, error.message);
        expect_cms_with_64_mib(options, text);
    }
}

Test(pasted_options, ambiguous_text_is_rejected_with_the_reason) {
    static const char *const cases[][2] = {
        {"-Dname=it's -Xmx64m", "app:1: Unmatched quote"},
        {"\nJAVA_OPTS=\"-Xmx64m\n", "app:2: Unmatched quote"},
        {"A=\"-ea\n-Xmx64mb\"\nA=\"$A -server\"", "app:2: Invalid maximum heap size"},
        {"java -Xmx$HEAP Main", "do not assign that variable"},
        {"java Main -Xmx64m", "-Xmx64m follows 'Main'"},
        {"A=-Xmx64m\njava -jar app.jar $A", "-Xmx64m follows '-jar app.jar'"},
        {"java \xE2\x80\x93Xmx64m Main", "starts with a plain '-'"},
        {"a: java -ea Main\nb: java -da Main", "app:2: This is a second java command"},
        {"if [ -n \"$A\" ]; then\nA=-Xmx64m\nfi", "does not evaluate 'if'"},
        {"MAX_HEAP_SIZE=4G\nA=-ea", "seems to set a heap size"},
        {"MaxGCPauseMillis=10", "-XX:MaxGCPauseMillis=VALUE"},
        {"\"-Dname=my app -Xmx64m\"", "needs its own quotes"},
        {"A=\u201C-Xms8m -Xmx64m\u201D", "typographic quote"},
        {"name: app", "contains no JVM option"},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        write_text_file("app", cases[i][0]);
        EXPECT_CONTAINS(get_rejection("@app"), cases[i][1]);
    }
}

Test(pasted_options, a_size_or_collector_that_is_not_applied_gets_a_warning) {
    static const char *const cases[][2] = {
        {"-Dchild=\"a -Xmx64m\"", "'-Xmx64m\"' is not applied"},
        {"\"-Dchild=-Xmx64m -ea\"", "'-Xmx64m -ea' is not applied"},
        {"-Da=b,-Xmx64m", "'-Xmx64m' is not applied"},
        {"-XX:+IgnoreUnrecognizedVMOptions XX:+UseSerialGC", "'XX:+UseSerialGC' is not applied"},
        {"A=-Xmx64m\nA=-ea", "a later assignment replaces the value of A"},
        {"RUN java -Xmx64m Build\nENV A=-ea", "'-Xmx64m Build' is not applied"},
        {"MEMORY=4G\nA=-ea", "MEMORY=4G is not applied"},
        {"java $JAVA_OPTS Main", "$JAVA_OPTS is skipped"},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        const struct tri_options *const options = parse_options(cases[i][0]);
        cr_expect_not(tri_options_size_heap(options), "%s", cases[i][0]);
        EXPECT_CONTAINS(capture_notices(options), cases[i][1]);
    }
}

/* `expected` has a '|' after each token. */
static void expect_tokens(enum tri_option_syntax syntax, const char *text, const char *expected) {
    struct tri_tokens tokens = {};
    struct tri_error error;
    char joined[256] = "";
    cr_assert(tri_tokens_split_text(&tokens, text, syntax, &error), "%s: %s", text, error.message);
    for (size_t i = 0; i < tokens.count; i++)
        snprintf(joined + strlen(joined), sizeof joined - strlen(joined), "%s|", tokens.items[i].text);
    cr_expect_str_eq(joined, expected);
    tri_tokens_free(&tokens);
}

Test(pasted_options, an_at_file_has_the_launchers_quotes_and_comments) {
    expect_tokens(TRI_AT_FILE_SYNTAX, "\"-Da=b\\\n    c\" -Dd=\"e\\tf\"", "-Da=bc|-Dd=e\tf|");
    expect_tokens(TRI_AT_FILE_SYNTAX, "-Da=\"b c\n-ea", "-Da=b c|-ea|");
    expect_tokens(TRI_AT_FILE_SYNTAX, "-Xmx64m#it's small\n-Da=#b -ea", "-Xmx64m|-Da=#b|-ea|");
    expect_tokens(TRI_AT_FILE_SYNTAX, "\"-Da=b\\\n  -Xmx64m\"", "-Da=b|-Xmx64m|");
}

Test(pasted_options, the_environment_has_hotspots_quotes_and_no_comments) {
    expect_tokens(TRI_ENVIRONMENT_SYNTAX, "-Da=#b -Dc=\"d\\\" -De='f\ng'", "-Da=#b|-Dc=d\\|-De=f\ng|");
    struct tri_error error;
    cr_expect_not(add_environment(parse_options(""), "-Dname=it's -ea", &error));
    EXPECT_CONTAINS(error.message, "Unmatched quote");
    struct tri_options *const options = parse_options("");
    cr_assert(add_environment(options, "-ea # -Xmx64m", &error));
    cr_expect_null(tri_settings_resolve(options, &error));
    EXPECT_CONTAINS(error.message, "A comment cannot be in JAVA_TOOL_OPTIONS");
}

Test(pasted_options, a_collectors_name_is_case_insensitive) {
    struct tri_error error;
    struct tri_options *const options = parse_options("-XX:Collector=Cms -Xmx64m");
    expect_cms_with_64_mib(options, "-XX:Collector");
    cr_assert(tri_options_select(options, "CMS", &error));
    expect_cms_with_64_mib(options, "tri_options_select");
    cr_expect_str_empty(capture_notices(options));
}

Test(pasted_options, options_for_zgc_or_shenandoah_run_under_relocate) {
    static const char *const texts[] = {
        "-XX:SoftMaxHeapSize=32m -Xmx64m -XX:+UseZGC -XX:+ZGenerational -XX:ZUncommitDelay=1",
        "-XX:SoftMaxHeapSize=32m -Xmx64m -XX:+UseShenandoahGC -XX:ShenandoahGCHeuristics=compact"};
    for (size_t i = 0; i < TRI_COUNT(texts); i++) {
        struct tri_error error;
        EXPECT_CONTAINS(get_rejection(texts[i]), "--collector relocate");
        struct tri_options *const options = parse_options(texts[i]);
        cr_assert(tri_options_select(options, "relocate", &error));
        EXPECT_CONTAINS(capture_notices(options), "-XX:SoftMaxHeapSize=32m is not applied");
    }
    EXPECT_CONTAINS(get_rejection("-XX:Collector=zgc"), "--collector relocate");
}
