/* Content digests (64-bit FNV-1a). They detect accidental changes and are not cryptographic. Stored results
 * contain them, so the algorithm is part of the file format. */
#ifndef TRICOLOR_COMMON_DIGEST_H
#define TRICOLOR_COMMON_DIGEST_H

#include <jansson.h>

struct digest {
    char text[17]; /* 16 hexadecimal digits. */
};

struct digest compute_digest(const char *data, size_t size);

/* The result does not depend on the order of an object's keys. */
struct digest compute_json_digest(const json_t *json);

#endif
