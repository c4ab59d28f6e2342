#include "json_codec.h"

#include <stdio.h>
#include <string.h>

void validate_member(struct decoder *decoder, const char *key, bool is_valid, const char *reason) {
    if (is_valid || decoder->invalid_key)
        return;
    decoder->invalid_key = copy_bytes(decoder->arena, key, strlen(key));
    snprintf(decoder->reason, sizeof decoder->reason, "%s", reason);
}

bool check_decoded_file(const struct decoder *decoder, const char *path, const char *advice,
                        struct tri_error *error) {
    return !decoder->invalid_key ||
           tri_fail(error, TRI_BAD_INPUT, "%s is damaged: its '%s' is missing or wrong (%s)%s", path,
                    decoder->invalid_key, decoder->reason, advice);
}

bool has_member(const json_t *object, const char *key) {
    const json_t *const value = json_object_get(object, key);
    return value && !json_is_null(value);
}

/* `value` is the member `key` or one of its items, and is null if the member is absent. `format` is a
 * json_unpack format with one output. `*output` is unchanged if the value does not match. */
static void unpack_value(struct decoder *decoder, json_t *value, const char *key, const char *format,
                         void *output) {
    json_error_t type_error;
    if (!value)
        validate_member(decoder, key, false, "No such key");
    else if (json_unpack_ex(value, &type_error, 0, format, output) != 0)
        validate_member(decoder, key, false, type_error.text);
}

static const char *unpack_string(struct decoder *decoder, json_t *value, const char *key) {
    const char *text = "";
    unpack_value(decoder, value, key, "s", &text);
    return copy_bytes(decoder->arena, text, strlen(text));
}

static size_t unpack_count(struct decoder *decoder, json_t *value, const char *key) {
    json_int_t integer = 0;
    unpack_value(decoder, value, key, "I", &integer);
    validate_member(decoder, key, integer >= 0, "Expected a non-negative integer");
    return integer >= 0 ? (size_t)integer : 0;
}

const char *decode_string(struct decoder *decoder, const json_t *object, const char *key) {
    return unpack_string(decoder, json_object_get(object, key), key);
}

const char *decode_optional_string(struct decoder *decoder, const json_t *object, const char *key) {
    return has_member(object, key) ? decode_string(decoder, object, key) : nullptr;
}

size_t decode_count(struct decoder *decoder, const json_t *object, const char *key) {
    return unpack_count(decoder, json_object_get(object, key), key);
}

double decode_number(struct decoder *decoder, const json_t *object, const char *key) {
    double value = 0;
    unpack_value(decoder, json_object_get(object, key), key, "F", &value);
    return value;
}

bool decode_boolean(struct decoder *decoder, const json_t *object, const char *key) {
    int value = 0;
    unpack_value(decoder, json_object_get(object, key), key, "b", &value);
    return value;
}

json_t *decode_object(struct decoder *decoder, const json_t *object, const char *key) {
    json_t *const value = json_object_get(object, key);
    unpack_value(decoder, value, key, "{}", nullptr);
    return json_is_object(value) ? value : nullptr;
}

json_t *decode_array(struct decoder *decoder, const json_t *object, const char *key) {
    json_t *const value = json_object_get(object, key);
    unpack_value(decoder, value, key, "[]", nullptr);
    return json_is_array(value) ? value : nullptr;
}

struct string_list decode_string_list(struct decoder *decoder, const json_t *object, const char *key) {
    const json_t *const array = decode_array(decoder, object, key);
    struct string_list list = {};
    for (size_t i = 0; i < json_array_size(array); i++)
        APPEND_ITEM(decoder->arena, list, unpack_string(decoder, json_array_get(array, i), key));
    return list;
}

struct count_list decode_count_list(struct decoder *decoder, const json_t *object, const char *key) {
    const json_t *const array = decode_array(decoder, object, key);
    struct count_list list = {};
    for (size_t i = 0; i < json_array_size(array); i++)
        APPEND_ITEM(decoder->arena, list, unpack_count(decoder, json_array_get(array, i), key));
    return list;
}

json_t *encode_string_list(struct string_list list) {
    json_t *const array = json_array();
    FOR_EACH_ITEM (text, list)
        json_array_append_new(array, json_string(*text));
    return array;
}

json_t *encode_count_list(struct count_list list) {
    json_t *const array = json_array();
    FOR_EACH_ITEM (value, list)
        json_array_append_new(array, encode_count(*value));
    return array;
}

json_t *encode_count(size_t count) {
    return json_integer((json_int_t)count);
}

bool is_valid_utf8(const char *text) {
    json_auto_t *string = json_string(text);
    return string != nullptr;
}
