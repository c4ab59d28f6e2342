/* Expands syntax-rules macros hygienically. Each expansion renames the template's identifiers to fresh
 * aliases, so its bindings cannot capture names at the use site. Macros are defined only at the top level,
 * so an unbound alias resolves there. */
#include "compiler.h"

struct binding {
    struct name *name;
    unsigned depth;            /* the ellipsis depth */
    const struct datum *value; /* nested in `depth` lists */
    const struct datum **end;  /* the tail pointer of `value`, during matching */
    struct binding *next;
};

struct expansion {
    struct compiler *c;
    const struct datum *literals;
    struct location location; /* of the macro use; every generated datum gets it */
    struct binding *aliases;
};

static struct binding *find_binding(struct binding *bindings, const struct name *name) {
    while (bindings && bindings->name != name)
        bindings = bindings->next;
    return bindings;
}

static struct binding *new_binding(struct compiler *c, struct name *name, unsigned depth,
                                   const struct datum *value, struct binding *next) {
    return NEW_STRUCT(c, struct binding, .name = name, .depth = depth, .value = value, .next = next);
}

static bool has_ellipsis(const struct datum *pair) {
    return pair->rest->kind == DATUM_PAIR && is_named(pair->rest->first, "...");
}

static bool is_literal(const struct expansion *x, const struct datum *name) {
    for (const struct datum *each = x->literals; each->kind == DATUM_PAIR; each = each->rest)
        if (is_named(each->first, name->text))
            return true;
    return false;
}

/* Adds each name in a pattern or a template that could be a pattern's variable, with an empty value. */
static struct binding *collect_pattern_variables(struct expansion *x, const struct datum *datum,
                                                 unsigned depth, struct binding *names) {
    scm_increment_nesting(x->c, x->location);
    for (; datum->kind == DATUM_PAIR; datum = datum->rest)
        names = collect_pattern_variables(x, datum->first, depth + has_ellipsis(datum), names);
    x->c->nesting--;
    if (datum->kind != DATUM_NAME || is_named(datum, "...") || is_named(datum, "_") || is_literal(x, datum))
        return names;
    return new_binding(x->c, datum->name, depth, &scm_empty_list, names);
}

static bool match_pattern(struct expansion *x, const struct datum *pattern, const struct datum *form,
                          struct binding **bindings);

/* Matches as many items of `*form` as leave enough for the patterns after the ellipsis. */
static bool match_repeated(struct expansion *x, const struct datum *pattern, const struct datum **form,
                           struct binding **bindings) {
    struct binding *const earlier = *bindings;
    *bindings = collect_pattern_variables(x, pattern->first, 1, earlier);
    for (struct binding *each = *bindings; each != earlier; each = each->next)
        each->end = &each->value;
    const size_t trailing_count = get_list_length(pattern->rest->rest);
    for (size_t left = get_list_length(*form); left > trailing_count; left--, *form = (*form)->rest) {
        struct binding *iteration = nullptr;
        if (!match_pattern(x, pattern->first, (*form)->first, &iteration))
            return false;
        for (struct binding *each = *bindings; each != earlier; each = each->next) {
            const struct binding *const found = find_binding(iteration, each->name);
            if (found)
                each->end = scm_append_item(x->c, each->end, found->value, x->location);
        }
    }
    return true;
}

static bool match_atom(struct expansion *x, const struct datum *pattern, const struct datum *form,
                       struct binding **bindings) {
    if (pattern->kind == DATUM_EMPTY)
        return form->kind == DATUM_EMPTY;
    if (pattern->kind != DATUM_NAME)
        scm_fail_compile(x->c, pattern->location, "a pattern is made of names and lists only");
    if (is_literal(x, pattern))
        return is_named(form, pattern->text) && !form->name->variable;
    if (!is_named(pattern, "_"))
        *bindings = new_binding(x->c, pattern->name, 0, form, *bindings);
    return true;
}

static bool match_pattern(struct expansion *x, const struct datum *pattern, const struct datum *form,
                          struct binding **bindings) {
    scm_increment_nesting(x->c, x->location);
    bool matches = true;
    for (; matches && pattern->kind == DATUM_PAIR; pattern = pattern->rest) {
        if (has_ellipsis(pattern)) {
            matches = match_repeated(x, pattern, &form, bindings);
            pattern = pattern->rest;
        } else {
            matches = form->kind == DATUM_PAIR && match_pattern(x, pattern->first, form->first, bindings);
            form = matches ? form->rest : form;
        }
    }
    x->c->nesting--;
    return matches && match_atom(x, pattern, form, bindings);
}

static const struct datum *instantiate_name(struct expansion *x, const struct datum *name,
                                            struct binding *bindings) {
    const struct binding *const bound = find_binding(bindings, name->name);
    if (bound && bound->depth)
        scm_fail_compile(x->c, name->location, "'%s' needs as many ellipses as it has in the pattern",
                         name->text);
    if (bound)
        return bound->value;
    if (!find_binding(x->aliases, name->name)) {
        struct name *const alias = NEW_STRUCT(x->c, struct name, .text = name->text, .origin = name->name);
        x->aliases = new_binding(
            x->c, name->name, 0,
            NEW_STRUCT(x->c, struct datum, DATUM_NAME, x->location, .text = name->text, .name = alias),
            x->aliases);
    }
    return find_binding(x->aliases, name->name)->value;
}

static const struct datum *instantiate_template(struct expansion *x, const struct datum *template,
                                                struct binding *bindings);

/* Instantiates `template` once per iteration, advancing in parallel through each variable whose ellipsis
 * depth exceeds its depth in `template`. */
static const struct datum **instantiate_repeated(struct expansion *x, const struct datum *template,
                                                 struct binding *bindings, const struct datum **end) {
    struct binding *lists = nullptr;
    for (const struct binding *used = collect_pattern_variables(x, template, 0, nullptr); used;
         used = used->next) {
        const struct binding *const bound = find_binding(bindings, used->name);
        if (bound && bound->depth > used->depth)
            lists = new_binding(x->c, bound->name, bound->depth, bound->value, lists);
    }
    if (!lists)
        scm_fail_compile(x->c, template->location, "nothing repeats before this ellipsis");
    for (;;) {
        struct binding *iteration = bindings;
        for (struct binding *each = lists; each; each = each->next) {
            if (each->value->kind != DATUM_PAIR)
                return end;
            iteration = new_binding(x->c, each->name, each->depth - 1, each->value->first, iteration);
            each->value = each->value->rest;
        }
        end = scm_append_item(x->c, end, instantiate_template(x, template, iteration), x->location);
    }
}

static const struct datum *instantiate_template(struct expansion *x, const struct datum *template,
                                                struct binding *bindings) {
    if (template->kind == DATUM_NAME)
        return instantiate_name(x, template, bindings);
    if (template->kind != DATUM_PAIR) {
        struct datum *const copy = scm_allocate(x->c, sizeof *copy);
        *copy = *template;
        copy->location = x->location;
        if (copy->kind != DATUM_VECTOR)
            return copy;
        scm_increment_nesting(x->c, x->location);
        copy->first = instantiate_template(x, template->first, bindings);
        x->c->nesting--;
        return copy;
    }
    scm_increment_nesting(x->c, x->location);
    const struct datum *list = nullptr;
    const struct datum **end = &list;
    for (; template->kind == DATUM_PAIR; template = template->rest) {
        if (has_ellipsis(template)) {
            end = instantiate_repeated(x, template->first, bindings, end);
            template = template->rest;
        } else {
            end = scm_append_item(x->c, end, instantiate_template(x, template->first, bindings), x->location);
        }
    }
    *end = instantiate_template(x, template, bindings);
    x->c->nesting--;
    return list;
}

void scm_check_macro(struct compiler *c, const struct datum *macro) {
    if (get_list_length(macro) < 2 || !is_named(macro->first, "syntax-rules"))
        scm_fail_compile(c, macro->location, "expected (syntax-rules (LITERAL ...) (PATTERN TEMPLATE) ...)");
    for (const struct datum *rules = macro->rest->rest; rules->kind == DATUM_PAIR; rules = rules->rest)
        if (get_list_length(rules->first) != 2 || rules->first->first->kind != DATUM_PAIR)
            scm_fail_compile(c, rules->first->location, "expected ((_ PATTERN ...) TEMPLATE)");
}

const struct datum *scm_expand_macro(struct compiler *c, const struct datum *macro,
                                     const struct datum *form) {
    struct expansion x = {c, macro->rest->first, form->location, nullptr};
    for (const struct datum *rules = macro->rest->rest; rules->kind == DATUM_PAIR; rules = rules->rest) {
        const struct datum *const rule = rules->first;
        struct binding *bindings = nullptr;
        if (match_pattern(&x, rule->first->rest, form->rest, &bindings))
            return instantiate_template(&x, rule->rest->first, bindings);
    }
    scm_fail_compile(c, form->location, "bad syntax: no pattern matches this use of '%s'", form->first->text);
}
