/* An intrusive lock-free stack (Treiber 1986) with push and pop-all. Any thread may call either function, and
 * neither blocks. */
#ifndef TRICOLOR_TOOLKIT_LOCKFREE_STACK_H
#define TRICOLOR_TOOLKIT_LOCKFREE_STACK_H

#include <tricolor/base.h>

TRI_BEGIN_DECLS

/* The link that each element embeds. */
struct tri_lockfree_node {
    struct tri_lockfree_node *next; /* The node that was pushed before this one, or null. */
};

/* A zeroed stack is empty. */
struct tri_lockfree_stack {
    struct tri_lockfree_node *top; /* The newest node, or null. Accessed atomically. */
};

/* Pushes `node`. The caller's earlier writes are visible to the thread that pops `node`. */
void tri_lockfree_stack_push(struct tri_lockfree_stack *stack, struct tri_lockfree_node *node);

/* Empties `stack`, and returns its nodes as a null-terminated list, newest first. */
TRI_NODISCARD struct tri_lockfree_node *tri_lockfree_stack_pop_all(struct tri_lockfree_stack *stack);

TRI_END_DECLS

#endif
