#include "digest.h"

#include "document.h"

#include <inttypes.h>

static constexpr uint64_t FNV_OFFSET_BASIS = 0xCBF2'9CE4'8422'2325;
static constexpr uint64_t FNV_PRIME = 0x100'0000'01B3;

struct digest compute_digest(const char *data, size_t size) {
    uint64_t hash = FNV_OFFSET_BASIS;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)data[i]) * FNV_PRIME;
    struct digest digest;
    snprintf(digest.text, sizeof digest.text, "%016" PRIx64, hash);
    return digest;
}

struct digest compute_json_digest(const json_t *json) {
    SCOPED_BYTE_BUFFER(text);
    serialize_json(json, JSON_COMPACT | JSON_SORT_KEYS, &text);
    return compute_digest(text.data, text.size);
}
