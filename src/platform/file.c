#include "platform/file.h"

#include "util/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static constexpr int MAX_TEXT_MIB = 1;
static constexpr size_t MAX_TEXT_BYTES = MAX_TEXT_MIB * TRI_MIB;
static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

static bool read_into_buffer(char *text, const char *path, struct tri_error *cause) {
    FILE *const file = fopen(path, "re");
    const size_t length = file ? fread(text, 1, MAX_TEXT_BYTES + 1, file) : 0;
    const int error_code = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (error_code == ENOMEM)
        return tri_fail_native_memory(cause);
    if (error_code)
        return tri_fail(cause, TRI_BAD_INPUT, "%s", strerror(error_code));
    if (length > MAX_TEXT_BYTES)
        return tri_fail(cause, TRI_BAD_INPUT, "it is larger than %d MiB", MAX_TEXT_MIB);
    text[length] = '\0';
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        memset(text, ' ', strlen(BYTE_ORDER_MARK));
    return strlen(text) == length ||
           tri_fail(cause, TRI_BAD_INPUT, "it is UTF-16 or binary. Save it as UTF-8.");
}

char *tri_read_text_file(const char *path, struct tri_error *cause) {
    char *const text = malloc(MAX_TEXT_BYTES + 1);
    if (!text)
        tri_fail_native_memory(cause);
    else if (read_into_buffer(text, path, cause))
        return text;
    free(text);
    return nullptr;
}
