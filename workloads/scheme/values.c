/* Defines the interpreter's types in a heap, and has the constructors that are not inline. */
#include "values.h"

static_assert(KIND_FALSE + 1 == SCHEME_KINDS, "SCHEME_KINDS must equal the number of kinds");

/* Objects move, so every kind that can be a weak table's key sets `is_hashed` to get an identity hash. */
static const struct description {
    const char *name;
    size_t size_bytes; /* of a struct, or of an array's element */
    size_t field_count;
    tri_field fields[2];
    bool is_hashed;
    bool is_array;
    uint32_t builtin;
} descriptions[SCHEME_KINDS] = {
    [KIND_TRUE] = {.name = "true"},
    [KIND_EMPTY] = {.name = "the empty list"},
    [KIND_VOID] = {.name = "void"},
    [KIND_UNSET] = {.name = "unset"},
    [KIND_INTEGER] = {"an integer", .size_bytes = sizeof(int64_t)},
    [KIND_REAL] = {"a real", .size_bytes = sizeof(double)},
    [KIND_CHARACTER] = {"a character", .size_bytes = sizeof(int64_t)},
    [KIND_PAIR] = {"a pair",
                   sizeof(struct pair),
                   2,
                   {{offsetof(struct pair, car)}, {offsetof(struct pair, cdr)}},
                   .is_hashed = true},
    [KIND_BOX] = {"a box", sizeof(struct box), 1, {{offsetof(struct box, content)}}, .is_hashed = true},
    [KIND_CLOSURE] =
        {"a procedure", sizeof(struct closure), 1, {{offsetof(struct closure, captured)}}, .is_hashed = true},
    [KIND_STRING] = {"a string", 1, .is_hashed = true, .is_array = true},
    [KIND_VECTOR] = {"a vector", .is_hashed = true, .is_array = true},
    [KIND_RECORD] = {"a record", .is_hashed = true, .is_array = true},
    [KIND_SYMBOL] = {"a symbol", .builtin = TRI_TYPE_BYTES},
    [KIND_EPHEMERON] = {"an ephemeron", .builtin = TRI_TYPE_EPHEMERON},
    [KIND_FALSE] = {.name = "false"},
};

bool scheme_define_types(struct tri_heap *heap, struct scheme_types *types, struct tri_error *error) {
    *types = (struct scheme_types){.heap = heap};
    for (enum kind kind = 0; kind < KIND_FALSE; kind++) {
        const struct description *const d = &descriptions[kind];
        if (d->builtin) {
            types->ids[kind] = d->builtin;
        } else if (d->is_array) {
            const struct tri_array_layout layout = {d->name, d->size_bytes, d->is_hashed};
            if (!tri_define_array_type(heap, &layout, &types->arrays[kind], error))
                return false;
            types->ids[kind] = types->arrays[kind].id;
        } else {
            const struct tri_layout layout = {d->name, d->size_bytes, d->fields, d->field_count,
                                              d->is_hashed};
            if (!tri_define_type(heap, &layout, &types->structs[kind], error))
                return false;
            types->ids[kind] = types->structs[kind].id;
        }
    }
    return true;
}

enum kind scm_get_kind(const struct thread *t, tri_ref value) {
    enum kind kind = 0;
    while (kind < KIND_FALSE && !has_kind(t, value, kind))
        kind++;
    return kind;
}

const char *scm_get_kind_name(enum kind kind) {
    return descriptions[kind].name;
}

tri_ref scm_new_string(struct thread *t, const char *bytes, size_t length) {
    const tri_ref string = check_allocation(t, tri_new_array(t->m, t->types.arrays[KIND_STRING], length));
    memcpy(tri_payload(t->m, string), bytes, length);
    return string;
}

tri_ref scm_new_array(struct thread *t, tri_array_type type, tri_root values, size_t count) {
    const tri_ref array = check_allocation(t, tri_new_array(t->m, type, count));
    for (size_t i = 0; i < count; i++)
        tri_init(t->m, array, tri_element(i), get_arg(values, i));
    return array;
}

tri_ref scm_new_closure(struct thread *t, const struct function *function, tri_root values, size_t count) {
    const tri_root captured = tri_push(t->m, count ? scm_new_array(t, TRI_REFS, values, count) : tri_null());
    const tri_ref closure = new_object(t, KIND_CLOSURE);
    ((struct closure *)tri_payload(t->m, closure))->function = function;
    tri_init(t->m, closure, CAPTURED, tri_pop(t->m, captured));
    return closure;
}

static tri_ref new_constant(struct thread *t, const struct datum *datum, unsigned nesting);

static tri_ref new_compound(struct thread *t, const struct datum *datum, unsigned nesting) {
    if (nesting > MAX_NESTING)
        scm_fail(t, TRI_BAD_INPUT, "a constant is nested more than %d deep", MAX_NESTING);
    const bool is_vector = datum->kind == DATUM_VECTOR;
    const tri_root mark = tri_push(t->m, tri_null());
    size_t count = 0;
    for (datum = is_vector ? datum->first : datum; datum->kind == DATUM_PAIR; datum = datum->rest, count++) {
        scm_check_root_capacity(t, 1);
        tri_push(t->m, new_constant(t, datum->first, nesting + 1));
    }
    tri_push(t->m, new_constant(t, datum, nesting + 1));
    tri_set(mark, is_vector ? scm_new_array(t, t->types.arrays[KIND_VECTOR], offset_root(mark, 1), count)
                            : new_list(t, offset_root(mark, 1), count));
    return tri_pop(t->m, mark);
}

static tri_ref new_constant(struct thread *t, const struct datum *datum, unsigned nesting) {
    switch (datum->kind) {
    case DATUM_EMPTY:
        return get_static(t, STATIC_EMPTY);
    case DATUM_BOOLEAN:
        return make_boolean(t, datum->code);
    case DATUM_CHARACTER:
        return new_int64_box(t, KIND_CHARACTER, datum->code);
    case DATUM_NUMBER:
        return new_number(t, datum->number);
    case DATUM_STRING:
        return scm_new_string(t, datum->text, strlen(datum->text));
    case DATUM_NAME:
        return check_allocation(t, tri_intern(t->m, datum->text, strlen(datum->text)));
    default:
        return new_compound(t, datum, nesting);
    }
}

/* A separate function, so that `value` is allocated before t->statics is read. C does not order the
 * evaluation of one call's arguments. */
static void set_static(struct thread *t, size_t index, tri_ref value) {
    tri_store(t->m, tri_get(t->statics), tri_element(index), value);
}

void scm_make_statics(struct thread *t) {
    scm_check_root_capacity(t, 0);
    tri_set(t->statics, check_allocation(t, tri_new_refs(t->m, t->program->static_count)));
    set_static(t, STATIC_TRUE, new_object(t, KIND_TRUE));
    set_static(t, STATIC_EMPTY, new_object(t, KIND_EMPTY));
    set_static(t, STATIC_VOID, new_object(t, KIND_VOID));
    set_static(t, STATIC_UNSET, new_object(t, KIND_UNSET));
    for (size_t i = FIXED_STATIC_COUNT; i < t->program->static_count; i++)
        set_static(t, i, get_static(t, STATIC_UNSET));
    for (const struct constant *each = t->program->constants; each; each = each->next)
        set_static(t, each->index, new_constant(t, each->datum, 0));
}
