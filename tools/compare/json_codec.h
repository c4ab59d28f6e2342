/* Converts between JSON values and the fields of C structs. */
#ifndef TRICOLOR_COMPARE_JSON_CODEC_H
#define TRICOLOR_COMPARE_JSON_CODEC_H

#include "arena.h"

/* A decoder records the first member that is missing or invalid. The decode_ functions return an empty value
 * for such a member, so a caller decodes a whole struct and then tests `invalid_key` once. */
struct decoder {
    struct arena *arena;     /* Owns the decoded strings and lists. */
    const char *invalid_key; /* Null while all members have been valid. */
    char reason[JSON_ERROR_TEXT_LENGTH];
};

/* Records `key` as invalid unless `is_valid` is true. `reason` says what was expected. */
void validate_member(struct decoder *decoder, const char *key, bool is_valid, const char *reason);

/* Returns true if no member was invalid. Otherwise fails with a message that names the file at `path` and the
 * member, and ends with `advice`. */
[[nodiscard]] bool check_decoded_file(const struct decoder *decoder, const char *path, const char *advice,
                                      struct tri_error *error);

/* Returns whether `object` has `key` with a value other than null. */
bool has_member(const json_t *object, const char *key);

const char *decode_string(struct decoder *decoder, const json_t *object, const char *key);
size_t decode_count(struct decoder *decoder, const json_t *object, const char *key);
double decode_number(struct decoder *decoder, const json_t *object, const char *key);
bool decode_boolean(struct decoder *decoder, const json_t *object, const char *key);
struct string_list decode_string_list(struct decoder *decoder, const json_t *object, const char *key);
struct count_list decode_count_list(struct decoder *decoder, const json_t *object, const char *key);

/* Returns null if the member is absent or null. */
const char *decode_optional_string(struct decoder *decoder, const json_t *object, const char *key);

/* These two return a borrowed reference. */
json_t *decode_object(struct decoder *decoder, const json_t *object, const char *key);
json_t *decode_array(struct decoder *decoder, const json_t *object, const char *key);

/* These three return a new reference. */
json_t *encode_count(size_t count);
json_t *encode_string_list(struct string_list list);
json_t *encode_count_list(struct count_list list);

/* Only valid UTF-8 can be encoded as a JSON string. */
bool is_valid_utf8(const char *text);

#endif
