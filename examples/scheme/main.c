/* `tricolor-scheme`: runs one program, on a heap that the command-line options configure. */
#include "scheme.h"

#include <errno.h>
#include <stdlib.h>

enum { MAX_PERCENT = 10000 };

static const char usage[] = "usage: tricolor-scheme [JVM-STYLE OPTIONS] FILE [PERCENT]";

static void write_output(void *stream, const char *bytes, size_t length) {
    fwrite(bytes, 1, length, stream);
}

static bool run_program(struct tri_heap *heap, const struct scheme_program *program, long percent,
                        struct tri_error *error) {
    struct scheme_types types;
    struct tri_mutator *const m =
        scheme_define_types(heap, &types, error) ? tri_attach(heap, error) : nullptr;
    if (!m)
        return false;
    const struct scheme_host host = {stdout, write_output, .scale = (double)percent / 100, .seed = 1};
    const bool succeeded = scheme_run(program, &types, m, &host, error);
    tri_detach(m);
    return succeeded;
}

static bool run_command_line(struct tri_options *options, size_t count, const char *const *arguments,
                             struct tri_error *error) {
    size_t option_count = 0;
    while (option_count < count && tri_option_words(arguments[option_count]))
        option_count = tri_min(option_count + tri_option_words(arguments[option_count]), count);
    if (option_count == count || count - option_count > 2 || arguments[option_count][0] == '-')
        return tri_fail(error, TRI_BAD_INPUT, "%s", usage);
    char *end;
    const long percent = strtol(count - option_count == 2 ? arguments[option_count + 1] : "100", &end, 10);
    if (*end || percent < 1 || percent > MAX_PERCENT)
        return tri_fail(error, TRI_BAD_INPUT, "%s\nPERCENT is from 1 to %d, and options go before the file",
                        usage, MAX_PERCENT);
    if (!tri_options_add_environment(options, error) ||
        !tri_options_add(options, option_count, arguments, error))
        return false;

    struct scheme_program *const program = scheme_load(arguments[option_count], error);
    struct tri_heap *const heap = program ? tri_heap_create_with(options, error) : nullptr;
    const bool succeeded = heap && run_program(heap, program, percent, error);
    if (heap)
        tri_heap_destroy(heap);
    scheme_free(program);
    return succeeded;
}

int main(int argc, char **argv) {
    struct tri_error error;
    struct tri_options *const options = tri_options_new(&error);
    bool succeeded =
        options && run_command_line(options, (size_t)argc - 1, (const char *const *)argv + 1, &error);
    if (options)
        tri_options_free(options);
    if ((fflush(stdout) != 0 || ferror(stdout)) && succeeded)
        succeeded = tri_fail(&error, TRI_BAD_INPUT, "cannot write to standard output: %s", strerror(errno));
    if (!succeeded)
        fprintf(stderr, "%s\n", error.message);
    return succeeded ? TRI_OK : (int)error.status;
}
