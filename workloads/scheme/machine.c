/* The virtual machine. Its operand stack is the thread's root stack, and no unrooted reference is live
 * between two instructions, so any instruction may allocate. Scheme calls do not recurse on the native
 * stack. */
#include "values.h"

#include <stdlib.h>

enum {
    SPARE_ROOTS = 8,
    CALLS_PER_REPORT = 1024, /* a lower value stops a failed run sooner, but adds overhead */
    INITIAL_CALL_CAPACITY = 256,
};

TRI_INLINE bool has_root_capacity(const struct thread *t, size_t count) {
    return (size_t)(t->m->root_end - t->m->root_top) >= count + SPARE_ROOTS;
}

void scm_check_root_capacity(struct thread *t, size_t count) {
    if (!has_root_capacity(t, count))
        scm_fail(t, TRI_BAD_INPUT,
                 "the stack is full at call depth %zu: end the recursion, or raise -XX:MaxThreadRoots",
                 t->depth);
}

static TRI_NOINLINE void grow_call_stack(struct thread *t) {
    const size_t capacity = tri_max(2 * t->capacity, INITIAL_CALL_CAPACITY);
    struct call *const calls = realloc(t->calls, capacity * sizeof *calls);
    if (!calls)
        scm_fail_native_memory(t);
    t->calls = calls;
    t->capacity = capacity;
}

/* Pops `slot` and all roots above it, and pushes `value`. */
TRI_INLINE void set_stack_top(struct tri_mutator *m, tri_root slot, tri_ref value) {
    tri_pop(m, slot);
    tri_push(m, value);
}

static TRI_NOINLINE void adapt_arguments(struct thread *t, const struct function *function, tri_root frame,
                                         size_t count) {
    struct tri_error arity_error;
    if (scm_has_arity_error(function->min_arity, function->max_arity, count, &arity_error)) {
        const char *const name = function->name ? function->name : scm_get_callee_name(t->pc);
        scm_fail(t, TRI_BAD_INPUT, "%s: %s", name ? name : "lambda", arity_error.message);
    }
    if (function->has_rest) {
        const tri_root rest = offset_root(frame, 1 + (ptrdiff_t)function->min_arity);
        tri_push(t->m, get_static(t, STATIC_EMPTY));
        set_stack_top(t->m, rest, new_list(t, rest, count - function->min_arity));
    }
}

/* Returns the index of the callee's first instruction. Every loop is a call, so this poll bounds the time
 * to safepoint. */
TRI_INLINE uint32_t enter_procedure(struct thread *t, struct tri_mutator *m, tri_root frame, size_t count) {
    tri_poll(m);
    if (TRI_UNLIKELY(++t->unreported_calls == CALLS_PER_REPORT))
        scm_report_calls(t);
    const struct closure *const closure = tri_payload(m, expect_kind(t, tri_get(frame), KIND_CLOSURE));
    const struct function *const function = closure->function;
    if (TRI_UNLIKELY(!has_root_capacity(t, function->slot_count)))
        scm_check_root_capacity(t, function->slot_count);
    if (TRI_UNLIKELY(count != function->max_arity))
        adapt_arguments(t, function, frame, count);
    return function->entry;
}

/* Replaces the list in the last root by its items, and returns how many there are. */
static size_t spread_arguments(struct thread *t, tri_root last) {
    size_t count = 0;
    for (tri_ref list = tri_pop(t->m, last); !has_kind(t, list, KIND_EMPTY);
         list = tri_load(t->m, list, CDR)) {
        scm_check_root_capacity(t, 1);
        tri_push(t->m, tri_load(t->m, expect_kind(t, list, KIND_PAIR), CAR));
        count++;
    }
    return count;
}

/* Moves a procedure and its arguments down over the frame that is calling it. */
TRI_INLINE void replace_frame(struct thread *t, struct tri_mutator *m, tri_root frame, tri_root callee,
                              size_t count) {
    if (t->pc >= t->program->user_code)
        t->calls[t->depth - 1].site = t->pc;
    for (size_t i = 0; i < count; i++)
        tri_set(offset_root(frame, (ptrdiff_t)i), get_arg(callee, i));
    set_stack_top(m, offset_root(frame, (ptrdiff_t)count), get_arg(callee, count));
}

TRI_INLINE tri_ref check_defined(struct thread *t, tri_ref value) {
    if (TRI_UNLIKELY(has_kind(t, value, KIND_UNSET)))
        scm_fail(t, TRI_BAD_INPUT, "'%s' is used before its definition has run", t->pc->form->text);
    return value;
}

void scm_execute_procedure(struct thread *t, tri_root frame) {
    struct tri_mutator *const m = t->m;
    const struct instruction *const code = t->program->code;
    size_t count = 0; /* of the latest call's arguments */
    for (const struct instruction *next = code;;) {
        const struct instruction *const i = t->pc = next++;
        const tri_root top = offset_root(frame, i->slot);
        switch (i->operation) {
        case OP_CONSTANT:
            set_stack_top(m, top, get_static(t, i->index));
            break;
        case OP_GLOBAL:
            set_stack_top(m, top, check_defined(t, get_static(t, i->index)));
            break;
        case OP_LOCAL:
            set_stack_top(m, top, get_arg(frame, i->index));
            break;
        case OP_CAPTURED:
            set_stack_top(m, top, tri_load(m, tri_load(m, tri_get(frame), CAPTURED), tri_element(i->index)));
            break;
        case OP_UNBOX:
            tri_set(top, check_defined(t, tri_load(m, tri_get(top), CONTENT)));
            break;
        case OP_BOX:
            tri_set(top, new_box(t, top));
            break;
        case OP_SET_GLOBAL:
            tri_store(m, tri_get(t->statics), tri_element(i->index), tri_get(top));
            tri_set(top, get_static(t, STATIC_VOID));
            break;
        case OP_SET_LOCAL:
            tri_set(offset_root(frame, i->index), tri_get(top));
            tri_set(top, get_static(t, STATIC_VOID));
            break;
        case OP_SET_BOX:
            tri_store(m, get_arg(top, 1), CONTENT, tri_get(top));
            set_stack_top(m, top, get_static(t, STATIC_VOID));
            break;
        case OP_DROP:
            tri_pop(m, top);
            break;
        case OP_KEEP_LAST:
            set_stack_top(m, top, get_arg(top, i->count));
            break;
        case OP_JUMP:
            next = code + i->index;
            break;
        case OP_JUMP_IF_FALSE:
            if (tri_is_null(tri_pop(m, top)))
                next = code + i->index;
            break;
        case OP_CLOSURE:
            set_stack_top(m, top, scm_new_closure(t, i->function, top, i->count));
            break;
        case OP_PRIMITIVE:
            set_stack_top(m, top, i->primitive->apply(t, top, i->count));
            break;
        case OP_FORWARD:
            set_stack_top(m, top, i->primitive->apply(t, top, count));
            break;
        case OP_CALL:
            if (TRI_UNLIKELY(t->depth == t->capacity))
                grow_call_stack(t);
            t->calls[t->depth++] = (struct call){i, i};
            frame = top;
            count = i->count;
            next = code + enter_procedure(t, m, frame, count);
            break;
        case OP_TAIL_CALL:
        case OP_TAIL_APPLY:
            count = i->operation == OP_TAIL_CALL ? i->count : spread_arguments(t, offset_root(top, 1));
            replace_frame(t, m, frame, top, count);
            next = code + enter_procedure(t, m, frame, count);
            break;
        case OP_RETURN:
            set_stack_top(m, frame, tri_get(top));
            next = t->calls[--t->depth].caller;
            frame = offset_root(frame, -(ptrdiff_t)next++->slot);
            break;
        case OP_STOP:
            return;
        default:
            __builtin_unreachable(); /* removes the range check from the dispatch */
        }
    }
}
