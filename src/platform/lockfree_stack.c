/* The lock-free stack from liburcu. */
#include "platform/sanitizer.h"

#include <tricolor/toolkit/lockfree_stack.h>

#include <urcu/lfstack.h>

/* The public structs duplicate the layout of liburcu's, so that public headers need not include liburcu. */
static_assert(sizeof(struct tri_lockfree_stack) == sizeof(struct __cds_lfs_stack));
static_assert(sizeof(struct tri_lockfree_node) == sizeof(struct cds_lfs_node));

static cds_lfs_stack_ptr_t get_urcu_stack(struct tri_lockfree_stack *stack) {
    return (cds_lfs_stack_ptr_t){._s = (struct __cds_lfs_stack *)stack};
}

void tri_lockfree_stack_push(struct tri_lockfree_stack *stack, struct tri_lockfree_node *node) {
    TRI_ANNOTATE_ORDER(release, stack);
    cds_lfs_push(get_urcu_stack(stack), (struct cds_lfs_node *)node);
}

/* __cds_lfs_pop_all needs no lock, because no thread pops a single node. */
struct tri_lockfree_node *tri_lockfree_stack_pop_all(struct tri_lockfree_stack *stack) {
    struct cds_lfs_head *const head = __cds_lfs_pop_all(get_urcu_stack(stack));
    TRI_ANNOTATE_ORDER(acquire, stack);
    return (struct tri_lockfree_node *)head;
}
