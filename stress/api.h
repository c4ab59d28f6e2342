/* Tricolor's inline mutator API as a table of functions. api.c is compiled with instrumentation, once for
 * each barrier. Each collector is therefore tested with its inlined barrier, and the rest of the stress tool
 * is not instrumented. */
#ifndef STRESS_API_H
#define STRESS_API_H

#include "test_object.h"

#include <tricolor/scoped.h>

struct api {
    const char *barrier; /* The TRI_BARRIER_NAME that the table was compiled with. */
    struct tri_mutator *(*attach)(struct tri_heap *heap, struct tri_error *error);
    void (*poll)(struct tri_mutator *m);
    tri_root (*push_root)(struct tri_mutator *m, tri_ref ref);
    tri_ref (*pop_root)(struct tri_mutator *m, tri_root root);
    tri_ref (*get_root)(tri_root root);
    void (*set_root)(tri_root root, tri_ref ref);
    tri_ref (*allocate)(struct tri_mutator *m, const struct test_types *types,
                        struct object_descriptor descriptor);
    tri_ref (*load)(struct tri_mutator *m, tri_ref object, tri_field field);
    void (*store)(struct tri_mutator *m, tri_ref object, tri_field field, tri_ref value);
    void (*init)(struct tri_mutator *m, tri_ref object, tri_field field, tri_ref value);
    void (*store_without_barrier)(struct tri_mutator *m, tri_ref object, tri_field field, tri_ref value);
    tri_ref (*exchange)(struct tri_mutator *m, tri_ref object, tri_field field, tri_ref value);
    bool (*compare_and_swap)(struct tri_mutator *m, tri_ref object, tri_field field, tri_ref *expected,
                             tri_ref value);
    tri_ref (*load_weakly)(struct tri_mutator *m, tri_ref object, tri_field field);
    bool (*open_scope)(struct tri_mutator *m, tri_scoped *object, const struct test_types *types,
                       struct node *frame);
    void (*close_scope)(tri_scoped object);
    tri_ref (*load_scoped)(tri_scoped object, tri_field field);
    void (*store_scoped)(tri_scoped object, tri_field field, tri_ref value);

    /* The remaining functions access the payload through instrumented code, so that a race on it is detected.
     */
    bool (*is_payload_zero)(struct tri_mutator *m, tri_ref object, struct object_descriptor descriptor);

    /* Writes `descriptor.id`, and the payload that is derived from it. */
    void (*init_payload)(struct tri_mutator *m, tri_ref object, struct object_descriptor descriptor);
    void (*increment_write_count)(struct tri_mutator *m, tri_ref node);

    /* Fills `descriptor`. Returns false unless `object` is a test object whose payload matches its id. */
    bool (*read_descriptor)(struct tri_mutator *m, const struct test_types *types, tri_ref object,
                            struct object_descriptor *descriptor);

    /* Compares a node's checksum, or a data array's last word, with the value derived from `descriptor.id`.
     */
    bool (*has_expected_payload)(struct tri_mutator *m, tri_ref object, struct object_descriptor descriptor);
};

/* One table for each barrier, terminated by null. The build generates this array. */
extern const struct api *const apis[];

#endif
