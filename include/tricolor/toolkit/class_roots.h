/* The runtime's interface to type unloading. toolkit/tracing.h calls it, and most collectors use only that
 * header.
 *
 * Each type that a loader defined has a class object in the heap, which refers to the loader and to the
 * type's statics. An instance has no slot for its class. Instead, a tracer maps the instance's type id to a
 * class root: a slot outside the heap that TRI_TRUE_ROOTS omits. */
#ifndef TRICOLOR_TOOLKIT_CLASS_ROOTS_H
#define TRICOLOR_TOOLKIT_CLASS_ROOTS_H

#include <tricolor/toolkit/layout.h>

TRI_BEGIN_DECLS

/* Returns the class root for the object that has `header`. Its type must have `is_loaded` set. */
tri_slot *tri_get_class_root(const struct tri_heap *heap, tri_header header);

/* Unloads each type whose class object is not live, and calls `keep_alive` on the class root of every other
 * loaded type so that it can update the slot. Call it in a pause, after a trace of the whole heap. An
 * unloaded type's id can be reused immediately, so the collector must not interpret the header of a dead
 * object afterwards. */
void tri_unload_types(struct tri_heap *heap, tri_is_live_fn *is_live, tri_visit_fn *keep_alive,
                      void *context);

TRI_END_DECLS

#endif
