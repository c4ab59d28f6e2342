/* Violates the API precondition that argv[1] names. The violating line ends with that name in a comment,
 * which the test uses to find the expected line number. */
#include <tricolor/tricolor.h>

static void store_unrooted_ref(struct tri_mutator *m) {
    const tri_ref text = tri_new_bytes(m, 8);
    const tri_ref table = tri_new_refs(m, 1);
    tri_store(m, table, tri_element(0), text); /* unrooted */
}

static void clone_unrooted_ref(struct tri_mutator *m) {
    const tri_ref text = tri_new_bytes(m, 8);
    tri_poll(m);
    tri_clone(m, text); /* out-of-line */
}

static void read_root_while_blocked(struct tri_mutator *m) {
    const tri_root table = tri_push(m, tri_new_refs(m, 1));
    tri_block(m);
    tri_get(table); /* blocked */
    tri_unblock(m);
}

static void initialise_after_safepoint(struct tri_mutator *m) {
    const tri_root table = tri_push(m, tri_new_refs(m, 1));
    const tri_ref text = tri_new_bytes(m, 8);
    tri_init(m, tri_get(table), tri_element(0), text); /* late */
}

int main(int argc, char **argv) {
    struct tri_error error;
    struct tri_heap *const heap = tri_heap_create("-Xmx8m", &error);
    struct tri_mutator *const m = heap ? tri_attach(heap, &error) : NULL;
    if (!m || argc != 2)
        return 1;
    if (strcmp(argv[1], "unrooted") == 0)
        store_unrooted_ref(m);
    if (strcmp(argv[1], "out-of-line") == 0)
        clone_unrooted_ref(m);
    if (strcmp(argv[1], "blocked") == 0)
        read_root_while_blocked(m);
    if (strcmp(argv[1], "late") == 0)
        initialise_after_safepoint(m);
    tri_detach(m);
    tri_heap_destroy(heap);
}
