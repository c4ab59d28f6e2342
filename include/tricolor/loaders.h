/* Types that are loaded at run time and can be unloaded.
 *
 * A loader is a heap object. It keeps its types and their statics alive, and each instance of a type keeps
 * the loader alive. When none of them is reachable, a collection of the whole heap frees the types' metadata
 * from the metaspace, and their ids are reused. So keep the loader or an instance reachable for as long as
 * you use a tri_type.
 *
 * Each function that creates a loader or a type is a safepoint, roots its arguments, and reports failure as
 * the allocators do. */
#ifndef TRICOLOR_LOADERS_H
#define TRICOLOR_LOADERS_H

#include <tricolor/mutator.h>

TRI_BEGIN_DECLS

/* Creates a loader with no types. Any mutator may load types into it. */
tri_ref tri_new_loader(struct tri_mutator *m);

/* Returns the loader that the runtime keeps alive, whose types are never unloaded. The first call creates it,
 * so treat every call as a safepoint that may fail. */
tri_ref tri_system_loader(struct tri_mutator *m);

/* The per-type storage of a loaded type. */
struct tri_type_extras {
    size_t statics;      /* The number of references, for static fields and resolved constants. */
    size_t native_bytes; /* The size of a metaspace block, for the program's tables and code. */
};

/* As tri_define_type, but the type is unloaded with `loader`. Returns false on failure; see
 * tri_allocation_error. */
bool tri_load_type(struct tri_mutator *m, tri_ref loader, const struct tri_layout *layout,
                   struct tri_type_extras extras, tri_type *type);

/* As tri_load_type, for an array type. */
bool tri_load_array_type(struct tri_mutator *m, tri_ref loader, const struct tri_array_layout *layout,
                         struct tri_type_extras extras, tri_array_type *type);

/* The next three functions return null for a type that no loader defined. None is a safepoint. */

/* Returns the loader of the type. */
tri_ref tri_type_loader(struct tri_mutator *m, uint32_t type_id);

/* Returns the type's array of `statics` references. */
tri_ref tri_type_statics(struct tri_mutator *m, uint32_t type_id);

/* Returns the type's block of `native_bytes`, which is initially zero and never moves. */
void *tri_type_native(struct tri_mutator *m, uint32_t type_id);

TRI_END_DECLS

#endif
