/* Lenient accessors for JSON: a member that is absent or has another type reads as an empty string or as
 * zero. Use them only where that default is valid. */
#ifndef TRICOLOR_COMMON_JSON_ACCESS_H
#define TRICOLOR_COMMON_JSON_ACCESS_H

#include <tricolor/base.h>

#include <jansson.h>
#include <string.h>

/* Declares `item` for each element of `array`, and its index as `item##_index`. A `break` does not leave the
 * loop. */
#define FOR_EACH_JSON_ITEM(item, array)                                                  \
    for (size_t item##_index = 0; item##_index < json_array_size(array); item##_index++) \
        for (json_t *item = json_array_get(array, item##_index); item; item = nullptr)

TRI_INLINE const char *get_string_or_empty(const json_t *value) {
    const char *const text = json_string_value(value);
    return text ? text : "";
}

TRI_INLINE const char *get_string_member(const json_t *object, const char *key) {
    return get_string_or_empty(json_object_get(object, key));
}

TRI_INLINE bool has_string_member(const json_t *object, const char *key, const char *expected) {
    return strcmp(get_string_member(object, key), expected) == 0;
}

TRI_INLINE double get_number_member(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

TRI_INLINE size_t get_count_member(const json_t *object, const char *key) {
    return (size_t)json_integer_value(json_object_get(object, key));
}

TRI_INLINE json_t *make_json_count(size_t count) {
    return json_integer((json_int_t)count);
}

/* Appends `value` to `array` unless it has an equal element. */
TRI_INLINE void append_distinct_json(json_t *array, json_t *value) {
    FOR_EACH_JSON_ITEM (item, array)
        if (json_equal(item, value))
            return;
    json_array_append(array, value);
}

#endif
