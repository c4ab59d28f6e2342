#include "byte_buffer.h"

#include "util/error.h"

#include <stdlib.h>

FILE *open_byte_stream(struct byte_buffer *buffer) {
    FILE *const stream = open_memstream(&buffer->data, &buffer->size);
    if (!stream)
        tri_exit_native_memory("an output buffer");
    return stream;
}

void close_byte_stream(FILE *stream) {
    const bool has_failed = ferror(stream);
    if (fclose(stream) != 0 || has_failed)
        tri_exit_native_memory("an output buffer");
}

void free_byte_buffer(struct byte_buffer *buffer) {
    free(buffer->data);
    *buffer = (struct byte_buffer){};
}
