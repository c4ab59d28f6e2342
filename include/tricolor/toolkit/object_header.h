/* The encoding of an object's header. Collectors and the inline fast paths use it. An embedder calls
 * tri_type_id and tri_length instead. */
#ifndef TRICOLOR_TOOLKIT_OBJECT_HEADER_H
#define TRICOLOR_TOOLKIT_OBJECT_HEADER_H

#include <tricolor/object.h>

TRI_BEGIN_DECLS

/* The first word of every object. */
typedef struct {
    uint64_t bits; /* From the most significant: 32 bits of array length, 22 of type, 4 of age, 6 of state. */
} tri_header;

enum {
    TRI_AGE_SHIFT = 6,     /* The position of the age, which counts the young collections survived. */
    TRI_MAX_AGE = 15,      /* The largest age that a header can store. */
    TRI_TYPE_SHIFT = 10,   /* The position of the type id. */
    TRI_LENGTH_SHIFT = 32, /* The position of the array length. */
};

/* The state bits. All are clear whenever mutators run. */
enum {
    TRI_FORWARDED = 1,      /* The object was copied. The bits above the state refer to the copy. */
    TRI_SELF_FORWARDED = 2, /* Copying failed, so the object stays. The rest of the header is intact. */
    TRI_SCAN_DEFERRED = 4,  /* The object is self-forwarded, and the evacuator has yet to scan it. */
    TRI_STATE_MASK = (1 << TRI_AGE_SHIFT) - 1, /* Selects all the state bits. */
};

/* Returns the header of a new object. `length` is 0 unless the type is an array type. */
TRI_INLINE tri_header tri_make_header(uint32_t type_id, size_t length) {
    const tri_header header = {(uint64_t)length << TRI_LENGTH_SHIFT | (uint64_t)type_id << TRI_TYPE_SHIFT};
    return header;
}

/* Returns the type id. `header` must not be TRI_FORWARDED. */
TRI_INLINE uint32_t tri_get_header_type(tri_header header) {
    return (uint32_t)header.bits >> TRI_TYPE_SHIFT;
}

/* Returns the array length, or 0 for a struct. `header` must not be TRI_FORWARDED. */
TRI_INLINE size_t tri_get_header_length(tri_header header) {
    return header.bits >> TRI_LENGTH_SHIFT;
}

/* Returns the age. `header` must not be TRI_FORWARDED. */
TRI_INLINE unsigned tri_get_header_age(tri_header header) {
    return (unsigned)(header.bits >> TRI_AGE_SHIFT) & TRI_MAX_AGE;
}

/* Returns the TRI_FORWARDED header for an object that has been copied to `copy`. */
TRI_INLINE tri_header tri_make_forwarding_header(tri_ref copy) {
    const tri_header header = {(uint64_t)copy.bits << TRI_AGE_SHIFT | TRI_FORWARDED};
    return header;
}

/* Returns the copy that a TRI_FORWARDED header refers to. */
TRI_INLINE tri_ref tri_get_forwardee(tri_header header) {
    return tri_ref_at(header.bits >> TRI_AGE_SHIFT);
}

TRI_END_DECLS

#endif
