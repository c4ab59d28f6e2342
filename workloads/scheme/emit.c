/* Generates instructions from the tree. Every variable becomes a slot of a frame or of a closure. A
 * closure captures only the variables that it uses, so it keeps nothing else reachable. */
#include "compiler.h"

struct code_buffer {
    struct compiler *c;
    struct instruction *code;
    uint32_t length;
    uint32_t capacity;
};

struct capture {
    const struct variable *variable;
    struct capture *next;
};

/* The function whose instructions are being written. */
struct frame {
    struct code_buffer *code_buffer;
    struct function *function;
    const struct variable *self;
    struct capture *captures;
};

/* The returned pointer is valid until the next call. */
static struct instruction *emit_instruction(struct frame *f, enum operation operation,
                                            const struct node *node, uint32_t slot) {
    struct code_buffer *const code_buffer = f->code_buffer;
    if (code_buffer->length == code_buffer->capacity) {
        code_buffer->capacity *= 2;
        code_buffer->code =
            memcpy(scm_allocate(code_buffer->c, code_buffer->capacity * sizeof *code_buffer->code),
                   code_buffer->code, code_buffer->length * sizeof *code_buffer->code);
    }
    f->function->slot_count = (uint32_t)tri_max(f->function->slot_count, slot + 1);
    struct instruction *const instruction = &code_buffer->code[code_buffer->length++];
    *instruction = (struct instruction){operation, slot, .index = node->index, .form = node->form};
    return instruction;
}

static uint32_t emit_jump(struct frame *f, enum operation operation, const struct node *node, uint32_t slot) {
    emit_instruction(f, operation, node, slot);
    return f->code_buffer->length - 1;
}

static void patch_jump(const struct frame *f, uint32_t jump) {
    f->code_buffer->code[jump].index = f->code_buffer->length;
}

/* Loads the box of `variable` if it is boxed, and otherwise its value. */
static void emit_variable_storage(struct frame *f, const struct node *node, const struct variable *variable,
                                  uint32_t slot) {
    if (variable->frame == f || (variable == f->self && !variable->is_boxed)) {
        emit_instruction(f, OP_LOCAL, node, slot)->index = variable->frame == f ? variable->slot : 0;
        return;
    }
    uint32_t index = 0;
    struct capture **link = &f->captures;
    for (; *link && (*link)->variable != variable; link = &(*link)->next)
        index++;
    if (!*link)
        *link = NEW_STRUCT(f->code_buffer->c, struct capture, .variable = variable);
    emit_instruction(f, OP_CAPTURED, node, slot)->index = index;
}

/* Binds the variables of `node` to the values that start at `slot`. Returns the slot after them. */
static uint32_t emit_bindings(struct frame *f, const struct node *node, uint32_t slot) {
    for (struct variable *each = node->variable; each; each = each->next, slot++) {
        each->frame = f;
        each->slot = slot;
        if (each->is_boxed)
            emit_instruction(f, OP_BOX, node, slot);
    }
    return slot;
}

/* Leaves the node's value in `slot`, or returns it if it is in tail position. */
static void emit_node(struct frame *f, const struct node *node, uint32_t slot, bool is_tail);

static uint32_t emit_parts(struct frame *f, const struct node *node, uint32_t slot) {
    uint32_t count = 0;
    for (const struct node *part = node->parts; part; part = part->next)
        emit_node(f, part, slot + count++, false);
    return count;
}

static void emit_lambda(struct frame *f, const struct node *node, uint32_t slot) {
    const uint32_t skip_jump = emit_jump(f, OP_JUMP, node, slot);
    struct frame *const inner = NEW_STRUCT(f->code_buffer->c, struct frame, .code_buffer = f->code_buffer,
                                           .function = node->function, .self = node->self);
    node->function->entry = f->code_buffer->length;
    emit_node(inner, node->parts, emit_bindings(inner, node, 1), true);
    patch_jump(f, skip_jump);
    uint32_t count = 0;
    for (const struct capture *each = inner->captures; each; each = each->next)
        emit_variable_storage(f, node, each->variable, slot + count++);
    struct instruction *const closure = emit_instruction(f, OP_CLOSURE, node, slot);
    closure->count = count;
    closure->function = node->function;
}

static void emit_if(struct frame *f, const struct node *node, uint32_t slot, bool is_tail) {
    emit_node(f, node->parts, slot, false);
    const uint32_t to_else = emit_jump(f, OP_JUMP_IF_FALSE, node, slot);
    emit_node(f, node->parts->next, slot, is_tail);
    const uint32_t to_end = is_tail ? 0 : emit_jump(f, OP_JUMP, node, slot);
    patch_jump(f, to_else);
    emit_node(f, node->parts->next->next, slot, is_tail);
    if (!is_tail)
        patch_jump(f, to_end);
}

static void emit_effect(struct frame *f, const struct node *node, uint32_t slot) {
    emit_node(f, node, slot, false);
    emit_instruction(f, OP_DROP, node, slot);
}

static void emit_sequence(struct frame *f, const struct node *node, uint32_t slot, bool is_tail) {
    const struct node *part = node->parts;
    for (; part->next; part = part->next)
        emit_effect(f, part, slot);
    emit_node(f, part, slot, is_tail);
}

static void emit_let(struct frame *f, const struct node *node, uint32_t slot, bool is_tail) {
    uint32_t count = 0;
    const struct node *part = node->parts;
    for (; part->next; part = part->next)
        emit_node(f, part, slot + count++, false);
    emit_node(f, part, emit_bindings(f, node, slot), is_tail);
    if (!is_tail && count)
        emit_instruction(f, OP_KEEP_LAST, node, slot)->count = count;
}

static void emit_assignment(struct frame *f, const struct node *node, uint32_t slot) {
    emit_node(f, node->parts, slot, false);
    if (node->kind == NODE_SET_GLOBAL) {
        emit_instruction(f, OP_SET_GLOBAL, node, slot);
    } else if (node->variable->is_boxed) {
        emit_variable_storage(f, node, node->variable, slot + 1);
        emit_instruction(f, OP_SET_BOX, node, slot);
    } else {
        emit_instruction(f, OP_SET_LOCAL, node, slot)->index = node->variable->slot;
    }
}

static void emit_primitive(struct frame *f, const struct node *node, uint32_t slot) {
    const uint32_t count = emit_parts(f, node, slot);
    struct instruction *const call =
        emit_instruction(f, node->kind == NODE_FORWARD ? OP_FORWARD : OP_PRIMITIVE, node, slot);
    call->count = count;
    call->primitive = node->primitive;
}

static void emit_call(struct frame *f, const struct node *node, uint32_t slot, enum operation operation) {
    const uint32_t count = emit_parts(f, node, slot) - 1;
    emit_instruction(f, operation, node, slot)->count = count;
}

static void emit_node(struct frame *f, const struct node *node, uint32_t slot, bool is_tail) {
    switch (node->kind) {
    case NODE_IF:
        emit_if(f, node, slot, is_tail);
        return;
    case NODE_SEQUENCE:
        emit_sequence(f, node, slot, is_tail);
        return;
    case NODE_LET:
        emit_let(f, node, slot, is_tail);
        return;
    case NODE_CALL:
        emit_call(f, node, slot, is_tail ? OP_TAIL_CALL : OP_CALL);
        return;
    case NODE_APPLY:
        emit_call(f, node, slot, OP_TAIL_APPLY);
        return;
    case NODE_CONSTANT:
        emit_instruction(f, OP_CONSTANT, node, slot);
        break;
    case NODE_GLOBAL:
        emit_instruction(f, OP_GLOBAL, node, slot);
        break;
    case NODE_VARIABLE:
        emit_variable_storage(f, node, node->variable, slot);
        if (node->variable->is_boxed)
            emit_instruction(f, OP_UNBOX, node, slot);
        break;
    case NODE_SET_GLOBAL:
    case NODE_SET_VARIABLE:
        emit_assignment(f, node, slot);
        break;
    case NODE_LAMBDA:
        emit_lambda(f, node, slot);
        break;
    case NODE_PRIMITIVE:
    case NODE_FORWARD:
        emit_primitive(f, node, slot);
        break;
    }
    if (is_tail)
        emit_instruction(f, OP_RETURN, node, slot);
}

void scm_emit_program(struct compiler *c, const struct node *primitives, const struct node *library,
                      const struct node *user_program) {
    struct code_buffer code_buffer = {c, scm_allocate(c, sizeof *code_buffer.code), .capacity = 1};
    struct frame f = {.code_buffer = &code_buffer, .function = scm_allocate(c, sizeof *f.function)};
    emit_instruction(&f, OP_CALL, primitives, 0);
    emit_instruction(&f, OP_STOP, primitives, 0);
    f.function->entry = code_buffer.length;
    emit_effect(&f, primitives, 1);
    emit_effect(&f, library, 1);
    const uint32_t user_entry = code_buffer.length;
    emit_node(&f, user_program, 1, true);
    c->program->code = code_buffer.code;
    c->program->user_code = code_buffer.code + user_entry;
    c->program->main = f.function;
}
