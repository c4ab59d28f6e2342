/* Reads a JSON file. To report an error about a value, it scans the text again for the value's line. */
#include "document.h"

#include "platform/file.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static constexpr size_t PATH_BYTES = 160;
static constexpr size_t MESSAGE_BYTES = 512;
static constexpr size_t MAX_QUOTED_BYTES = 60;

static size_t get_line_number(const struct document *document, size_t offset) {
    const char *const text = document->text;
    size_t line = 1;
    for (size_t i = 0; i < tri_min(offset, document->length); i++)
        line += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
    return line;
}

static bool read_document_text(struct document *document) {
    struct tri_error cause;
    document->text = tri_read_text_file(document->path, &cause);
    document->length = document->text ? strlen(document->text) : 0;
    if (document->text && strspn(document->text, " \t\r\n") < document->length)
        return true;
    if (document->text)
        tri_fail(&cause, TRI_BAD_INPUT, "it is empty");
    return tri_fail(document->error, cause.status, "cannot read the profile '%s': %s", document->path,
                    cause.message);
}

/* Jansson reports the token that it expected, which does not explain the most common mistakes. */
static const char *get_syntax_hint(const json_error_t *syntax_error) {
    static const char *const hints[][2] = {
        {"near '/'", "JSON has no comments"},
        {"near '#'", "JSON has no comments"},
        {"near '`'", "remove the Markdown code fence"},
        {"expected near '}'", "JSON allows no comma after the last item"},
        {"token near ']'", "JSON allows no comma after the last item"},
        {"near '''", "JSON needs double quotes"},
        {"near '\xE2\x80", "JSON needs straight double quotes"},
        {"near '\xC2\xA0", "the text contains a no-break space (U+00A0)"},
        {"unable to decode", "save the file as UTF-8"},
        {"'}' expected near", "a comma is missing, or a key or a value with a unit is not quoted"},
    };
    for (size_t i = 0; i < TRI_COUNT(hints); i++)
        if (strstr(syntax_error->text, hints[i][0]))
            return hints[i][1];
    return "this is not valid JSON";
}

bool document_open(struct document *document, const char *path, struct tri_error *error) {
    *document = (struct document){.path = path, .error = error};
    if (!read_document_text(document))
        return false;
    json_error_t syntax_error;
    document->root =
        json_loadb(document->text, document->length,
                   JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &syntax_error);
    return document->root || tri_fail(error, TRI_BAD_INPUT, "%s:%zu: %s: %s", path,
                                      get_line_number(document, (size_t)syntax_error.position),
                                      syntax_error.text, get_syntax_hint(&syntax_error));
}

void document_close(struct document *document) {
    json_decref(document->root);
    free(document->text);
}

struct json_path get_root_path(const struct document *document) {
    return (struct json_path){.document = document, .value = document->root};
}

struct json_path get_member_path(const struct json_path *object, const char *key) {
    return (struct json_path){object->document, object, key, 0, json_object_get(object->value, key)};
}

struct json_path get_element_path(const struct json_path *list, size_t index) {
    return (struct json_path){list->document, list, nullptr, index, json_array_get(list->value, index)};
}

static size_t skip_punctuation(const struct document *document, size_t offset) {
    return offset + strspn(document->text + offset, " \t\r\n,:");
}

/* Advances `*offset` past one key or value. Returns true if that was the string `key`, or if parsing failed.
 */
static bool skip_item(const struct document *document, size_t *offset, const char *key) {
    json_error_t parser_status;
    json_t *const item =
        json_loadb(document->text + *offset, document->length - *offset,
                   JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_DISABLE_EOF_CHECK, &parser_status);
    const bool matches = !item || (key && json_is_string(item) && strcmp(json_string_value(item), key) == 0);
    json_decref(item);
    *offset = skip_punctuation(document, *offset + (size_t)parser_status.position);
    return matches;
}

/* Jansson stores no positions, but it reports how many bytes it parsed. An absent key has the offset of its
 * object. */
static size_t find_text_offset(const struct json_path *path) {
    const struct document *const document = path->document;
    if (!path->parent)
        return skip_punctuation(document, 0);
    size_t offset = find_text_offset(path->parent);
    if (!path->value)
        return offset;
    offset = skip_punctuation(document, offset + 1);
    for (size_t i = 0; path->key ? !skip_item(document, &offset, path->key) : i < path->index; i++)
        skip_item(document, &offset, nullptr);
    return offset;
}

static void append_path(const struct json_path *path, char path_text[PATH_BYTES]) {
    if (!path->parent)
        return;
    append_path(path->parent, path_text);
    const size_t length = strlen(path_text);
    if (path->key)
        snprintf(path_text + length, PATH_BYTES - length, "%s%s", length ? "." : "", path->key);
    else
        snprintf(path_text + length, PATH_BYTES - length, "[%zu]", path->index);
}

bool reject_at(const struct json_path *path, const char *format, ...) {
    char path_text[PATH_BYTES] = "";
    append_path(path, path_text);
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const struct document *const document = path->document;
    return tri_fail(document->error, TRI_BAD_INPUT, "%s:%zu: %s%s%s", document->path,
                    get_line_number(document, find_text_offset(path)), path_text, *path_text ? ": " : "",
                    message);
}

bool reject_value(const struct json_path *path, const char *format, ...) {
    char expected[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(expected, sizeof expected, format, arguments);
    va_end(arguments);
    if (!path->value)
        return reject_at(path, "missing; expected %s", expected);
    if (json_is_array(path->value))
        return reject_at(path, "expected %s, not a list of %zu", expected, json_array_size(path->value));
    if (json_is_object(path->value))
        return reject_at(path, "expected %s, not an object", expected);

    /* Quote the source text, because serialising the value might spell it differently. */
    const size_t start = find_text_offset(path);
    size_t end = start;
    skip_item(path->document, &end, nullptr);
    const char *const text = path->document->text;
    while (end > start && strchr(" \t\r\n,", text[end - 1]))
        end--;
    return reject_at(path, "expected %s, not %.*s%s", expected, (int)tri_min(end - start, MAX_QUOTED_BYTES),
                     text + start, end - start > MAX_QUOTED_BYTES ? "..." : "");
}
