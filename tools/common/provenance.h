/* Describes the build, machine and flags of a measurement, so that it can be cited and reproduced. Each
 * JSON value is a new reference, or null if memory runs out. */
#ifndef TRICOLOR_COMMON_PROVENANCE_H
#define TRICOLOR_COMMON_PROVENANCE_H

#include <tricolor/flags.h>

#include <jansson.h>

/* The hash that the linker computed over the executable. It changes with any collector or workload in it. */
struct build_id {
    char hex[65]; /* Null-terminated. */
};

struct build_id get_build_id(void);

json_t *describe_build_as_json(void);
json_t *describe_machine_as_json(void);
json_t *describe_flags_as_json(const struct tri_settings *settings);

/* Converts `text` to a JSON string. If it is not valid UTF-8, each non-ASCII byte becomes a question mark. */
json_t *make_json_string(const char *text);

#endif
