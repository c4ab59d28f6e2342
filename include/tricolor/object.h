/* References, fields and types. Any thread may call these functions, attached or not, and none is a
 * safepoint. */
#ifndef TRICOLOR_OBJECT_H
#define TRICOLOR_OBJECT_H

#include <tricolor/base.h>

TRI_BEGIN_DECLS

/* A heap. heap.h creates and destroys heaps. */
struct tri_heap;

/* The heap is addressed in words of this size, counted from its base. A reference is the index of an
 * object's first word. So 32 bits address 32 GiB, a shift converts a reference to a side table index, and 0
 * can represent null. */
#define TRI_WORD_BYTES ((size_t)8)

/* tri_bits is the integer representation of a reference, of which at most TRI_REF_BITS bits are the index. */
#ifdef TRI_WIDE_SLOTS
typedef uint64_t tri_bits;
#define TRI_REF_BITS 39
#else
typedef uint32_t tri_bits;
#define TRI_REF_BITS 32
#endif

/* A reference in a mutator's local variable. It is opaque to an embedder, and valid until that mutator's next
 * safepoint. */
typedef struct {
    tri_bits bits; /* The object's word index or handle, or 0 for null. */
#ifdef TRI_CHECKED
    uint32_t epoch; /* The mutator's `epoch` when it obtained the reference, or 0 in collector code. */
#endif
} tri_ref;

/* A reference that is stored in an object or a root. An embedder accesses it only through access.h. */
typedef struct {
    tri_bits bits; /* As in tri_ref, plus the collector's colour bits if it has any. */
} tri_slot;

/* Identifies one slot of an object. Create it with TRI_FIELD for a struct, or tri_element for an array. */
typedef struct {
    size_t offset_bytes; /* From the start of the payload. */
} tri_field;

/* For collectors: returns a reference to the object that starts at index `word`. */
TRI_INLINE tri_ref tri_ref_at(size_t word) {
    tri_ref ref;
    ref.bits = (tri_bits)word;
#ifdef TRI_CHECKED
    ref.epoch = 0;
#endif
    return ref;
}

/* Returns the null reference, which stays valid across safepoints. */
TRI_INLINE tri_ref tri_null(void) {
    return tri_ref_at(0);
}

/* Returns whether `ref` is null. It is legal even on a reference that a safepoint has invalidated. */
TRI_INLINE bool tri_is_null(tri_ref ref) {
    return ref.bits == 0;
}

/* Returns the field at `offset_bytes` from the start of the payload. Accesses do not check the offset. */
TRI_INLINE tri_field tri_field_at(size_t offset_bytes) {
    const tri_field field = {offset_bytes};
    return field;
}

/* Returns the field for element `index` of an array of references. Accesses do not check the index. */
TRI_INLINE tri_field tri_element(size_t index) {
    return tri_field_at(index * sizeof(tri_slot));
}

/* The field for `member` of the struct `type`. It does not compile unless the member is a tri_slot. */
#define TRI_FIELD(type, member) tri_field_at(offsetof(type, member.bits))

/* The number of type ids in a heap, including the built-in ones. */
enum { TRI_MAX_TYPES = 1 << 22 };

/* The maximum number of elements in an array. */
#define TRI_MAX_LENGTH ((size_t)UINT32_MAX)

/* The maximum `size_bytes` of a tri_layout. */
#define TRI_MAX_STRUCT_BYTES TRI_GIB

/* The ids of the types that every heap has. No object that a program can reach has the id 0. */
enum tri_builtin_type {
    TRI_TYPE_PLACEHOLDER,  /* A large object whose slots are being zeroed. Only one root refers to it. */
    TRI_TYPE_FILLER,       /* Covers unused words in a space that must be parsable. */
    TRI_TYPE_REFS,         /* An array of references. */
    TRI_TYPE_BYTES,        /* An array of bytes. */
    TRI_TYPE_WORDS,        /* An array of uint64_t. */
    TRI_TYPE_SOFT,         /* A soft reference. */
    TRI_TYPE_WEAK,         /* A weak reference. */
    TRI_TYPE_PHANTOM,      /* A phantom reference. */
    TRI_TYPE_EPHEMERON,    /* An ephemeron. */
    TRI_TYPE_QUEUE,        /* A reference queue. */
    TRI_TYPE_LOADER,       /* A loader. */
    TRI_TYPE_FINALIZER,    /* A registered finalizer. Only the runtime refers to one. */
    TRI_TYPE_INTERN_ENTRY, /* An entry of the intern table. Only the runtime refers to one. */
    TRI_BUILTIN_TYPES,     /* The first id that is available to the program's types. */
};

/* A type of objects whose payload is a C struct. It is valid only in the heap that defined it. */
typedef struct {
    uint32_t id;         /* The result of tri_type_id for an instance. */
    uint32_t size_words; /* The size of an instance, including its header. */
} tri_type;

/* A type of arrays. It is valid only in the heap that defined it. */
typedef struct {
    uint32_t id;            /* The result of tri_type_id for an instance. */
    uint16_t element_shift; /* The base-2 logarithm of an element's size in bytes. */
    uint16_t fixed_bytes;   /* The size of the header, plus that of the identity hash if there is one. */
} tri_array_type;

/* The description of a struct type. */
struct tri_layout {
    const char *name;        /* For logs and error messages. It must not be null. */
    size_t size_bytes;       /* The size of the payload, which is 8-byte aligned. */
    const tri_field *fields; /* Every slot of the payload, in any order. */
    size_t field_count;      /* The number of elements in `fields`. */
    bool hashed;             /* Reserves four bytes in each instance for tri_identity_hash. */
};

/* The description of an array type. */
struct tri_array_layout {
    const char *name;     /* For logs and error messages. It must not be null. */
    size_t element_bytes; /* 1, 2, 4 or 8, or 0 for an array of references. */
    bool hashed;          /* Reserves four bytes in each instance for tri_identity_hash. */
};

/* Defines a struct type and stores it in `*type`. The heap copies `layout`, and keeps the type until the heap
 * is destroyed; loaders.h has types that can be unloaded. Returns false if `layout` is invalid or the
 * metaspace is full. */
bool tri_define_type(struct tri_heap *heap, const struct tri_layout *layout, tri_type *type,
                     struct tri_error *error);

/* As tri_define_type, for an array type. */
bool tri_define_array_type(struct tri_heap *heap, const struct tri_array_layout *layout, tri_array_type *type,
                           struct tri_error *error);

TRI_END_DECLS

#endif
