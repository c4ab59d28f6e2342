/* `tricolor help` and `tricolor --version`. */
#include "commands.h"

#include "workloads/driver.h"

static void print_usage(void) {
    printf(
        "Tricolor, a garbage-collector laboratory.\n"
        "\n"
        "  tricolor run [JVM-STYLE OPTIONS] WORKLOAD [OPTIONS]   run a workload and time every phase\n"
        "  tricolor demo NAME [JVM-STYLE OPTIONS] [--collector NAME]\n"
        "                                                        demonstrate one GC behaviour\n"
        "  tricolor stress [JVM-STYLE OPTIONS] [OPTIONS]         search for bugs in a collector\n"
        "  tricolor compare [JVM-STYLE OPTIONS] [OPTIONS]        benchmark and rank configurations\n"
        "  tricolor scaling [OPTIONS OF COMPARE] --out DIR       plot speed-up against GC workers\n"
        "  tricolor report FILE|DIR... -o FILE.html              plot recordings and comparisons\n"
        "  tricolor new NAME                                     create a collector project in ./NAME\n"
        "  tricolor check [JVM-STYLE OPTIONS] --collector NAME   test a collector against every contract\n"
        "  tricolor list collectors|workloads|demos|faults|scenarios|contracts\n"
        "                                                        print one item per line, name first\n"
        "  tricolor help flags [--markdown]                      describe the JVM-style options\n"
        "  tricolor --version\n"
        "\n"
        "Options of run, in any order:\n"
        "  scheme:FILE        as WORKLOAD: run the Scheme program in FILE\n"
        "  --profile FILE     instead of WORKLOAD: run the workload that the JSON file describes\n"
        "  --collector NAME   the collector; overrides any JVM-style selection\n"
        "  --threads N        mutator thread count, 1 to %d (default 1)\n"
        "  --scale N          percentage of the standard live set and work, 1 to %d (default 100)\n"
        "  --seed N           random seed, an unsigned 64-bit integer (default 1)\n"
        "  --length N         multiplier of the timed work, 1 to %d (default 1)\n"
        "  --rate N           run N operations per second; latency counts from the scheduled start\n"
        "  --generic          use the generic barrier, which dispatches on the collector at run time\n"
        "  --record FILE      write every event to FILE, for 'tricolor report' and Perfetto\n"
        "  --json             print one line of JSON; console logging goes to standard error\n"
        "\n"
        "If no option sets a heap size, the heap has the workload's default size, fixed and pre-touched.\n"
        "\n"
        "Options of stress:\n"
        "  --collector NAME, --seed N, --json   as for run\n"
        "  --mode threads|simulate              use real threads or the simulator (default: both)\n"
        "  --memory sc|tso|weak                 simulate only this memory model\n"
        "  --seconds N, --runs N                time limit and run limit (default 10 seconds)\n"
        "  --inject FAULT                       enable a known defect\n"
        "  --save FILE, --dot FILE              output files for a failure and for its object graph\n"
        "  --replay FILE                        replay a saved failure\n"
        "  --scenario NAME [--preemptions N]    explore every schedule of a scenario\n"
        "  --shard I/N [--out DIR]              run shard I of N, and save its result in DIR\n"
        "  --merge DIR                          merge the shard results in DIR\n"
        "\n"
        "Options of compare:\n"
        "  --out DIR                            output directory; if given alone, resume its comparison\n"
        "  --collectors A,B                     collectors to compare\n"
        "  --config NAME=@FILE                  add a configuration with the options in FILE; repeatable\n"
        "  --flag NAME=A,B                      run each configuration with each flag value; repeatable\n"
        "  --workloads A,B, --profiles A,B      workloads and profiles to run\n"
        "  --heaps 1.5x,3x,512m                 heap sizes, or multiples of a workload's minimum heap\n"
        "  --threads 1,4, --rates 1000,5000     as for run, with a list of values\n"
        "  --workers 1,2,4                      GC worker counts; reports each phase's speed-up\n"
        "  --scale, --length, --seed, --json    as for run\n"
        "  --runs N, --warmup N, --timeout S    for each combination (default 10, 1 and no timeout)\n"
        "  --join FILE                          include the results that scripts/hotspot printed\n"
        "  --repeat DIR                         reuse the plan of the comparison in DIR\n"
        "  --prepare, --shard I/N, --summarise  only write the plan, run one shard, or print the summary\n"
        "\n"
        "By default, scaling runs splay under the parallel and concurrent collectors, with\n"
        "1, 2, 4 ... workers up to the CPU count.\n"
        "\n"
        "Options of report (give one or both):\n"
        "  -o FILE.html                         write the page\n"
        "  --svg DIR                            write each plot as an SVG file; needs Chromium or Chrome,\n"
        "                                       on PATH or named by TRICOLOR_BROWSER\n"
        "\n"
        "Options of check:\n"
        "  --only NAME, --skip NAME             select or skip a contract or a group ('cycles'); repeatable\n"
        "  --debug NAME                         test one contract in this process, and abort if it fails\n"
        "  --seed N                             seed of the stress runs (default 1)\n"
        "  --timeout S                          timeout of each test, in seconds (default 120)\n"
        "\n"
        "Exit status: 0 done, 1 bad option or input, 2 a check found a violation, 3 out of memory.\n"
        "\n"
        "Example:\n"
        "  tricolor run -Xmx512m '-Xlog:gc*' splay --threads 2\n",
        WORKLOAD_MAX_THREADS, WORKLOAD_MAX_SCALE, WORKLOAD_MAX_LENGTH);
}

bool command_help(const char *const *argv, struct tri_error *error) {
    if (!*argv || MATCHES_ARGUMENTS(argv, "run") || MATCHES_ARGUMENTS(argv, "demo") ||
        MATCHES_ARGUMENTS(argv, "stress") || MATCHES_ARGUMENTS(argv, "compare") ||
        MATCHES_ARGUMENTS(argv, "report") || MATCHES_ARGUMENTS(argv, "list") ||
        MATCHES_ARGUMENTS(argv, "new") || MATCHES_ARGUMENTS(argv, "check") ||
        MATCHES_ARGUMENTS(argv, "scaling"))
        print_usage();
    else if (MATCHES_ARGUMENTS(argv, "flags"))
        tri_flags_print_help(stdout);
    else if (MATCHES_ARGUMENTS(argv, "flags", "--markdown") || MATCHES_ARGUMENTS(argv, "--markdown", "flags"))
        tri_flags_print_markdown(stdout);
    else
        return tri_fail(error, TRI_BAD_INPUT, "usage: tricolor help [flags [--markdown]]");
    return true;
}

bool command_version(const char *const *argv, struct tri_error *error) {
    if (*argv)
        return tri_fail(error, TRI_BAD_INPUT, "usage: tricolor --version");
    printf("tricolor %s (%zu-bit slots)\n", TRI_VERSION, 8 * sizeof(tri_slot));
    return true;
}
