/* The parts of the allocation slow path that the rest of the runtime uses. */
#ifndef TRICOLOR_RUNTIME_ALLOCATE_H
#define TRICOLOR_RUNTIME_ALLOCATE_H

#include <tricolor/collector.h>

/* Allocates a zeroed object. Returns null, without setting an error, if that would need a collection. A
 * safepoint. */
[[nodiscard]] tri_ref tri_allocate_without_collecting(struct tri_mutator *m, tri_header header,
                                                      size_t size_words);

/* Allocates an object of a built-in struct type, as tri_new does. */
[[nodiscard]] tri_ref tri_new_builtin(struct tri_mutator *m, enum tri_builtin_type type);

#endif
