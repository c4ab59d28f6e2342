/* A block of bytes in malloc's heap, such as a file's content. */
#ifndef TRICOLOR_COMMON_BYTE_BUFFER_H
#define TRICOLOR_COMMON_BYTE_BUFFER_H

#include <stddef.h>
#include <stdio.h>

struct byte_buffer {
    char *data;  /* Followed by a zero byte, and may contain others. */
    size_t size; /* Excludes the terminating zero. */
};

/* Returns a stream that writes to `buffer`, whose fields are valid after close_byte_stream. Both functions
 * end the process if memory runs out. */
[[nodiscard]] FILE *open_byte_stream(struct byte_buffer *buffer);
void close_byte_stream(FILE *stream);

void free_byte_buffer(struct byte_buffer *buffer);

/* Declares an empty buffer that is freed at the end of the enclosing block. */
#define SCOPED_BYTE_BUFFER(name) [[gnu::cleanup(free_byte_buffer)]] struct byte_buffer name = {}

#endif
