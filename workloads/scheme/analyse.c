/* Converts S-expressions to a tree of core forms with every name resolved. The whole program is analysed,
 * so an unbound name is reported before execution. */
#include "compiler.h"

/* A macro-expanded form of a body or a file. */
struct entry {
    const struct datum *form;
    const struct datum *defined; /* the name that `form` defines, or null */
    struct entry *next;
};

static special_form analyse_expression, analyse_lambda, analyse_begin, analyse_define, analyse_define_syntax;

static struct node *new_node(struct compiler *c, enum node_kind kind, const struct datum *form,
                             struct node *parts) {
    return NEW_STRUCT(c, struct node, .kind = kind, .form = form, .parts = parts);
}

static struct node *new_static_node(struct compiler *c, enum node_kind kind, const struct datum *form,
                                    uint32_t index, struct node *parts) {
    return NEW_STRUCT(c, struct node, .kind = kind, .form = form, .parts = parts, .index = index);
}

static void check_syntax(struct compiler *c, const struct datum *form, size_t min_length, size_t max_length,
                         const char *syntax) {
    const struct datum *end = form;
    while (end->kind == DATUM_PAIR)
        end = end->rest;
    if (end->kind != DATUM_EMPTY || get_list_length(form) < min_length || get_list_length(form) > max_length)
        scm_fail_compile(c, form->location, "bad syntax: expected %s", syntax);
}

static const struct datum *expect_name(struct compiler *c, const struct datum *datum) {
    if (datum->kind != DATUM_NAME)
        scm_fail_compile(c, datum->location, "bad syntax: expected a name");
    return datum;
}

/* ---- Names ---- */

static bool has_binding(const struct name *name) {
    return name->special || name->macro || name->global;
}

/* Returns the name that has the top-level binding of `datum`, or a name with no binding. */
static const struct name *resolve_name(const struct datum *datum) {
    static const struct name unbound;
    const struct name *name = datum->kind == DATUM_NAME && !datum->name->variable ? datum->name : nullptr;
    while (name && !has_binding(name))
        name = name->origin;
    return name ? name : &unbound;
}

static bool is_form(const struct datum *form, special_form *special) {
    return form->kind == DATUM_PAIR && resolve_name(form->first)->special == special;
}

/* Expands `form` until it is not a macro use. Each step increments c->nesting, which bounds infinite
 * expansion. */
static const struct datum *expand_macros(struct compiler *c, const struct datum *form) {
    while (form->kind == DATUM_PAIR && resolve_name(form->first)->macro) {
        scm_increment_nesting(c, form->location);
        form = scm_expand_macro(c, resolve_name(form->first)->macro, form);
    }
    return form;
}

/* Brings a variable into scope, as the last of `*group`. */
static struct variable *declare_variable(struct compiler *c, struct variable **group,
                                         const struct datum *datum) {
    struct name *const name = expect_name(c, datum)->name;
    for (; *group; group = &(*group)->next)
        if ((*group)->name == name)
            scm_fail_compile(c, datum->location, "'%s' is bound twice", name->text);
    *group = NEW_STRUCT(c, struct variable, .name = name, .shadowed = name->variable);
    return name->variable = *group;
}

static void leave_scope(const struct variable *group) {
    for (; group; group = group->next)
        group->name->variable = group->shadowed;
}

static struct node *analyse_name(struct compiler *c, const struct datum *name) {
    struct variable *const variable = name->name->variable;
    if (variable) {
        variable->is_boxed |= variable->is_pending;
        return NEW_STRUCT(c, struct node, .kind = NODE_VARIABLE, .form = name, .variable = variable);
    }
    const struct name *const binding = resolve_name(name);
    if (!binding->global)
        scm_fail_compile(c, name->location,
                         has_binding(binding) ? "'%s' is syntax, not a value" : "unbound name '%s'",
                         name->text);
    return new_static_node(c, NODE_GLOBAL, name, binding->global, nullptr);
}

static struct node *new_assignment(struct compiler *c, const struct datum *name, struct node *value) {
    struct node *const node = analyse_name(c, name);
    node->kind = node->kind == NODE_GLOBAL ? NODE_SET_GLOBAL : NODE_SET_VARIABLE;
    node->parts = value;
    return node;
}

/* ---- Bodies and definitions ---- */

static void define_macro(struct compiler *c, const struct datum *form) {
    check_syntax(c, form, 3, 3, "(define-syntax NAME (syntax-rules ...))");
    struct name *const name = expect_name(c, form->rest->first)->name;
    if (has_binding(name))
        scm_fail_compile(c, form->location, "'%s' is defined twice", name->text);
    name->macro = form->rest->rest->first;
    scm_check_macro(c, name->macro);
}

/* Declares the name that `form` defines in `*locals`, or at the top level if `locals` is null. */
static const struct datum *declare_defined(struct compiler *c, const struct datum *form,
                                           struct variable **locals) {
    const bool is_procedure = get_list_length(form) > 1 && form->rest->first->kind == DATUM_PAIR;
    check_syntax(c, form, 3, is_procedure ? SIZE_MAX : 3,
                 "(define NAME VALUE) or (define (NAME PARAMETER ...) BODY ...)");
    const struct datum *const name =
        expect_name(c, is_procedure ? form->rest->first->first : form->rest->first);
    if (locals)
        declare_variable(c, locals, name)->is_pending = true;
    else if (name->name->macro)
        scm_fail_compile(c, form->location, "'%s' is defined twice", name->text);
    else if (!name->name->global)
        name->name->global = c->program->static_count++;
    return name;
}

/* Finds all the definitions first, so that each can refer to those that follow. */
static struct entry **collect_definitions(struct compiler *c, const struct datum *forms,
                                          struct variable **locals, struct entry **end) {
    for (const unsigned nesting = c->nesting; forms->kind == DATUM_PAIR; forms = forms->rest) {
        scm_increment_nesting(c, forms->first->location);
        const struct datum *const form = expand_macros(c, forms->first);
        if (is_form(form, analyse_begin)) {
            check_syntax(c, form, 1, SIZE_MAX, "(begin FORM ...)");
            end = collect_definitions(c, form->rest, locals, end);
        } else if (!locals && is_form(form, analyse_define_syntax)) {
            define_macro(c, form);
        } else {
            *end = NEW_STRUCT(c, struct entry, .form = form,
                              .defined =
                                  is_form(form, analyse_define) ? declare_defined(c, form, locals) : nullptr);
            end = &(*end)->next;
        }
        c->nesting = nesting;
    }
    return end;
}

static struct node *analyse_procedure(struct compiler *c, const struct datum *form,
                                      const struct datum *parameters, const struct datum *body);

/* A self-recursive procedure needs no box for its name, because the closure is in slot 0 of its frame. */
static struct node *analyse_definition(struct compiler *c, const struct entry *entry) {
    const struct datum *const target = entry->form->rest->first;
    const struct datum *const rest = entry->form->rest->rest;
    const struct datum *const value = target->kind == DATUM_PAIR ? nullptr : expand_macros(c, rest->first);
    struct variable *const variable = entry->defined->name->variable;
    const bool is_procedure = !value || is_form(value, analyse_lambda);
    if (variable)
        variable->is_pending = !is_procedure;
    struct node *const node =
        value ? analyse_expression(c, value) : analyse_procedure(c, entry->form, target->rest, rest);
    if (variable)
        variable->is_pending = false;
    if (is_procedure) {
        node->self = variable;
        node->function->name = entry->defined->text;
    }
    return new_assignment(c, entry->defined, node);
}

static struct node *analyse_forms(struct compiler *c, const struct datum *forms, struct variable **locals) {
    struct entry *entries = nullptr;
    collect_definitions(c, forms, locals, &entries);
    struct node *const sequence =
        new_node(c, NODE_SEQUENCE, forms, new_static_node(c, NODE_CONSTANT, forms, STATIC_VOID, nullptr));
    struct node **end = &sequence->parts;
    for (const unsigned nesting = c->nesting; entries; entries = entries->next, end = &(*end)->next) {
        scm_increment_nesting(c, entries->form->location);
        *end = entries->defined ? analyse_definition(c, entries) : analyse_expression(c, entries->form);
        c->nesting = nesting;
    }
    return sequence;
}

/* Wraps the body in a NODE_LET that binds its internal definitions, initially to STATIC_UNSET. */
static struct node *analyse_body(struct compiler *c, const struct datum *forms) {
    struct variable *locals = nullptr;
    struct node *parts = analyse_forms(c, forms, &locals);
    leave_scope(locals);
    if (!locals)
        return parts;
    for (const struct variable *each = locals; each; each = each->next)
        parts = NEW_STRUCT(c, struct node, .kind = NODE_CONSTANT, .form = forms, .index = STATIC_UNSET,
                           .next = parts);
    return NEW_STRUCT(c, struct node, .kind = NODE_LET, .form = forms, .parts = parts, .variable = locals);
}

static struct node *analyse_procedure(struct compiler *c, const struct datum *form,
                                      const struct datum *parameters, const struct datum *body) {
    struct node *const node = new_node(c, NODE_LAMBDA, form, nullptr);
    const uint32_t min_arity = (uint32_t)get_list_length(parameters);
    for (; parameters->kind == DATUM_PAIR; parameters = parameters->rest)
        declare_variable(c, &node->variable, parameters->first);
    const bool has_rest = parameters->kind != DATUM_EMPTY;
    if (has_rest)
        declare_variable(c, &node->variable, parameters);
    node->function = NEW_STRUCT(c, struct function, .min_arity = min_arity,
                                .max_arity = has_rest ? VARIADIC : min_arity, .has_rest = has_rest);
    node->parts = analyse_body(c, body);
    leave_scope(node->variable);
    return node;
}

/* ---- Expressions ---- */

/* Returns the nodes of `forms`, followed by `last`. */
static struct node *analyse_list(struct compiler *c, const struct datum *forms, struct node *last) {
    struct node *nodes;
    struct node **end = &nodes;
    for (; forms->kind == DATUM_PAIR; forms = forms->rest, end = &(*end)->next)
        *end = analyse_expression(c, forms->first);
    *end = last;
    return nodes;
}

static struct node *analyse_constant(struct compiler *c, const struct datum *datum) {
    struct scheme_program *const program = c->program;
    program->constants = NEW_STRUCT(c, struct constant, datum, program->static_count++, program->constants);
    return new_static_node(c, NODE_CONSTANT, datum, program->constants->index, nullptr);
}

static struct node *analyse_quote(struct compiler *c, const struct datum *form) {
    check_syntax(c, form, 2, 2, "(quote DATUM)");
    return analyse_constant(c, form->rest->first);
}

static struct node *analyse_if(struct compiler *c, const struct datum *form) {
    check_syntax(c, form, 3, 4, "(if TEST THEN [ELSE])");
    struct node *const no_else =
        get_list_length(form) == 3 ? new_static_node(c, NODE_CONSTANT, form, STATIC_VOID, nullptr) : nullptr;
    return new_node(c, NODE_IF, form, analyse_list(c, form->rest, no_else));
}

static struct node *analyse_set(struct compiler *c, const struct datum *form) {
    check_syntax(c, form, 3, 3, "(set! NAME VALUE)");
    const struct datum *const name = expect_name(c, form->rest->first);
    if (resolve_name(name)->is_library && !c->is_in_library)
        scm_fail_compile(c, name->location, "'%s' is built in; define your own before you set it",
                         name->text);
    if (name->name->variable)
        name->name->variable->is_boxed = true;
    return new_assignment(c, name, analyse_expression(c, form->rest->rest->first));
}

static struct node *analyse_lambda(struct compiler *c, const struct datum *form) {
    check_syntax(c, form, 3, SIZE_MAX, "(lambda (PARAMETER ...) BODY ...)");
    return analyse_procedure(c, form, form->rest->first, form->rest->rest);
}

static struct node *analyse_begin(struct compiler *c, const struct datum *form) {
    check_syntax(c, form, 2, SIZE_MAX, "(begin EXPRESSION ...)");
    return new_node(c, NODE_SEQUENCE, form, analyse_list(c, form->rest, nullptr));
}

static struct node *analyse_define(struct compiler *c, const struct datum *form) {
    scm_fail_compile(c, form->location, "a definition belongs at the top level or directly in a body");
}

static struct node *analyse_define_syntax(struct compiler *c, const struct datum *form) {
    scm_fail_compile(c, form->location, "a macro is defined at the top level only");
}

/* Only the library can use %apply, and only in tail position. */
static struct node *analyse_apply(struct compiler *c, const struct datum *form) {
    return new_node(c, NODE_APPLY, form, analyse_list(c, form->rest, nullptr));
}

bool scm_has_arity_error(uint32_t min_arity, uint32_t max_arity, size_t count,
                         struct tri_error *arity_error) {
    if (count >= min_arity && count <= max_arity)
        return false;
    const uint32_t bound = count < min_arity ? min_arity : max_arity;
    const char *const side = count < min_arity ? "at least " : "at most ";
    tri_fail(arity_error, TRI_BAD_INPUT, "expected %s%u argument%s, got %zu",
             min_arity == max_arity ? "" : side, bound, bound == 1 ? "" : "s", count);
    return true;
}

static struct node *analyse_call(struct compiler *c, const struct datum *form) {
    check_syntax(c, form, 1, SIZE_MAX, "(PROCEDURE ARGUMENT ...)");
    const size_t count = get_list_length(form->rest);
    const struct primitive *const primitive = resolve_name(form->first)->primitive;
    if (primitive) {
        struct tri_error arity_error;
        if (scm_has_arity_error(primitive->min_arity, primitive->max_arity, count, &arity_error))
            scm_fail_compile(c, form->location, "%s: %s", primitive->name, arity_error.message);
        return NEW_STRUCT(c, struct node, .kind = NODE_PRIMITIVE, .form = form,
                          .parts = analyse_list(c, form->rest, nullptr), .primitive = primitive);
    }
    struct node *const callee = analyse_expression(c, form->first);
    if (callee->kind == NODE_LAMBDA && callee->function->min_arity == count && !callee->function->has_rest)
        /* This is what `let` expands to, and it needs no closure. */
        return NEW_STRUCT(c, struct node, .kind = NODE_LET, .form = form,
                          .parts = analyse_list(c, form->rest, callee->parts), .variable = callee->variable);
    callee->next = analyse_list(c, form->rest, nullptr);
    return new_node(c, NODE_CALL, form, callee);
}

static struct node *analyse_expression(struct compiler *c, const struct datum *form) {
    const unsigned nesting = c->nesting;
    scm_increment_nesting(c, form->location);
    form = expand_macros(c, form);
    special_form *analyser = analyse_constant;
    if (form->kind == DATUM_NAME)
        analyser = analyse_name;
    else if (form->kind == DATUM_PAIR && resolve_name(form->first)->special)
        analyser = resolve_name(form->first)->special;
    else if (form->kind == DATUM_PAIR || form->kind == DATUM_EMPTY)
        analyser = analyse_call;
    struct node *const node = analyser(c, form);
    c->nesting = nesting;
    return node;
}

/* ---- The top level ---- */

/* A primitive is also bound to a global closure, so that it is a first-class value. */
static struct node *define_primitive(struct compiler *c, const struct primitive *primitive) {
    struct name *const name = scm_intern_name(c, primitive->name);
    name->primitive = primitive;
    name->global = c->program->static_count++;
    struct node *const lambda =
        new_node(c, NODE_LAMBDA, &scm_empty_list, new_node(c, NODE_FORWARD, &scm_empty_list, nullptr));
    lambda->parts->primitive = primitive;
    lambda->function = NEW_STRUCT(c, struct function, .name = primitive->name,
                                  .min_arity = primitive->min_arity, .max_arity = primitive->max_arity);
    return new_static_node(c, NODE_SET_GLOBAL, &scm_empty_list, name->global, lambda);
}

struct node *scm_analyse_primitives(struct compiler *c) {
    static const struct {
        const char *name;
        special_form *analyse_expression;
    } specials[] = {
        {"quote", analyse_quote},   {"if", analyse_if},
        {"set!", analyse_set},      {"lambda", analyse_lambda},
        {"begin", analyse_begin},   {"%apply", analyse_apply},
        {"define", analyse_define}, {"define-syntax", analyse_define_syntax},
    };
    for (size_t i = 0; i < TRI_COUNT(specials); i++)
        scm_intern_name(c, specials[i].name)->special = specials[i].analyse_expression;

    const struct primitive *const tables[] = {scm_number_primitives, scm_data_primitives, scm_text_primitives,
                                              scm_thread_primitives};
    struct node *const sequence = new_node(c, NODE_SEQUENCE, &scm_empty_list, nullptr);
    struct node **end = &sequence->parts;
    for (size_t i = 0; i < TRI_COUNT(tables); i++)
        for (const struct primitive *each = tables[i]; each->name; each++, end = &(*end)->next)
            *end = define_primitive(c, each);
    return sequence;
}

struct node *scm_analyse_file(struct compiler *c, const struct datum *forms) {
    return analyse_forms(c, forms, nullptr);
}
