/* Reads a JSON file, and formats error messages that give the line and path of a value. */
#ifndef TRICOLOR_PROFILE_DOCUMENT_H
#define TRICOLOR_PROFILE_DOCUMENT_H

#include <tricolor/base.h>

#include <jansson.h>

struct document {
    const char *path;
    char *text;
    size_t length;
    json_t *root;
    struct tri_error *error; /* Receives every error about this document. */
};

/* A value and its path from the root. It must not outlive `parent`. */
struct json_path {
    const struct document *document;
    const struct json_path *parent;
    const char *key; /* Null for an array element. */
    size_t index;
    json_t *value; /* Null if the key is absent. */
};

/* The caller must call document_close even if this fails. */
[[nodiscard]] bool document_open(struct document *document, const char *path, struct tri_error *error);
void document_close(struct document *document);

struct json_path get_root_path(const struct document *document);
struct json_path get_member_path(const struct json_path *object, const char *key);
struct json_path get_element_path(const struct json_path *list, size_t index);

/* Sets the document's error to a prefix such as "FILE:LINE: phases[1].sizes: " and the formatted message.
 * Returns false. */
bool reject_at(const struct json_path *path, const char *format, ...) TRI_PRINTF(2, 3);

/* Like reject_at, with the message "expected FORMAT, not VALUE". */
bool reject_value(const struct json_path *path, const char *format, ...) TRI_PRINTF(2, 3);

#endif
