#include "document.h"

#include "files.h"
#include "json_access.h"

json_t *create_document(const char *format, json_t *members) {
    json_t *const document = json_pack("{ss si}", "format", format, "version", DOCUMENT_VERSION);
    TRI_CHECK(json_object_update_new(document, members) == 0, "cannot create a %s document", format);
    return document;
}

void serialize_json(const json_t *json, size_t flags, struct byte_buffer *text) {
    FILE *const stream = open_byte_stream(text);
    TRI_CHECK(json_dumpf(json, stream, flags) == 0, "cannot serialize a JSON document");
    fputc('\n', stream);
    close_byte_stream(stream);
}

void serialize_document(const json_t *document, struct byte_buffer *text) {
    serialize_json(document, JSON_INDENT(1) | DOCUMENT_REAL_PRECISION, text);
}

bool write_document_if_absent(const char *path, const json_t *document, struct tri_error *error) {
    SCOPED_BYTE_BUFFER(text);
    serialize_document(document, &text);
    return write_file_if_absent(path, text.data, text.size, error);
}

json_t *read_versioned_document(const char *path, const char *format, struct tri_error *error) {
    SCOPED_BYTE_BUFFER(text);
    if (!read_regular_file(path, &text, error))
        return nullptr;
    json_error_t syntax_error;
    json_auto_t *document = json_loads(skip_utf8_bom(text.data), 0, &syntax_error);
    if (!text.size)
        tri_fail(error, TRI_BAD_INPUT, "%s is empty, and should be a %s file", path, format);
    else if (!document)
        tri_fail(error, TRI_BAD_INPUT, "%s:%d: not a %s file: %s", path, syntax_error.line, format,
                 syntax_error.text);
    else if (!has_string_member(document, "format", format))
        tri_fail(error, TRI_BAD_INPUT, "%s is not a %s file", path, format);
    else if (get_count_member(document, "version") != DOCUMENT_VERSION)
        tri_fail(error, TRI_BAD_INPUT, "%s has format version %zu, and this build reads version %d", path,
                 get_count_member(document, "version"), DOCUMENT_VERSION);
    else
        return json_incref(document);
    return nullptr;
}
