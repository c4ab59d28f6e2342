/* Tests Tricolor's requirements on the compilers: their versions, their instrumentation hooks and their
 * debugging information. */
#include "support/cli_harness.h"

#define SCENARIO_PROGRAM TRI_TEST_BUILD_DIR "/tests/programs/broken/tricolor"

/* The hooks that a compiler may call. The runtime's other functions are annotations and debugger queries. */
#define HOOK_PATTERN \
    "^__tsan_(atomic|(unaligned_)?(volatile_)?(read|write)|func_|mem|vptr_|ignore_thread|init$)"

TestSuite(toolchain, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .disabled = !TRI_HAS_SIMULATOR, .timeout = TRI_TEST_SECONDS);

/* `list_command` prints the compiler's symbol names, so the expected list is independent of the simulator. */
static void expect_hooks_defined(const char *list_command, const char *example_hook) {
    run_shell("%s | grep -oE '__tsan_[a-z0-9_]+$' | grep -E '" HOOK_PATTERN "' | sort -u >expected",
              list_command);
    run_shell("grep -qx %s expected", example_hook);
    run_shell("nm -j --defined-only '%s-checked' | sort -u >defined", TRI_TEST_CLI);
    const struct cli_result missing = run_executable("comm", "-23 expected defined");
    cr_expect_eq(missing.status, 0, "%s", missing.err);
    cr_expect_str_empty(missing.out, "the simulator lacks:\n%s", missing.out);
}

Test(toolchain, the_simulator_defines_every_hook_of_gcc) {
    expect_hooks_defined("strings \"$(gcc -print-prog-name=cc1)\"", "__tsan_atomic128_fetch_nand");
}

Test(toolchain, the_simulator_defines_every_hook_of_clang) {
    expect_hooks_defined(
        "nm -j --defined-only \"$(clang-22 -print-file-name=libclang_rt.tsan-$(uname -m).a)\" 2>&1",
        "__tsan_memmove");
}

Test(toolchain, wide_atomics_nand_and_struct_copies_are_simulated) {
    static const char *const cases[][2] = {
        {"pair-counter", "No violation in all"},
        {"pair-counter --memory tso", "No violation in all"},
        {"pair-release", "No violation in all"},
        {"pair-relaxed-fails", "the data was stale"},
        {"pair-stale-fails", "both halves were stale"},
        {"pair-stale-fails --memory tso", "No violation in all"},
        {"pair-race-fails", "a plain write"},
        {"nand", "No violation in all"},
        {"struct-race-fails", "tests/programs/broken/instrumentation.c:"},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        const struct cli_result run = run_executable(SCENARIO_PROGRAM, "stress --scenario %s", cases[i][0]);
        expect_substring(run.out, cases[i][1]);
    }
}

/* use_stale, which misuses the API, is inlined into main. Clang writes no address index in its debugging
 * information. */
Test(toolchain, inlined_frames_are_reported_for_both_compilers,
     .disabled = !TRI_HAS_SIMULATOR || TRI_IS_CROSS_COMPILED) {
    write_text_file("inlined.c", "#include <tricolor/tricolor.h>\n"
                                 "TRI_INLINE void use_stale(struct tri_mutator *m) {\n"
                                 "    tri_ref first = tri_new_refs(m, 1), second = tri_new_refs(m, 1);\n"
                                 "    tri_store(m, second, tri_element(0), first);\n"
                                 "}\n"
                                 "int main(void) {\n"
                                 "    struct tri_error error;\n"
                                 "    use_stale(tri_attach(tri_heap_create(\"-Xmx8m\", &error), &error));\n"
                                 "}\n");
    static const char *const compilers[] = {"gcc", "clang-22"};
    for (size_t i = 0; i < TRI_COUNT(compilers); i++) {
        run_shell("%s -O2 -g -DTRI_CHECKED %s -I'%s/include' inlined.c '%s/libtricolor-debug.a' -lurcu-bp "
                  "-lurcu-cds -ldw -lm",
                  compilers[i], sizeof(tri_slot) == 8 ? "-DTRI_WIDE_SLOTS" : "", TRI_TEST_SOURCE_DIR,
                  TRI_TEST_BUILD_DIR);
        const struct cli_result run = run_executable("sh", "-c 'ulimit -c 0; ./a.out'");
        expect_substring(run.err, "inlined.c:4 in use_stale, calling tri_store\n");
        expect_substring(run.err, "inlined.c:8 in main\n");
    }
}

/* Writes a compiler wrapper that identifies itself as GCC 15. */
static void write_old_compiler(void) {
    write_text_file("old-gcc", "#!/bin/sh\nexec gcc -U__GNUC__ -D__GNUC__=15 \"$@\"\n");
    run_shell("chmod +x old-gcc");
}

Test(toolchain, the_scripts_reject_old_tools_with_one_message) {
    write_old_compiler();
    write_text_file("cmake", "#!/bin/sh\necho cmake version 3.25.1\n");
    run_shell("chmod +x cmake");
    const struct cli_result run =
        run_executable("env", "CC=./old-gcc PATH=\"$PWD:$PATH\" '%s/scripts/run'", TRI_TEST_SOURCE_DIR);
    expect_failure(&run, TRI_BAD_INPUT,
                   "needs GCC 16 (or Clang 22) and CMake 4.4, or later, but './old-gcc' is GCC 15 and "
                   "'cmake' is version 3.25.1.");
    cr_expect_eq(strchr(run.err, '\n'), strrchr(run.err, '\n'), "%s", run.err);
}

Test(toolchain, cmake_rejects_an_old_compiler) {
    write_old_compiler();
    const struct cli_result run =
        run_executable("env", "CC=\"$PWD/old-gcc\" cmake -S '%s' -B build", TRI_TEST_SOURCE_DIR);
    cr_expect_neq(run.status, 0);
    expect_substring(run.err, "Tricolor needs GCC 16 or Clang 22");
}
