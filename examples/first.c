#include <tricolor/tricolor.h>

int main(void) {
    struct tri_error error;
    struct tri_heap *heap = tri_heap_create("-Xmx64m", &error);
    struct tri_mutator *m = heap ? tri_attach(heap, &error) : NULL;
    if (!m)
        return fprintf(stderr, "%s\n", error.message), 1;

    tri_root table = tri_push(m, tri_new_refs(m, 1000)); /* a root follows its object when it moves */
    for (size_t i = 0; i < 10000000; i++) {
        tri_ref text = tri_new_bytes(m, 100); /* may collect, so read the root afterwards */
        tri_store(m, tri_get(table), tri_element(i % 1000), text);
    }
    printf("%zu KiB in use\n", tri_heap_info(heap).usage.used_bytes / 1024);
    tri_detach(m);
    tri_heap_destroy(heap);
}
