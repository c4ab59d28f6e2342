/* A copy's path contains the digest of its content, so two plans are equal only if their input files are. */
#include "inputs.h"

#include "json_codec.h"

#include "common/files.h"
#include "options/tokens.h"

#include <ctype.h>

/* An @file may refer to a VMOptionsFile, and that to a Flags file. */
static constexpr unsigned MAX_NESTING_DEPTH = 3;

struct input_copier {
    struct arena *arena;
    struct input_list inputs;
    struct string_list paths; /* The `path` of each item of `inputs`. */
    struct tri_error *error;
};

static struct input_file make_input_file(struct arena *arena, const char *original_path,
                                         const struct byte_buffer *content) {
    const struct digest digest = compute_digest(content->data, content->size);
    return (struct input_file){.path =
                                   format_string(arena, "inputs/%s/%s", digest.text, basename(original_path)),
                               .data = copy_bytes(arena, content->data, content->size),
                               .size = content->size};
}

/* Adds an input with `content`. `path` points into `argument`, and is its suffix. Returns `argument` with the
 * copy's path instead, or null on failure. */
static const char *add_input(struct input_copier *copier, const char *argument, const char *path,
                             const struct byte_buffer *content) {
    const struct input_file input = make_input_file(copier->arena, path, content);
    if (!is_valid_utf8(input.path)) {
        tri_fail(copier->error, TRI_BAD_INPUT, "the file name '%s' is not UTF-8", path);
        return nullptr;
    }
    if (!contains_string(copier->paths, input.path)) {
        APPEND_ITEM(copier->arena, copier->inputs, input);
        APPEND_ITEM(copier->arena, copier->paths, input.path);
    }
    return format_string(copier->arena, "%.*s%s", (int)(path - argument), argument, input.path);
}

/* Returns the suffix of `option` that is the path of an option file, or null if it refers to none. */
static const char *find_option_file_path(const char *option) {
    if (option[0] == '@')
        return option + 1;
    if (isdigit((unsigned char)option[0]) && strchr(option, ':'))
        option = strchr(option, ':') + 1; /* Skips a range of JDK versions, such as "9-11:". */
    const char *const path = tri_skip_prefix(option, "-XX:VMOptionsFile=");
    return path ? path : tri_skip_prefix(option, "-XX:Flags=");
}

static void print_quoted_line(FILE *stream, const char *option) {
    fputc('"', stream);
    for (; *option; option++)
        fprintf(stream, *option == '"' || *option == '\\' ? "\\%c" : "%c", *option);
    fputs("\"\n", stream);
}

static const char *rewrite_option(struct input_copier *copier, const char *option, unsigned depth);

/* `content` is the file's bytes, unless the file refers to other files. It is then the file's options, one on
 * each line, rewritten to refer to the copies. */
static bool read_option_file(struct input_copier *copier, const char *path, enum tri_option_syntax syntax,
                             unsigned depth, struct byte_buffer *content) {
    [[gnu::cleanup(tri_tokens_free)]] struct tri_tokens tokens = {};
    if (!read_regular_file(path, content, copier->error) ||
        !tri_tokens_read_file(&tokens, path, syntax, nullptr, copier->error))
        return false;
    struct string_list options = {};
    bool has_changed = false;
    FOR_EACH_ITEM (token, tokens) {
        if (token->kind != TRI_TOKEN_ARGUMENT)
            continue;
        const char *const option = rewrite_option(copier, token->text, depth + 1);
        if (!option)
            return false;
        has_changed = has_changed || strcmp(option, token->text) != 0;
        APPEND_ITEM(copier->arena, options, option);
    }
    if (has_changed) {
        FOR_EACH_ITEM (token, tokens) /* The copy omits the text that these warnings are about. */
            if (token->kind == TRI_TOKEN_WARNING)
                fprintf(stderr, "Tricolor warning: %s: %s\n", token->location, token->text);
        free_byte_buffer(content);
        FILE *const stream = open_byte_stream(content);
        FOR_EACH_ITEM (option, options)
            print_quoted_line(stream, *option);
        close_byte_stream(stream);
    }
    return true;
}

/* Returns `option`, rewritten if it refers to a file, or null on failure. A missing or too deeply nested file
 * is not copied, so that the option parser rejects or skips it in the trial run. */
static const char *rewrite_option(struct input_copier *copier, const char *option, unsigned depth) {
    const char *const path = find_option_file_path(option);
    if (!path || depth == MAX_NESTING_DEPTH || !file_exists(path))
        return option;
    SCOPED_BYTE_BUFFER(content);
    const enum tri_option_syntax syntax = option[0] == '@'               ? TRI_AT_FILE_SYNTAX
                                          : strstr(option, "-XX:Flags=") ? TRI_FLAGS_FILE_SYNTAX
                                                                         : TRI_VM_OPTIONS_FILE_SYNTAX;
    return read_option_file(copier, path, syntax, depth, &content) ? add_input(copier, option, path, &content)
                                                                   : nullptr;
}

/* Rewrites the file in --profile=FILE or NAME:FILE. Returns null on failure. */
static const char *rewrite_workload_argument(struct input_copier *copier, const char *argument) {
    const char *const separator = strchr(argument, argument[0] == '-' ? '=' : ':');
    if (!separator || !file_exists(separator + 1))
        return argument;
    SCOPED_BYTE_BUFFER(content);
    return read_regular_file(separator + 1, &content, copier->error)
               ? add_input(copier, argument, separator + 1, &content)
               : nullptr;
}

static const char *rewrite_top_level_option(struct input_copier *copier, const char *option) {
    return rewrite_option(copier, option, 0);
}

/* Replaces `*arguments` with a new list, so that the original plan, which shares the old one, is unchanged.
 */
static bool rewrite_arguments(struct input_copier *copier, struct string_list *arguments,
                              const char *(*rewrite_argument)(struct input_copier *, const char *)) {
    struct string_list rewritten = {};
    FOR_EACH_ITEM (argument, *arguments) {
        const char *const replacement = rewrite_argument(copier, *argument);
        if (!replacement)
            return false;
        APPEND_ITEM(copier->arena, rewritten, replacement);
    }
    *arguments = rewritten;
    return true;
}

bool copy_plan_inputs(struct arena *arena, const struct plan *original, struct plan *plan,
                      struct input_list *inputs, struct tri_error *error) {
    struct input_copier copier = {.arena = arena, .error = error};
    *plan = *original;
    if (!rewrite_arguments(&copier, &plan->options, rewrite_top_level_option))
        return false;
    plan->configurations = (struct configuration_list){};
    FOR_EACH_ITEM (configuration, original->configurations) {
        struct configuration copy = *configuration;
        if (!rewrite_arguments(&copier, &copy.arguments, rewrite_top_level_option))
            return false;
        APPEND_ITEM(arena, plan->configurations, copy);
    }
    plan->workloads = (typeof(plan->workloads)){};
    FOR_EACH_ITEM (workload, original->workloads) {
        struct planned_workload copy = *workload;
        if (!rewrite_arguments(&copier, &copy.arguments, rewrite_workload_argument))
            return false;
        APPEND_ITEM(arena, plan->workloads, copy);
    }
    plan->input_paths = copier.paths;
    *inputs = copier.inputs;
    return true;
}

bool read_inputs(struct arena *arena, const struct comparison *comparison, struct input_list *inputs,
                 struct tri_error *error) {
    *inputs = (struct input_list){};
    FOR_EACH_ITEM (relative_path, comparison->plan.input_paths) {
        const struct path path = format_path("%s/%s", comparison->directory, *relative_path);
        SCOPED_BYTE_BUFFER(content);
        if (!read_regular_file(path.text, &content, error))
            return false;
        const struct input_file input = make_input_file(arena, path.text, &content);
        if (!tri_is_same_string(input.path, *relative_path))
            return tri_fail(error, TRI_BAD_INPUT, "%s has changed since the comparison began", path.text);
        APPEND_ITEM(arena, *inputs, input);
    }
    return true;
}

bool write_inputs(const char *directory, struct input_list inputs, struct tri_error *error) {
    FOR_EACH_ITEM (input, inputs)
        if (!write_file_if_absent(format_path("%s/%s", directory, input->path).text, input->data, input->size,
                                  error))
            return false;
    return true;
}
