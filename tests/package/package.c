/* Tests the installed package, in a prefix that was moved after installation, and Tricolor as a CMake
 * subproject. */
#include "support/cli_harness.h"

#include <stdlib.h>
#include <unistd.h>

/* Runs a shell script, and asserts that it succeeds. The format must end with a single quote and contain no
 * other. */
#define RUN_SCRIPT(...) assert_success(run_executable("sh", "-ec '" __VA_ARGS__))

static struct cli_result assert_success(struct cli_result run) {
    cr_assert_eq(run.status, 0, "%s\n%s%s", run.command, run.out, run.err);
    return run;
}

static void install_package(void) {
    enter_scratch_directory();
    RUN_SCRIPT("cmake --install \"%s\" --prefix first >/dev/null; mv first \"a prefix\"'",
               TRI_TEST_BUILD_DIR);
}

/* Disabled in sanitizer builds, whose libraries need flags that the package does not supply, and when
 * cross-compiling, because these tests use the host's compiler. */
TestSuite(package, .fini = remove_scratch_directory, .disabled = !TRI_HAS_SIMULATOR || TRI_IS_CROSS_COMPILED,
          .timeout = TRI_TEST_SECONDS);

static void expect_configure_error(const char *call, const char *expected_message) {
    RUN_SCRIPT("cp -r my-gc bad; rm -r bad/build; cd bad; echo \"%s\" >>CMakeLists.txt'", call);
    const struct cli_result run =
        run_executable("sh", "-c 'cmake -S bad -B bad/build 2>&1 | tr -s \"\\n \" \" \"; rm -r bad'");
    expect_substring(run.out, expected_message);
}

Test(package, a_new_project_works_by_the_printed_instructions, .init = install_package) {
    const struct cli_result run = RUN_SCRIPT(
        "\"a prefix/bin/tricolor\" new my-gc | sed -n \"s/^    //p\" >steps;"
        /* Shorten the steps. The tutorial's test runs every check on the same collector. */
        "sed -i \"s/ check / check --only cycles --only workloads\\/cache --only stress\\/threads /;"
        " s/ run / run --scale 5 -Xlog:gc /\" steps; . ./steps'");
    expect_substring(run.out, "my-gc passes all 6 checks");
    expect_substring(run.out, "Using my-gc");
    cr_expect_null(strstr(run.err, "warning"), "%s", run.err);
    cr_expect_eq(run_executable("grep", "-rlF '%s/' my-gc/build --include=flags.make --include=link.txt",
                                TRI_TEST_SOURCE_DIR)
                     .status,
                 1, "the project's build refers to the source tree");

    expect_configure_error("tricolor_add_collector(g1 SOURCES my-gc.c)", "already a collector called 'g1'");
    RUN_SCRIPT("sed s/my-gc-barrier/cards/ my-gc/barrier.h >my-gc/copied.h'");
    expect_configure_error("tricolor_add_collector(copied SOURCES my-gc.c BARRIER copied.h)",
                           "both call their barrier \"cards\"");
}

Test(package, each_library_links_through_pkg_config_and_cmake, .init = install_package) {
    const struct cli_result run = RUN_SCRIPT(
        "mv \"a prefix\" p; cp p/share/tricolor/examples/first.c .;"
        "lib=$(dirname \"$(find \"$PWD/p\" -name libtricolor.so)\"); export "
        "PKG_CONFIG_PATH=\"$lib/pkgconfig\";"
        "printf \"%%s\\n\" \"cmake_minimum_required(VERSION 3.21)\" \"project(e C)\" \"find_package(Tricolor "
        "REQUIRED)\""
        " \"foreach(kind static shared debug)\" \"add_executable(\\${kind} first.c)\""
        " \"target_link_libraries(\\${kind} Tricolor::\\${kind})\" \"endforeach()\" >CMakeLists.txt;"
        "{ cmake -B b -DCMAKE_PREFIX_PATH=\"$PWD/p\" -DCMAKE_C_FLAGS=-O; cmake --build b; } >&2; b/shared;"
        "cc -O first.c $(pkg-config --cflags --libs tricolor); LD_LIBRARY_PATH=\"$lib\" ./a.out; rm "
        "\"$lib\"/*.so*;"
        "for name in tricolor-debug tricolor; do cc -O first.c $(pkg-config --static --cflags --libs $name); "
        "done;"
        "./a.out'");
    size_t run_count = 0;
    for (const char *rest = run.out; (rest = strstr(rest, "KiB in use")); rest++)
        run_count++;
    cr_expect_eq(run_count, 3, "%s", run.out);
}

Test(package, libraries_export_only_tri_names_and_the_shared_one_only_public_names) {
    const struct cli_result unprefixed =
        RUN_SCRIPT("cd \"%s\"; { nm -Dj --defined-only libtricolor.so; nm -gj "
                   "--defined-only libtricolor.a libtricolor-debug.a; } |"
                   " grep -iv -e ^tri_ -e :$ -e ^$ || true'",
                   TRI_TEST_BUILD_DIR);
    cr_expect_str_empty(unprefixed.out, "%s", unprefixed.out);
    const struct cli_result exported =
        run_executable("nm", "-Dj --defined-only '%s/libtricolor.so'", TRI_TEST_BUILD_DIR);
    expect_substring(exported.out, "tri_heap_create\n");
    cr_expect_null(strstr(exported.out, "tri_world_stop\n"));
}

/* Only configures the project, because building it would rebuild all of Tricolor. */
Test(package, a_new_project_configures_with_tricolor_inside_it, .init = enter_scratch_directory) {
    const struct cli_result run =
        RUN_SCRIPT("\"%s\" new mine >&2; cmake -S mine -B b -G \"Unix Makefiles\" -DTRICOLOR_GIT=unused"
                   " -DFETCHCONTENT_SOURCE_DIR_TRICOLOR=\"%s\" >&2; cmake --build b --target help'",
                   TRI_TEST_CLI, TRI_TEST_SOURCE_DIR);
    expect_substring(run.out, "mine-tricolor-checked\n");
    cr_expect_null(strstr(run.out, "tricolor-tests"));
}

Test(package, the_manual_page_has_every_command_and_option) {
    const struct cli_result page =
        run_executable("sed", "-E 's/\\\\(f.)?//g' '%s/docs/tricolor.1'", TRI_TEST_SOURCE_DIR);
    struct cli_result terms = run_cli("help | grep -oE -e '--[a-z]+' -e '  tricolor [a-z]+'");
    cr_assert_str_not_empty(terms.out);
    for (char *rest = terms.out, *term; *(term = strsep(&rest, "\n"));)
        cr_expect_not_null(strstr(page.out, term + strspn(term, " ")), "docs/tricolor.1 does not mention %s",
                           term);
}
