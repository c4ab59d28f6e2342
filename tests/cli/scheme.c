/* The Scheme interpreter, as a program of its own and as a workload. */
#include "support/cli_harness.h"

#define SCHEME TRI_TEST_CLI "-scheme"
#define PROGRAMS TRI_TEST_SOURCE_DIR "/examples/scheme/programs/"
#define VERIFY "-XX:+UnlockDiagnosticVMOptions -XX:+VerifyBeforeGC -XX:+VerifyAfterGC"

TestSuite(scheme, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .timeout = TRI_TEST_SECONDS);

static void write_program(const char *text) {
    write_text_file("p.scm", text);
}

static struct cli_result run_source(const char *options, const char *text) {
    write_program(text);
    return run_executable(SCHEME, "-Xmx16m %s p.scm", options);
}

static void expect_output(const struct cli_result run, const char *output) {
    cr_expect_eq(run.status, TRI_OK, "%s: status %d\n%s", run.command, run.status, run.err);
    cr_expect_str_eq(run.out, output, "%s:\n%s", run.command, run.out);
}

/* The heap is small enough that each collector collects, which its log must show. */
static void expect_output_under_every_collector(const char *program, int percent, const char *output) {
    for (const struct tri_collector *const *each = tri_collectors; *each; each++) {
        const bool collects = (*each)->traits & TRI_COLLECTS;
        expect_output(
            run_executable(SCHEME, "-XX:Collector=%s -Xmx%dm " VERIFY " -Xlog:gc:%s.log '" PROGRAMS "%s' %d",
                           (*each)->name, collects ? 8 : 256, (*each)->name, program, percent),
            output);
        if (collects)
            expect_substring(run_executable("head", "%s.log", (*each)->name).out, "GC(0)");
    }
    expect_output(run_executable(SCHEME "-debug", "-Xmx8m '" PROGRAMS "%s' %d", program, percent), output);
}

Test(scheme, trees_under_every_collector) {
    expect_output_under_every_collector("trees.scm", 2,
                                        "2621 trees of height 4 had 39315 nodes\n"
                                        "164 trees of height 8 had 41820 nodes\n"
                                        "10 trees of height 12 had 40950 nodes\n"
                                        "1 trees of height 16 had 65535 nodes\n"
                                        "the forest has 32766 nodes\n");
}

Test(scheme, index_under_every_collector) {
    expect_output_under_every_collector("index.scm", 8,
                                        "8000 words, 5030 different, in 15 levels\n"
                                        "fo 20\n"
                                        "ba 16\n"
                                        "le 15\n"
                                        "the snapshots have 203 levels\n");
}

Test(scheme, derive_under_every_collector) {
    expect_output_under_every_collector("derive.scm", 6,
                                        "180 third derivatives have 127958 symbols\n"
                                        "the recent formulas have 819 symbols\n"
                                        "d/dx x exp(x) = (+ (exp x) (* x (exp x)))\n");
}

Test(scheme, orders_under_every_collector) {
    expect_output_under_every_collector("orders.scm", 2,
                                        "5000 orders booked\n"
                                        "752940 spent\n"
                                        "most often first: (item-31 . 148)\n");
}

Test(scheme, language_tests_pass_with_rooting_checks) {
    const char *const programs[] = {SCHEME, SCHEME "-debug"};
    for (size_t i = 0; i < TRI_COUNT(programs); i++)
        expect_output(run_executable(programs[i],
                                     "-Xmx8m -XX:MaxThreadRoots=500 '%s/tests/data/language.scm'",
                                     TRI_TEST_SOURCE_DIR),
                      "(\"a\\n\\\"\" #\\a 0.1 b #<point>) done\n");
}

Test(scheme, a_weak_table_loses_an_entry_whose_value_refers_to_its_key) {
    write_program("(define table (make-weak-hash-table)) (define kept (list 'kept))"
                  "(for-each (lambda (key) (hash-table-set! table key (vector key)))"
                  "          (cons kept (map list (iota 99))))"
                  "(collect-garbage) (print (hash-table-count table) (hash-table-ref table kept))");
    for (const struct tri_collector *const *each = tri_collectors; *each; each++)
        expect_output(run_executable(SCHEME, "-XX:Collector=%s -Xmx16m " VERIFY " p.scm", (*each)->name),
                      (*each)->traits & TRI_COLLECTS ? "1#((kept))\n" : "100#((kept))\n");
}

Test(scheme, recursion_goes_deeper_than_a_native_stack) {
    expect_output(run_source("", "(define (f n) (if (= n 0) 0 (+ 1 (f (- n 1))))) (print (f 200000))"),
                  "200000\n");
}

Test(scheme, errors_report_cause_and_source_location) {
    static const char *const cases[][2] = {
        {"(print 1)\n  (car (list 1)", "p.scm:2:3: this list is never closed"},
        {"(print 1))", "p.scm:1:10: unexpected ')'"},
        {"(print \"a)", "p.scm:1:8: this string is never closed"},
        {"'", "p.scm:1:2: the file ends where"},
        {"99999999999999999999", "p.scm:1:1: the integer 99999999999999999999 does not fit"},
        {"(if)", "p.scm:1:1: bad syntax: expected (if TEST THEN [ELSE])"},
        {"\n(let ((x)) x)", "p.scm:2:1: bad syntax: no pattern matches this use of 'let'"},
        {"(lambda (x x) x)", "p.scm:1:12: 'x' is bound twice"},
        {"(print 1)\n(define (f) (prnt 2))", "p.scm:2:14: unbound name 'prnt'"},
        {"(%wake)", "p.scm:1:2: unbound name '%wake'"},
        {"(set! car 1)", "p.scm:1:7: 'car' is built in"},
        {"(define-syntax f (syntax-rules () ((_) (f)))) (f)", "p.scm:1:47: forms or macros are nested"},
        {"(print x) (define x 1)", "p.scm:1:8: 'x' is used before its definition has run"},
        {"(let () (define x x) x)", "p.scm:1:19: 'x' is used before its definition has run"},
        {"(define (f x)\n (car x))\n(print (f 5))",
         "p.scm:2:2: car: expected a pair, got 5\n  called from p.scm:3:8\n"},
        {"(define (f) (map + '(a)))\n(f)", "p.scm:1:13: map: +: expected a number, got a"},
        {"(hash-table-count 1)",
         "p.scm:1:1: hash-table-count: expected a record of the type hash-table, got 1"},
        {"(hash-table-set! (make-weak-hash-table) 1 2)", "expected a key with an identity"},
        {"(\"f\" 1)", "p.scm:1:1: expected a procedure, got \"f\""},
        {"(define (f x) x) (f)", "p.scm:1:18: f: expected 1 argument, got 0"},
        {"(cons 1)", "p.scm:1:1: cons: expected 2 arguments, got 1"},
        {"(vector-ref (vector 1) -1)", "p.scm:1:1: vector-ref: -1 is out of range"},
        {"(modulo 1 0)", "p.scm:1:1: modulo: division by zero"},
        {"(* 4611686018427387904 2)", "p.scm:1:1: *: the result does not fit"},
        {"(error \"no luck:\" \"x\" 2)", "p.scm:1:1: error: no luck: \"x\" 2"},
        {"(define (f) (cons 1 (f))) (f)", "p.scm:1:21: the stack is full"},
        {"(define x (list 1)) (set-car! x x) (display x)", "p.scm:1:36: display: the text is over"},
        {"(define x (list 1)) (set-cdr! x x) (+ x 1)", "p.scm:1:36: +: expected a number, got (1 1 1"},
        {"(spawn (lambda () (car 1))) (let spin () (spin))", "p.scm:1:19: car: expected a pair, got 1"},
        {"(channel-take! (make-channel))", "p.scm:1:1: channel-take!: deadlock"},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        const struct cli_result run = run_source("", cases[i][0]);
        expect_failure(&run, TRI_BAD_INPUT, cases[i][1]);
    }
    static char deep[100000];
    const struct cli_result run = run_source("", memset(deep, '(', sizeof deep - 1));
    expect_failure(&run, TRI_BAD_INPUT, "p.scm:1:2001: forms or macros are nested");
}

Test(scheme, running_out_of_memory_is_an_error_under_every_collector) {
    write_program("(define (chain x)\n (chain (cons x x)))\n(join (spawn (lambda () (chain 1))))");
    for (const struct tri_collector *const *each = tri_collectors; *each; each++) {
        const struct cli_result run = run_executable(SCHEME, "-XX:Collector=%s -Xmx8m p.scm", (*each)->name);
        expect_failure(&run, TRI_OUT_OF_MEMORY, "p.scm:2:9: cons: out of memory");
    }
}

Test(scheme, crlf_and_byte_order_mark_are_accepted) {
    const struct cli_result run =
        run_source("", "\xEF\xBB\xBF; note\r\n(write \"a\r\nb\")\r\n(car #\\a\r\n)\r\n");
    cr_expect_str_eq(run.out, "\"a\\nb\"");
    expect_substring(run.err, "p.scm:4:1: car: expected a pair, got #\\a");
}

static json_t *run_as_workload(const char *text) {
    write_program(text);
    const struct cli_result run = run_cli("run scheme:p.scm --scale 10 --json");
    return parse_cli_json(&run);
}

Test(scheme, checksum_covers_output_and_ops_count_calls_of_all_threads) {
    json_t *const plain = run_as_workload("(display \"ab\")");
    json_t *const other = run_as_workload("(display \"ba\")");
    json_t *const busy = run_as_workload("(define (f n) (if (> n 0) (f (- n 1)) (display 'b)))"
                                         "(display 'a) (spawn (lambda () (f (scaled 1000000))))");
    cr_expect_str_eq(get_json_string(plain, "checksum"), get_json_string(busy, "checksum"));
    cr_expect_str_neq(get_json_string(plain, "checksum"), get_json_string(other, "checksum"));
    cr_expect_float_eq(get_json_number(busy, "ops") - get_json_number(plain, "ops"), 100000, 100);
    json_decref(plain);
    json_decref(other);
    json_decref(busy);
}

Test(scheme, a_workload_has_one_checksum_under_every_collector) {
    json_t *first = nullptr;
    for (const struct tri_collector *const *each = tri_collectors; *each; each++) {
        const struct cli_result run = run_cli(
            "run 'scheme:" PROGRAMS "orders.scm' --collector %s --threads 2 --scale 1 --seed 7 --json "
            "--record trace.json -Xmx%dm " VERIFY,
            (*each)->name, (*each)->traits & TRI_COLLECTS ? 16 : 256);
        json_t *const json = parse_cli_json(&run);
        cr_expect_eq(remove("trace.json"), 0, "%s left no recording", run.command);
        first = first ? first : json_incref(json);
        cr_expect_str_eq(get_json_string(json, "checksum"), get_json_string(first, "checksum"), "%s",
                         run.command);
        json_decref(json);
    }
    json_decref(first);
}

Test(scheme, the_json_names_a_workload_that_is_not_utf8) {
    write_text_file("caf\xE9.scm", "(display 1)");
    const struct cli_result run = run_cli("run 'scheme:caf\xE9.scm' -Xmx16m --json");
    json_auto_t *json = parse_cli_json(&run);
    cr_expect_str_eq(get_json_string(json, "workload"), "scheme:caf?.scm");
}

Test(scheme, a_workload_fails_with_the_programs_message) {
    const struct cli_result missing = run_cli("run scheme:absent.scm");
    expect_failure(&missing, TRI_BAD_INPUT, "cannot read 'absent.scm'");
    write_program("(car 1)");
    const struct cli_result wrong = run_cli("run scheme:p.scm --threads 2 -Xmx16m");
    expect_failure(&wrong, TRI_BAD_INPUT, "p.scm:1:1: car: expected a pair");
}
