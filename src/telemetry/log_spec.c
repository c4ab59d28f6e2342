/* The grammar of -Xlog. */
#include "telemetry/log_spec.h"

#include "util/integer.h"
#include "util/suggestion.h"
#include "util/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* The tags of JDK 11 and 25. A real service's selectors must parse, although most of them match no line that
 * Tricolor logs. */
// clang-format off
static const char *const known_tags[] = {
    "add", "age", "alloc", "annotation", "aot", "arguments", "array", "attach", "barrier", "biasedlocking",
    "blocks", "bot", "breakpoint", "bytecode", "cause", "cds", "census", "class", "classhisto", "cleanup",
    "codecache", "compaction", "compilation", "condy", "constantpool", "constraints", "container",
    "continuations", "coops", "cpu", "cset", "data", "datacreation", "dcmd", "decoder", "defaultmethods",
    "deoptimization", "dependencies", "director", "dump", "dynamic", "ergo", "event", "exceptions", "exit",
    "fastlock", "finalizer", "fingerprint", "free", "freelist", "gc", "handshake", "hashtables", "heap",
    "heapdump", "humongous", "ihop", "iklass", "indy", "init", "inlinecache", "inlining", "install",
    "interpreter", "itables", "jfr", "jit", "jmethod", "jni", "jvmci", "jvmti", "lambda", "library", "link",
    "liveness", "load", "loader", "logging", "malloc", "map", "mark", "marking", "membername", "memops",
    "metadata", "metaspace", "methodcomparator", "methodhandles", "methodtrace", "mirror", "mmu", "module",
    "monitorinflation", "monitormismatch", "monitortable", "native", "nestmates", "nmethod", "nmt",
    "normalize", "numa", "objecttagging", "obsolete", "oldobject", "oom", "oopmap", "oops", "oopstorage",
    "os", "owner", "page", "pagesize", "parser", "patch", "path", "perf", "periodic", "phases", "plab",
    "placeholders", "preempt", "preorder", "preview", "promotion", "protectiondomain", "ptrqueue", "purge",
    "record", "redefine", "ref", "refine", "region", "reloc", "remset", "resolve", "safepoint", "sampling",
    "scavenge", "sealed", "setting", "smr", "stackbarrier", "stackmap", "stacktrace", "stackwalk", "start",
    "startup", "startuptime", "state", "stats", "streaming", "stringdedup", "stringtable", "stubs",
    "subclass", "survivor", "suspend", "sweep", "symboltable", "system", "table", "task", "thread",
    "throttle", "time", "timer", "tlab", "tracking", "training", "trimnative", "unload", "unmap",
    "unshareable", "update", "valuebasedclasses", "verification", "verify", "vmmutex", "vmoperation",
    "vmthread", "vtables", "vtablestubs", "workgang", nullptr,
};
// clang-format on

const char *const tri_log_level_names[] = {"trace", "debug", "info", "warning", "error", "off", nullptr};

static const char *const decorator_names[] = {
    "time",     "utctime", "uptime", "timemillis", "uptimemillis", "timenanos", "uptimenanos",
    "hostname", "pid",     "tid",    "level",      "tags",         nullptr,
};
static const char *const decorator_abbreviations[] = {"t",  "utc", "u",  "tm", "um", "tn",   "un",
                                                      "hn", "p",   "ti", "l",  "tg", nullptr};

static bool find_name(const char *name, const char *const *names, size_t *index) {
    for (*index = 0; names[*index]; ++*index)
        if (strcasecmp(names[*index], name) == 0)
            return true;
    return false;
}

/* Like find_name, but fails with a spelling suggestion. `category` describes `names` in the message. */
static bool parse_name(const char *category, const char *name, const char *const *names, size_t *index,
                       struct tri_error *error) {
    if (find_name(name, names, index))
        return true;
    struct tri_suggestion suggestion = {.input = name};
    tri_suggestion_add_candidates(&suggestion, names);
    return tri_fail(error, TRI_BAD_INPUT, "Invalid %s '%s'. Did you mean '%s'?", category, name,
                    suggestion.best_match);
}

static bool parse_selector(char *text, struct tri_log_spec *spec, struct tri_error *error) {
    if (spec->selector_count == TRI_MAX_SELECTORS)
        return tri_fail(error, TRI_BAD_INPUT, "An option may have at most %d selectors.", TRI_MAX_SELECTORS);
    struct tri_log_selector *selector = &spec->selectors[spec->selector_count++];
    char *tags = strsep(&text, "=");
    size_t index = TRI_LOG_INFO;
    if (text && !parse_name("level", text, tri_log_level_names, &index, error))
        return false;
    selector->level = (enum tri_log_level)index;

    char *star = strchr(tags, '*');
    if (star && !star[1]) {
        selector->wildcard = true;
        *star = '\0';
    }
    if (strcasecmp(tags, "all") == 0) {
        selector->wildcard = true;
        return true;
    }
    while (tags) {
        if (selector->tag_count == TRI_MAX_SELECTOR_TAGS)
            return tri_fail(error, TRI_BAD_INPUT, "A selector may have at most %d tags.",
                            TRI_MAX_SELECTOR_TAGS);
        if (!parse_name("tag", strsep(&tags, "+"), known_tags, &index, error))
            return false;
        selector->tags[selector->tag_count++] = known_tags[index];
    }
    return true;
}

static bool parse_output(const char *text, struct tri_log_spec *spec, struct tri_error *error) {
    if (!*text || tri_is_same_string(text, "stdout"))
        return true;
    if (tri_is_same_string(text, "stderr")) {
        spec->target = TRI_LOG_TO_STDERR;
        return true;
    }
    spec->target = TRI_LOG_TO_FILE;
    const char *path = tri_skip_prefix(text, "file=");
    if (!path && text[strcspn(text, "=\"")] == '=')
        return tri_fail(error, TRI_BAD_INPUT, "Invalid output '%s'. Use stdout, stderr or file=PATH.", text);
    size_t length = 0;
    for (path = path ? path : text; *path && length + 1 < sizeof spec->path; path++)
        if (*path != '"')
            spec->path[length++] = *path;
    while (tri_skip_prefix(spec->path, "./") && spec->path[2] != '/') { /* Both spellings name one output. */
        length -= strlen("./");
        memmove(spec->path, spec->path + strlen("./"), length + 1);
    }
    return length > 0 || tri_fail(error, TRI_BAD_INPUT, "The file has no name.");
}

static bool parse_decorator(char *text, struct tri_log_spec *spec, struct tri_error *error) {
    size_t index = 0;
    if (strcasecmp(text, "none") == 0)
        return true;
    if (!find_name(text, decorator_abbreviations, &index) &&
        !parse_name("decorator", text, decorator_names, &index, error))
        return false;
    spec->decorators |= 1U << index;
    return true;
}

static bool parse_output_option(char *text, struct tri_log_spec *spec, struct tri_error *error) {
    enum { FILECOUNT, FILESIZE, FOLDMULTILINES };
    static const char *const names[] = {"filecount", "filesize", "foldmultilines", nullptr};
    size_t index = 0;
    if (!parse_name("output option", strsep(&text, "="), names, &index, error))
        return false;
    if (index == FOLDMULTILINES) /* Tricolor logs no multi-line messages. */
        return true;
    int64_t value = 0;
    const bool is_valid = text && tri_parse_integer(text, &value) && value >= 0;
    if (index == FILESIZE) {
        spec->rotation.file_bytes = (uint64_t)value;
        spec->has_file_bytes = true;
        return is_valid || tri_fail(error, TRI_BAD_INPUT, "filesize must be a size such as 20M.");
    }
    spec->rotation.file_count = (unsigned)value;
    spec->has_file_count = true;
    return (is_valid && value <= TRI_MAX_LOG_FILES) ||
           tri_fail(error, TRI_BAD_INPUT, "filecount must be in the range [ 0 ... %d ].", TRI_MAX_LOG_FILES);
}

static bool parse_list(char *list, bool (*parse_item)(char *, struct tri_log_spec *, struct tri_error *),
                       struct tri_log_spec *spec, struct tri_error *error) {
    for (char *rest = *list ? list : nullptr; rest;)
        if (!parse_item(strsep(&rest, ","), spec, error))
            return false;
    return true;
}

/* Splits off the text before the next unquoted colon, and advances `*rest` past it. A missing field is
 * empty. */
static char *take_field(char **rest) {
    char *field = *rest;
    char *end = field;
    for (bool is_quoted = false; *end && (is_quoted || *end != ':'); end++)
        is_quoted ^= *end == '"';
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return field;
}

static bool parse_fields(char *rest, struct tri_log_spec *spec, struct tri_error *error) {
    char default_selectors[] = "all";
    char default_decorators[] = "uptime,level,tags";
    char *selectors = take_field(&rest);
    const char *output = take_field(&rest);
    char *decorators = take_field(&rest);
    return parse_list(*selectors ? selectors : default_selectors, parse_selector, spec, error) &&
           parse_output(output, spec, error) &&
           parse_list(*decorators ? decorators : default_decorators, parse_decorator, spec, error) &&
           parse_list(rest, parse_output_option, spec, error);
}

bool tri_log_spec_parse(const char *text, struct tri_log_spec *spec, struct tri_error *error) {
    *spec = (struct tri_log_spec){
        .is_disable = tri_is_same_string(text, ":disable"),
        .rotation = {.file_count = 5, .file_bytes = 20 * TRI_MIB},
    };
    /* -Xlog:async needs no action, because a pause never waits for log output. */
    if (spec->is_disable || tri_skip_prefix(text, ":async"))
        return true;
    if (tri_is_same_string(text, ":help"))
        return tri_fail(error, TRI_BAD_INPUT,
                        "Usage: -Xlog:SELECTORS[:OUTPUT[:DECORATORS[:OPTIONS]]], as in "
                        "-Xlog:gc*,gc+age=trace:file=gc.log:uptime,level,tags:filecount=5,filesize=20M");
    char *const copy = strdup(text + (*text == ':'));
    if (!copy)
        return tri_fail_native_memory(error);
    struct tri_error cause;
    const bool is_parsed = parse_fields(copy, spec, &cause);
    free(copy);
    return is_parsed ||
           tri_fail(error, TRI_BAD_INPUT, "Invalid -Xlog option '-Xlog%.400s': %s", text, cause.message);
}

bool tri_log_selector_matches(const struct tri_log_selector *selector, const char *tags) {
    size_t match_count = 0;
    for (const char *tag = tags; *tag;) {
        const size_t length = strcspn(tag, ",");
        bool is_selected = false;
        for (size_t i = 0; i < selector->tag_count; i++)
            is_selected |= strncmp(selector->tags[i], tag, length) == 0 && !selector->tags[i][length];
        if (!is_selected && !selector->wildcard)
            return false;
        match_count += is_selected;
        tag += length + (tag[length] == ',');
    }
    return match_count == selector->tag_count;
}
