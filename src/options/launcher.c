/* The table of the launcher's options, from JDK 7 to 25. */
#include "options/launcher.h"

#include "util/suggestion.h"

#define SIZE(spelling, size_name, ...) \
    {.text = (spelling), .syntax = TRI_SYNTAX_JOINED, .flags = {__VA_ARGS__}, .size_description = (size_name)}
#define SWITCH(spelling, flag_sign, flag)                           \
    {                                                               \
        .text = (spelling), .sign = (flag_sign), .flags = {(flag) } \
    }
#define OPTION(spelling, syntax_suffix, kind_suffix) \
    {.text = (spelling), .syntax = TRI_SYNTAX_##syntax_suffix, .kind = TRI_OPTION_##kind_suffix}
#define NO_VALUE(spelling) OPTION(spelling, NO_VALUE, FOREIGN)
#define JOINED(spelling) OPTION(spelling, JOINED, FOREIGN)
#define SEPARATE(spelling) OPTION(spelling, SEPARATE, FOREIGN)
#define PROGRAM(spelling) OPTION(spelling, PROGRAM, FOREIGN)

// clang-format off
static const struct tri_launcher_option launcher_options[] = {
    SIZE("-Xmx", "maximum heap", "MaxHeapSize"),
    SIZE("-mx", "maximum heap", "MaxHeapSize"),
    SIZE("-Xms", "initial heap", "InitialHeapSize", "MinHeapSize"),
    SIZE("-ms", "initial heap", "InitialHeapSize", "MinHeapSize"),
    SIZE("-Xmn", "initial young generation", "NewSize", "MaxNewSize"),
    SWITCH("-verbose:gc", '+', "PrintGC"),
    SWITCH("-verbosegc", '+', "PrintGC"),
    SWITCH("-Xconcgc", '+', "UseConcMarkSweepGC"),
    SWITCH("-Xincgc", '+', "UseConcMarkSweepGC"),
    SWITCH("-Xnoconcgc", '-', "UseConcMarkSweepGC"),
    SWITCH("-Xnoclassgc", '-', "ClassUnloading"),
    OPTION("-Xlog", NO_VALUE, LOG),
    OPTION("-Xlog:", JOINED, LOG),
    OPTION("-Xloggc:", JOINED, LOG_FILE),
    OPTION("-Xminf", JOINED, FOREIGN_GC),
    OPTION("-Xmaxf", JOINED, FOREIGN_GC),
    OPTION("-Xnoincgc", NO_VALUE, FOREIGN_GC),

    PROGRAM("-jar"), PROGRAM("-m"), PROGRAM("--module"),

    SEPARATE("-cp"), SEPARATE("-classpath"), SEPARATE("--class-path"), SEPARATE("-p"),
    SEPARATE("--module-path"), SEPARATE("--upgrade-module-path"), SEPARATE("--add-modules"),
    SEPARATE("--limit-modules"), SEPARATE("--add-reads"), SEPARATE("--add-exports"), SEPARATE("--add-opens"),
    SEPARATE("--patch-module"), SEPARATE("--enable-native-access"), SEPARATE("--source"),

    JOINED("-D"), JOINED("-Xss"), JOINED("-Xoss"), JOINED("-agentlib:"), JOINED("-agentpath:"),
    JOINED("-javaagent:"), JOINED("-splash:"), JOINED("-verbose:"), JOINED("-ea:"), JOINED("-da:"),
    JOINED("-enableassertions:"), JOINED("-disableassertions:"), JOINED("-Xbootclasspath"),
    JOINED("-Xcheck:"), JOINED("-Xrun"), JOINED("-Xshare:"), JOINED("-XshowSettings"), JOINED("-Xverify"),
    JOINED("-Xmaxjitcodesize"), JOINED("-Xdock:"), JOINED("--illegal-access="),
    JOINED("--illegal-native-access="), JOINED("--finalization="), JOINED("--sun-misc-unsafe-memory-access="),

    NO_VALUE("-server"), NO_VALUE("-client"), NO_VALUE("-d32"), NO_VALUE("-d64"), NO_VALUE("-ea"),
    NO_VALUE("-da"), NO_VALUE("-esa"), NO_VALUE("-dsa"), NO_VALUE("-enableassertions"),
    NO_VALUE("-disableassertions"), NO_VALUE("-enablesystemassertions"), NO_VALUE("-disablesystemassertions"),
    NO_VALUE("-noverify"), NO_VALUE("-verify"), NO_VALUE("-verbose"), NO_VALUE("-version"),
    NO_VALUE("-showversion"), NO_VALUE("--show-version"), NO_VALUE("--show-module-resolution"),
    NO_VALUE("--enable-preview"), NO_VALUE("--disable-@files"), NO_VALUE("-Xbatch"), NO_VALUE("-Xcomp"),
    NO_VALUE("-Xdebug"), NO_VALUE("-Xdiag"), NO_VALUE("-Xfuture"), NO_VALUE("-Xint"), NO_VALUE("-Xmixed"),
    NO_VALUE("-Xnoagent"), NO_VALUE("-Xprof"), NO_VALUE("-Xrs"), NO_VALUE("-XstartOnFirstThread"),
};
// clang-format on

const struct tri_launcher_option *tri_find_launcher_option(const char *argument) {
    for (const struct tri_launcher_option *option = launcher_options;
         option < launcher_options + TRI_COUNT(launcher_options); option++) {
        const char *rest = tri_skip_prefix(argument, option->text);
        if (rest && (!*rest || option->syntax == TRI_SYNTAX_JOINED ||
                     (*rest == '=' && option->syntax >= TRI_SYNTAX_SEPARATE && argument[1] == '-')))
            return option;
    }
    return nullptr;
}

const char *tri_suggest_launcher_option(const char *argument) {
    char stem[64]; /* `argument` without its value. */
    const size_t length = strcspn(argument, ":=0123456789");
    snprintf(stem, sizeof stem, "%.*s", (int)(length + (argument[length] == ':')), argument);
    struct tri_suggestion suggestion = {.input = stem};
    tri_suggestion_add_candidate(&suggestion, "-XX:");
    for (size_t i = 0; i < TRI_COUNT(launcher_options); i++)
        tri_suggestion_add_candidate(&suggestion, launcher_options[i].text);
    return suggestion.best_match;
}
