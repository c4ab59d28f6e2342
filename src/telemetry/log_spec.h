/* One -Xlog option, parsed: SELECTORS[:OUTPUT[:DECORATORS[:OPTIONS]]]. */
#ifndef TRICOLOR_TELEMETRY_LOG_SPEC_H
#define TRICOLOR_TELEMETRY_LOG_SPEC_H

#include <tricolor/events.h>

#include <limits.h>

/* The decorators, in the order in which they prefix a line. */
enum tri_decorator {
    TRI_DECORATOR_TIME,
    TRI_DECORATOR_UTCTIME,
    TRI_DECORATOR_UPTIME,
    TRI_DECORATOR_TIMEMILLIS,
    TRI_DECORATOR_UPTIMEMILLIS,
    TRI_DECORATOR_TIMENANOS,
    TRI_DECORATOR_UPTIMENANOS,
    TRI_DECORATOR_HOSTNAME,
    TRI_DECORATOR_PID,
    TRI_DECORATOR_TID,
    TRI_DECORATOR_LEVEL,
    TRI_DECORATOR_TAGS,
    TRI_DECORATOR_COUNT,
};

static constexpr int TRI_MAX_SELECTOR_TAGS = 5;
static constexpr int TRI_MAX_SELECTORS = 64;
static constexpr int TRI_MAX_LOG_FILES = 1000;

/* A selector such as "gc+heap*=debug". The selector "all" is a wildcard with no tags. */
struct tri_log_selector {
    const char *tags[TRI_MAX_SELECTOR_TAGS];
    size_t tag_count;
    bool wildcard;
    enum tri_log_level level;
};

struct tri_log_rotation {
    unsigned file_count; /* The number of archived files to keep. */
    uint64_t file_bytes; /* The size at which the file is rotated, or 0 for no limit. */
};

enum tri_log_target { TRI_LOG_TO_CONSOLE, TRI_LOG_TO_STDERR, TRI_LOG_TO_FILE };

struct tri_log_spec {
    bool is_disable; /* The option is -Xlog:disable. */
    struct tri_log_selector selectors[TRI_MAX_SELECTORS];
    size_t selector_count;
    enum tri_log_target target;
    char path[PATH_MAX]; /* The unexpanded pattern. It is empty unless the target is a file. */
    unsigned decorators; /* A bit set, indexed by enum tri_decorator. */
    struct tri_log_rotation rotation;
    bool has_file_count; /* The option sets `rotation.file_count`, which otherwise is the default. */
    bool has_file_bytes; /* Likewise for `rotation.file_bytes`. */
};

/* Indexed by enum tri_log_level, and null-terminated. */
extern const char *const tri_log_level_names[];

/* `text` is the option without its "-Xlog". */
[[nodiscard]] bool tri_log_spec_parse(const char *text, struct tri_log_spec *spec, struct tri_error *error);

/* `tags` is a line's comma-separated tag list, such as "gc,heap". */
bool tri_log_selector_matches(const struct tri_log_selector *selector, const char *tags);

#endif
