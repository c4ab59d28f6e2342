/* The defaults that depend on the machine. */
#ifndef TRICOLOR_OPTIONS_ERGONOMICS_H
#define TRICOLOR_OPTIONS_ERGONOMICS_H

#include "options/values.h"

/* Validates the minimum, initial and maximum heap sizes against each other, and computes their final values
 * and that of ParallelGCThreads. */
[[nodiscard]] bool tri_apply_runtime_ergonomics(struct tri_settings *settings, struct tri_error *error);

/* Returns the size of the address space that slots can refer to under `collector`. */
size_t tri_get_addressable_bytes(const struct tri_collector *collector);

/* Returns how many bytes of that address space `collector` needs for each byte of the heap's size. */
size_t tri_get_address_factor(const struct tri_collector *collector);

#endif
