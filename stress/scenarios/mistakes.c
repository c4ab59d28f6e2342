/* Incorrect uses of the mutator API. The checked build reports each at its source line, even if no collection
 * exposes it. */
#include "scene.h"

static void use_unrooted_reference(struct actor *main) {
    const tri_ref first = tri_new_refs(main->m, 1);
    const tri_ref second = tri_new_refs(main->m, 1);
    tri_store(main->m, second, tri_element(0), first); /* Error: `first` was not rooted. */
}

static void access_heap_while_blocked(struct actor *main) {
    const tri_root array = tri_push(main->m, tri_new_refs(main->m, 1));
    tri_block(main->m);
    scene_expect(tri_length(main->m, tri_get(array)) == 1,
                 "the array length is not 1"); /* Error: the thread is in a blocking region. */
    tri_unblock(main->m);
}

static void initialise_after_safepoint(struct actor *main) {
    const tri_root array = tri_push(main->m, tri_new_refs(main->m, 1));
    tri_poll(main->m);
    tri_init(main->m, tri_get(array), tri_element(0), tri_get(array)); /* Error: a safepoint has passed. */
}

SCENARIO(use_unrooted_reference, .name = "unrooted-reference",
         .summary = "fails: an unrooted reference is used after an allocation");
SCENARIO(access_heap_while_blocked, .name = "access-while-blocked",
         .summary = "fails: the heap is read in a blocking region");
SCENARIO(initialise_after_safepoint, .name = "late-initialisation",
         .summary = "fails: a store skips its barrier after a safepoint");
