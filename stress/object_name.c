#include "object_name.h"

#include "shadow_graph.h"

#include <stdio.h>

struct display_name format_object_name(object_id id) {
    static const char *const kind_names[OBJECT_KIND_COUNT] = {"node", "array", "data",    "instance",
                                                              "weak", "soft",  "phantom", "ephemeron"};
    const struct shadow_object *const object = graph_find_object(id);
    struct display_name name = {"null"};
    if (id)
        snprintf(name.text, sizeof name.text, "%s#%u",
                 object ? kind_names[object->descriptor.kind] : "object", id);
    return name;
}

struct display_name format_slot_name(object_id holder, uint32_t slot) {
    struct display_name name;
    if (holder == 0 && slot / REGISTER_COUNT >= FINALIZER_ACTOR)
        snprintf(name.text, sizeof name.text, "a root of the finalizer");
    else if (holder == 0)
        snprintf(name.text, sizeof name.text,
                 slot < REGISTER_COUNT ? "a root of main" : "a root of mutator %u", slot / REGISTER_COUNT);
    else if (holder == GLOBALS_ID)
        snprintf(name.text, sizeof name.text, "global %u", slot);
    else
        snprintf(name.text, sizeof name.text, "%.30s[%u]", format_object_name(holder).text, slot);
    return name;
}
