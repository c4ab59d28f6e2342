/* Objects as a collector sees them: their sizes, their types and their slots. */
#ifndef TRICOLOR_TOOLKIT_LAYOUT_H
#define TRICOLOR_TOOLKIT_LAYOUT_H

#include <tricolor/checked.h>
#include <tricolor/toolkit/object_header.h>

TRI_BEGIN_DECLS

/* A half-open range of indexes, usually of heap words. */
struct tri_range {
    size_t start; /* The first index. */
    size_t end;   /* One past the last index. */
};

/* Returns the range from `start` up to but excluding `end`. */
TRI_INLINE struct tri_range tri_range(size_t start, size_t end) {
    const struct tri_range range = {start, end};
    return range;
}

/* Returns the length of `range`. */
TRI_INLINE size_t tri_range_words(struct tri_range range) {
    return range.end - range.start;
}

/* Returns whether `word` is in `range`. */
TRI_INLINE bool tri_range_contains(struct tri_range range, size_t word) {
    return word - range.start < range.end - range.start;
}

/* How a tracer finds the slots of an object. */
enum tri_shape {
    TRI_SHAPE_DATA,   /* It has no slots and no loader, so it keeps nothing alive. */
    TRI_SHAPE_STRUCT, /* It has the slots of its type's `run` and `more_runs`. */
    TRI_SHAPE_REFS,   /* It is an array with one slot for each element. */
    TRI_SHAPE_WEAK,   /* It is a struct whose first slots may be weak; see toolkit/tracing.h. */
};

/* A sequence of adjacent slots in a payload. */
struct tri_slot_run {
    uint32_t first; /* The index of the first slot, counted in slots from the start of the payload. */
    uint32_t count; /* The number of slots. */
};

/* An entry of the type table. It does not change while the type exists. */
struct tri_type_info {
    uint32_t fixed_bytes;    /* The size of the header, the struct and the identity hash. */
    uint8_t element_shift;   /* For an array, the base-2 logarithm of an element's size in bytes. */
    uint8_t shape;           /* An enum tri_shape. */
    bool needs_slow_scan;    /* The shape is TRI_SHAPE_WEAK or `is_loaded` is set: one test covers both. */
    bool is_loaded : 1;      /* A loader defined the type, and each instance keeps that loader alive. */
    bool is_array : 1;       /* The header contains a length. */
    bool is_hashed : 1;      /* The object's last four bytes are its identity hash. */
    struct tri_slot_run run; /* The first run of slots, which is the only one for most types. */
    const struct tri_slot_run *more_runs; /* The other runs, terminated by an empty one; or null. */
    const char *name;                     /* The name in the type's layout. */
};

/* The two pointers that are needed to read a heap's objects. They never change, so hot code keeps a copy. */
struct tri_objects {
    tri_header *base;                  /* The heap's word 0. */
    const struct tri_type_info *types; /* The type table, indexed by type id. */
};

/* Loads the object's header with relaxed ordering. The object's creation must happen before the call. */
TRI_INLINE tri_header tri_header_at(struct tri_objects objects, tri_ref object) {
    const tri_header header = {__atomic_load_n(&objects.base[object.bits].bits, __ATOMIC_RELAXED)};
    return header;
}

/* Loads the header with acquire ordering, which pairs with tri_header_publish. It is for a thread that found
 * the object through a side table, or that scans it while mutators run: a mutator replaces the header of a
 * TRI_TYPE_PLACEHOLDER, with one of the same size, after it has zeroed the slots. */
TRI_INLINE tri_header tri_header_acquire(struct tri_objects objects, tri_ref object) {
    const tri_header header = {__atomic_load_n(&objects.base[object.bits].bits, __ATOMIC_ACQUIRE)};
    return header;
}

/* Stores the header with release ordering, which pairs with tri_header_acquire. */
TRI_INLINE void tri_header_publish(struct tri_objects objects, tri_ref object, tri_header header) {
    __atomic_store_n(&objects.base[object.bits].bits, header.bits, __ATOMIC_RELEASE);
}

/* Returns the type of the object that has `header`, which must not be TRI_FORWARDED. */
TRI_INLINE const struct tri_type_info *tri_get_type_info(struct tri_objects objects, tri_header header) {
    return &objects.types[tri_get_header_type(header)];
}

/* Returns the size of the object that has `header`, including the header. */
TRI_INLINE size_t tri_size_words(struct tri_objects objects, tri_header header) {
    const struct tri_type_info *const type = tri_get_type_info(objects, header);
    return tri_divide_up(type->fixed_bytes + (tri_get_header_length(header) << type->element_shift),
                         TRI_WORD_BYTES);
}

/* Returns whether the object that has `header` has any slots. */
TRI_INLINE bool tri_has_slots(struct tri_objects objects, tri_header header) {
    const struct tri_type_info *const type = tri_get_type_info(objects, header);
    return type->shape == TRI_SHAPE_REFS || type->run.count;
}

/* Returns whether a new object with `header` needs dirty cards if it is allocated in an old space. The
 * runtime dirties the cards of a TRI_TYPE_PLACEHOLDER when it replaces that header. */
TRI_INLINE bool tri_needs_initial_cards(struct tri_objects objects, tri_header header) {
    return tri_get_type_info(objects, header)->shape != TRI_SHAPE_DATA &&
           tri_get_header_type(header) != TRI_TYPE_PLACEHOLDER;
}

/* Covers `range` with one TRI_TYPE_FILLER object. The range may be empty, and has at most TRI_MAX_LENGTH + 1
 * words. */
TRI_INLINE void tri_write_filler(struct tri_objects objects, struct tri_range range) {
    if (range.start < range.end)
        tri_header_publish(objects, tri_ref_at(range.start),
                           tri_make_header(TRI_TYPE_FILLER, tri_range_words(range) - 1));
}

/* Loads `slot` with no barrier. The acquire pairs with the release in tri_store. */
TRI_INLINE tri_ref tri_slot_read(const tri_slot *slot) {
    return tri_ref_at(__atomic_load_n(&slot->bits, __ATOMIC_ACQUIRE));
}

/* Stores `ref` in `slot` with no barrier and relaxed ordering. It is for a pause, whose end publishes the
 * store. */
TRI_INLINE void tri_slot_write(tri_slot *slot, tri_ref ref) {
    __atomic_store_n(&slot->bits, ref.bits, __ATOMIC_RELAXED);
}

/* Returns the start of the payload as slot 0. In a reference object, that slot is the referent. */
TRI_INLINE tri_slot *tri_get_first_slot(struct tri_objects objects, tri_ref object) {
    return (tri_slot *)(objects.base + object.bits + 1);
}

/* Returns the index of the heap word that contains `slot`. For a slot outside the heap, such as a thread's
 * root, the index is beyond the heap's extent. */
TRI_INLINE size_t tri_get_slot_word(struct tri_objects objects, const tri_slot *slot) {
    return ((uintptr_t)slot - (uintptr_t)objects.base) / TRI_WORD_BYTES;
}

/* The number of slots in a heap word: 2, or 1 in the wide build. */
#define TRI_SLOTS_PER_WORD (TRI_WORD_BYTES / sizeof(tri_slot))

/* A slot visitor. The slot may contain null. */
typedef void tri_visit_fn(void *context, tri_slot *slot);

/* Returns whether the object that the slot value `value` refers to survives the current collection. */
typedef bool tri_is_live_fn(void *context, tri_ref value);

/* Visits `slots[first]` up to but excluding `slots[end]`. */
TRI_INLINE void tri_scan_slots(tri_slot *slots, size_t first, size_t end, tri_visit_fn *visit,
                               void *context) {
    for (size_t i = first; i < end; i++)
        visit(context, &slots[i]);
}

/* Visits the object's slots whose indexes are at least `low` and less than `high`, including weak slots. If
 * `visit` is a constant, the compiler inlines it into the loop. */
TRI_INLINE void tri_scan_object_part(struct tri_objects objects, tri_ref object, tri_header header,
                                     size_t low, size_t high, tri_visit_fn *visit, void *context) {
    const struct tri_type_info *const type = tri_get_type_info(objects, header);
    tri_slot *const slots = tri_get_first_slot(objects, object);
    const size_t count = type->shape == TRI_SHAPE_REFS ? tri_get_header_length(header) : type->run.count;
    tri_scan_slots(slots, tri_max(low, type->run.first), tri_min(high, type->run.first + count), visit,
                   context);
    if (TRI_UNLIKELY(type->more_runs))
        for (const struct tri_slot_run *run = type->more_runs; run->count; run++)
            tri_scan_slots(slots, tri_max(low, run->first), tri_min(high, run->first + run->count), visit,
                           context);
}

/* Visits all of the object's slots, including weak slots. */
TRI_INLINE void tri_scan_object(struct tri_objects objects, tri_ref object, tri_header header,
                                tri_visit_fn *visit, void *context) {
    tri_scan_object_part(objects, object, header, 0, SIZE_MAX, visit, context);
}

/* Returns `low` and `high` for tri_scan_object_part: the indexes of the object's slots that lie in `words`.
 * `words.end` must be beyond the object's header. */
TRI_INLINE struct tri_range tri_get_slot_range(tri_ref object, struct tri_range words) {
    const size_t payload = (size_t)object.bits + 1;
    return tri_range((tri_max(words.start, payload) - payload) * TRI_SLOTS_PER_WORD,
                     (words.end - payload) * TRI_SLOTS_PER_WORD);
}

TRI_END_DECLS

#endif
