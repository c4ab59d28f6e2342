/* Versioned JSON files. A document is a JSON object whose first members are `format` and `version`. */
#ifndef TRICOLOR_COMMON_DOCUMENT_H
#define TRICOLOR_COMMON_DOCUMENT_H

#include "byte_buffer.h"

#include <tricolor/base.h>

#include <jansson.h>

constexpr int DOCUMENT_VERSION = 1;

/* 15 digits represent every value that a run prints, and do not expose a double's rounding error. */
#define DOCUMENT_REAL_PRECISION JSON_REAL_PRECISION(15)

/* Returns a new reference, and steals the reference to `members`. */
json_t *create_document(const char *format, json_t *members);

/* Fills `text` with the JSON and a final newline. `flags` are those of json_dumps. The caller frees `text`.
 */
void serialize_json(const json_t *json, size_t flags, struct byte_buffer *text);

/* Calls serialize_json with the indentation and precision of stored documents. */
void serialize_document(const json_t *document, struct byte_buffer *text);

/* If the file exists, succeeds and leaves it unchanged. */
[[nodiscard]] bool write_document_if_absent(const char *path, const json_t *document,
                                            struct tri_error *error);

/* Returns a new reference, or null if the file is not a document with this `format` and DOCUMENT_VERSION. */
[[nodiscard]] json_t *read_versioned_document(const char *path, const char *format, struct tri_error *error);

#endif
