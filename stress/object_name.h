/* The names of objects and slots in violation messages and reports. */
#ifndef STRESS_OBJECT_NAME_H
#define STRESS_OBJECT_NAME_H

#include "test_object.h"

struct display_name {
    char text[48];
};

/* Returns a name such as "node#12", or "null" if `id` is 0. */
struct display_name format_object_name(object_id id);

/* Returns a name such as "node#12[2]" or "global 1". If `holder` is 0, `slot` is a register index, and the
 * name is such as "a root of mutator 2". */
struct display_name format_slot_name(object_id holder, uint32_t slot);

#endif
