/* Linking the library into a host: mismatched settings, and loading it at run time without jemalloc. */
#include "support/cli_harness.h"

/* These tests use the host's compiler, without a sanitizer's flags. */
TestSuite(linking, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .disabled = !TRI_HAS_SIMULATOR || TRI_IS_CROSS_COMPILED, .timeout = TRI_TEST_SECONDS);

/* Links a correctly compiled main with a second file that uses only inline functions. */
static struct cli_result link_program(const char *library, const char *main_options,
                                      const char *other_options) {
    write_text_file(
        "other.c",
        "#include <tricolor/tricolor.h>\nbool test_null(tri_ref ref) { return tri_is_null(ref); }\n");
    run_shell("cc -c -O2 -fdata-sections -I'%s/include' %s other.c", TRI_TEST_SOURCE_DIR, other_options);
    return run_executable("cc",
                          "-I'%s/include' %s '%s/examples/first.c' other.o '%s/%s' -Wl,--gc-sections "
                          "-lurcu-bp -lurcu-cds -ljemalloc -ldw -lm",
                          TRI_TEST_SOURCE_DIR, main_options, TRI_TEST_SOURCE_DIR, TRI_TEST_BUILD_DIR,
                          library);
}

static void expect_link_error(struct cli_result run, const char *expected_symbol) {
    cr_expect_neq(run.status, 0, "%s", run.command);
    expect_substring(run.err, expected_symbol);
}

#ifdef TRI_WIDE_SLOTS
#define SAME_SLOTS "-DTRI_WIDE_SLOTS"
#define OTHER_SLOTS ""
#else
#define SAME_SLOTS ""
#define OTHER_SLOTS "-DTRI_WIDE_SLOTS"
#endif

Test(linking, a_file_with_other_settings_is_a_link_error) {
    cr_expect_eq(link_program("libtricolor.a", SAME_SLOTS, SAME_SLOTS).status, 0);
    expect_link_error(link_program("libtricolor.a", SAME_SLOTS, SAME_SLOTS " -DTRI_CHECKED"),
                      "tri_library_with_TRI_CHECKED");
    expect_link_error(link_program("libtricolor.so", SAME_SLOTS, OTHER_SLOTS), "_TRI_WIDE_SLOTS");
    expect_link_error(link_program("libtricolor-debug.a", SAME_SLOTS " -DTRI_CHECKED", SAME_SLOTS),
                      "tri_library_without_TRI_CHECKED");
}

Test(linking, a_build_without_jemalloc_can_be_loaded_with_dlopen) {
    run_shell("cmake -S '%s' -B build -DCMAKE_BUILD_TYPE=Debug -DTRICOLOR_JEMALLOC=OFF -DTRICOLOR_TESTS=OFF "
              ">log && "
              "cmake --build build --target libtricolor-shared >log",
              TRI_TEST_SOURCE_DIR);
    write_text_file(
        "host.c",
        "#include <dlfcn.h>\n"
        "int main(void) {\n"
        "    static char error[2048];\n"
        "    void *library = dlopen(\"build/libtricolor.so\", RTLD_NOW);\n"
        "    if (!library || dlsym(library, \"mallocx\"))\n"
        "        return 1;\n"
        "    void *(*create)(const char *, void *) = dlsym(library, \"tri_heap_create\");\n"
        "    void *(*attach)(void *, const char *, void *) = dlsym(library, \"tri_attach_with_barrier\");\n"
        "    void (*collect)(void *) = dlsym(library, \"tri_collect\");\n"
        "    void *heap = create(\"-Xmx16m\", error);\n"
        "    collect(attach(heap, \"generic\", error));\n"
        "}\n");
    run_shell("cc host.c -o host && ./host");
}
