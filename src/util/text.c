#include "util/text.h"

#include "util/array.h"

#include <stdio.h>
#include <stdlib.h>

TRI_PRINTF(2, 0)
static char *append_formatted(struct tri_strings *strings, const char *format, va_list arguments) {
    char *text = nullptr;
    if (vasprintf(&text, format, arguments) < 0)
        return nullptr;
    char **const items = tri_grow_array(strings->items, strings->count + 1, sizeof *items);
    if (!items) {
        free(text);
        return nullptr;
    }
    strings->items = items;
    items[strings->count++] = text;
    items[strings->count] = nullptr;
    return text;
}

char *tri_strings_try_add(struct tri_strings *strings, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = append_formatted(strings, format, arguments);
    va_end(arguments);
    return text;
}

char *tri_strings_add(struct tri_strings *strings, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = append_formatted(strings, format, arguments);
    va_end(arguments);
    if (!text)
        tri_exit_native_memory("a string");
    return text;
}

const char *const *tri_strings_get_items(const struct tri_strings *strings) {
    static const char *const empty[] = {nullptr};
    return strings->items ? (const char *const *)strings->items : empty;
}

void tri_strings_free(struct tri_strings *strings) {
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free(strings->items);
    *strings = (struct tri_strings){};
}

bool tri_is_in_list(const char *name, const char *const *names) {
    while (*names && !tri_is_same_string(*names, name))
        names++;
    return *names != nullptr;
}
