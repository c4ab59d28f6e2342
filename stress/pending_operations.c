/* The oracle's model of the operations that poll between pieces, and that an inspection can therefore find
 * incomplete: the zeroing of a large object, a clone, and tri_array_copy_rooted. */
#include "oracle_internal.h"

#include "runtime/heap.h"

static size_t get_root_target_word(const tri_slot *root) {
    return get_object_word(tri_ref_at(root->bits));
}

/* Returns whether `root` is not null and refers to a reference array, whose descriptor it then stores. An
 * array that is being zeroed is a placeholder, so this one is a partial clone. */
static bool is_partial_clone(const tri_slot *root, struct object_descriptor *descriptor) {
    return root &&
           decode_test_header(&current_test.types, current_test.objects.base[get_root_target_word(root)],
                              descriptor) &&
           descriptor->kind == OBJECT_ARRAY;
}

static const tri_slot *get_clone_root(const struct pending_copy *copy) {
    return tri_get_mutator_thread(copy->cloning_mutator)->new_object_root;
}

/* Gives a partial clone the id that its mutator will assign. tri_clone does not write the id's word until its
 * last poll has returned. Returns false if the clone has no slots yet. */
static bool model_partial_clone(struct operation_log *log) {
    const struct pending_copy *const copy = &log->pending_copy;
    struct object_descriptor descriptor;
    if (!is_partial_clone(get_clone_root(copy), &descriptor))
        return false;
    const size_t word = get_root_target_word(get_clone_root(copy));
    *get_id_address(descriptor, get_payload(word)) = copy->destination;
    LIST_ADD(log->entries) =
        (struct log_entry){LOG_ALLOCATION, copy->destination,
                           .allocation = {descriptor.kind, descriptor.length, (uint32_t)word}};
    return true;
}

void log_pending_copies(void) {
    for (struct operation_log *log = current_test.logs; log < current_test.logs + LOG_COUNT; log++) {
        struct pending_copy *const copy = &log->pending_copy;
        if (!copy->destination ||
            (copy->cloning_mutator && !copy->was_inspected && !model_partial_clone(log)))
            continue;
        copy->was_inspected = true;
        log_copied_slots(log, copy);
    }
}

void visit_partial_clones(void) {
    for (size_t actor = 0; actor < LOG_COUNT; actor++) {
        const struct pending_copy *const copy = &current_test.logs[actor].pending_copy;
        if (copy->cloning_mutator && copy->was_inspected)
            visit_edge((struct edge){.slot = get_register_index(LOG_COUNT, 0),
                                     .address = get_clone_root(copy),
                                     .known_target = copy->destination});
    }
}

size_t count_unmodelled_words(void) {
    size_t size_words = 0;
    for (const struct tri_mutator_thread *thread = tri_get_first_mutator(current_test.heap); thread;
         thread = tri_get_next_mutator(thread)) {
        const tri_slot *const root = thread->new_object_root;
        if (root && !is_partial_clone(root, &(struct object_descriptor){}))
            size_words +=
                tri_size_words(current_test.objects, current_test.objects.base[get_root_target_word(root)]);
    }
    return size_words;
}
