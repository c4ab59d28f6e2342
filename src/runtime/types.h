/* The type table, and the metaspace that stores the rest of each type's metadata.
 *
 * The table is reserved at its maximum size, so it never moves. Readers need no lock, because a thread
 * obtains a type id only from an object or a tri_type that was published after the entry was written. */
#ifndef TRICOLOR_RUNTIME_TYPES_H
#define TRICOLOR_RUNTIME_TYPES_H

#include "runtime/quota.h"

/* The elements of a loaded type's class object, which is an array of references; see loaders.c. */
enum tri_class_slot { TRI_CLASS_LOADER, TRI_CLASS_STATICS, TRI_NEXT_CLASS, TRI_CLASS_SLOTS };

/* The start of a type's metaspace block. The type's name and then its native bytes follow `runs`. */
struct tri_metadata {
    struct tri_type_info info;
    size_t size_bytes; /* The size of the whole block. */
    void *native;      /* The result of tri_type_native. */
    uint32_t id;       /* Set by tri_register_type. */
    struct tri_slot_run runs[];
};

struct tri_types {
    /* Fixed at creation. */
    struct tri_type_info *table;
    bool allows_unloading; /* -XX:+ClassUnloading. */
    struct tri_arena *arena;

    struct tri_quota metaspace;     /* Its lock guards writes to the fields below. */
    struct tri_metadata **metadata; /* Indexed by type id. Null for a free id. */
    uint32_t *free_ids;             /* A stack of the ids of unloaded types. */
    size_t free_id_count;
    uint32_t next_id;  /* The lowest id that has never been used. */
    size_t type_count; /* Atomic, relaxed. It excludes the built-in types. */
};

[[nodiscard]] bool tri_types_init(struct tri_heap *heap, struct tri_error *error);

/* Returns whether a live object can have `header`. */
bool tri_is_valid_header(const struct tri_heap *heap, tri_header header);

/* A TRI_TYPE_PLACEHOLDER has this many more words than its length. */
static constexpr size_t TRI_PLACEHOLDER_FIXED_WORDS = 2;

/* These validate `layout` and allocate its metadata, or return null. The caller must then register or free
 * the metadata. */
[[nodiscard]] struct tri_metadata *tri_create_struct_metadata(struct tri_heap *heap,
                                                              const struct tri_layout *layout,
                                                              size_t native_bytes, struct tri_error *error);
[[nodiscard]] struct tri_metadata *tri_create_array_metadata(struct tri_heap *heap,
                                                             const struct tri_array_layout *layout,
                                                             size_t native_bytes, struct tri_error *error);

/* Frees metadata that has not been registered. */
void tri_free_type_metadata(struct tri_heap *heap, struct tri_metadata *metadata);

/* Fills `error` for a type that has no free id or does not fit in the metaspace, and returns false. */
bool tri_fail_metaspace(const struct tri_heap *heap, const char *name, size_t size_bytes,
                        struct tri_error *error);

/* Assigns an id and fills the type's table entry. Returns false if no id is free. The caller holds the
 * metaspace lock. */
[[nodiscard]] bool tri_register_type(struct tri_heap *heap, struct tri_metadata *metadata);

/* Frees the type's id and metadata. The caller holds the metaspace lock. */
void tri_unregister_type(struct tri_heap *heap, uint32_t id);

/* These return the embedder's handle for a registered type. */
tri_type tri_make_struct_type(const struct tri_metadata *metadata);
tri_array_type tri_make_array_type(const struct tri_metadata *metadata);

/* Logs the change in metaspace usage, at the end of a collection. */
void tri_log_metaspace(struct tri_heap *heap, size_t before_bytes);

#endif
