/* The primitives on pairs, boxes, vectors, records and ephemerons. */
#include "values.h"

static PRIMITIVE(test_kind) {
    return make_boolean(t, has_kind(t, tri_get(args), get_variant(t)));
}

static PRIMITIVE(is_false) {
    return make_boolean(t, tri_is_null(tri_get(args)));
}

/* Returns whether `value` is a boxed 64-bit scalar, whose identity a program cannot observe. */
static bool is_boxed_bits(const struct thread *t, tri_ref value) {
    return has_kind(t, value, KIND_INTEGER) || has_kind(t, value, KIND_CHARACTER) ||
           has_kind(t, value, KIND_REAL);
}

static PRIMITIVE(is_eqv) {
    const tri_ref a = get_arg(args, 0);
    const tri_ref b = get_arg(args, 1);
    return make_boolean(t, tri_same(t->m, a, b) ||
                               (is_boxed_bits(t, a) && !tri_is_null(b) &&
                                tri_type_id(t->m, a) == tri_type_id(t->m, b) &&
                                memcmp(tri_payload(t->m, a), tri_payload(t->m, b), sizeof(int64_t)) == 0));
}

/* Hashes a number, character, symbol or string by content, so the result is the same in every run. Other
 * values, and a string if there is a second argument, use the identity hash. */
static PRIMITIVE(hash_value) {
    const tri_ref value = tri_get(args);
    const bool is_text = has_kind(t, value, KIND_SYMBOL) || (count == 1 && has_kind(t, value, KIND_STRING));
    if (!is_text && !is_boxed_bits(t, value))
        return new_integer(t, tri_is_null(value) ? 0 : tri_identity_hash(t->m, value));
    const unsigned char *const bytes = tri_payload(t->m, value);
    uint32_t sum = 2166136261; /* FNV-1a */
    for (size_t i = 0, n = is_text ? tri_length(t->m, value) : sizeof(int64_t); i < n; i++)
        sum = (sum ^ bytes[i]) * 16777619;
    return new_integer(t, sum);
}

static tri_ref store_field(struct thread *t, tri_ref object, tri_field field, tri_ref value) {
    tri_store(t->m, object, field, value);
    return get_static(t, STATIC_VOID);
}

/* ---- Pairs, where the variant is a slot's offset, and boxes ---- */

static PRIMITIVE(make_pair) {
    return new_pair(t, args, offset_root(args, 1));
}

static PRIMITIVE(get_pair_field) {
    return tri_load(t->m, expect_kind(t, tri_get(args), KIND_PAIR), tri_field_at(get_variant(t)));
}

static PRIMITIVE(set_pair_field) {
    return store_field(t, expect_kind(t, tri_get(args), KIND_PAIR), tri_field_at(get_variant(t)),
                       get_arg(args, 1));
}

static PRIMITIVE(make_box) {
    return new_box(t, args);
}

static PRIMITIVE(get_box_content) {
    return tri_load(t->m, expect_kind(t, tri_get(args), KIND_BOX), CONTENT);
}

static PRIMITIVE(set_box_content) {
    return store_field(t, expect_kind(t, tri_get(args), KIND_BOX), CONTENT, get_arg(args, 1));
}

static PRIMITIVE(compare_and_swap_box) {
    tri_ref expected = get_arg(args, 1);
    return make_boolean(t, tri_compare_and_swap(t->m, expect_kind(t, tri_get(args), KIND_BOX), CONTENT,
                                                &expected, get_arg(args, 2)));
}

/* ---- Vectors and records ---- */

static PRIMITIVE(make_array) {
    return scm_new_array(t, t->types.arrays[get_variant(t)], args, count);
}

static PRIMITIVE(make_vector) {
    const size_t length = get_index_arg(t, args, 0, TRI_MAX_LENGTH + 1);
    const tri_ref vector = check_allocation(t, tri_new_array(t->m, t->types.arrays[KIND_VECTOR], length));
    for (size_t i = 0; count == 2 && i < length; i++)
        tri_init(t->m, vector, tri_element(i), get_arg(args, 1));
    return vector;
}

static PRIMITIVE(get_array_length) {
    return new_integer(t, (int64_t)tri_length(t->m, expect_kind(t, tri_get(args), get_variant(t))));
}

TRI_INLINE tri_field get_element_arg(struct thread *t, tri_root args) {
    return tri_element(
        get_index_arg(t, args, 1, tri_length(t->m, expect_kind(t, tri_get(args), get_variant(t)))));
}

static PRIMITIVE(get_array_element) {
    return tri_load(t->m, tri_get(args), get_element_arg(t, args));
}

static PRIMITIVE(set_array_element) {
    return store_field(t, tri_get(args), get_element_arg(t, args), get_arg(args, 2));
}

static PRIMITIVE(is_instance) {
    const tri_ref value = tri_get(args);
    return make_boolean(t, has_kind(t, value, KIND_RECORD) &&
                               tri_same(t->m, tri_load(t->m, value, tri_element(0)), get_arg(args, 1)));
}

/* ---- Ephemerons ---- */

/* Boxed scalars are rejected as keys, since one box could be collected while an equal one is still live. */
static PRIMITIVE(make_ephemeron) {
    const tri_ref key = tri_get(args);
    if (tri_is_null(key) || is_boxed_bits(t, key))
        scm_fail_value(t, "a key with an identity, which a number, a character and #f lack", key);
    return check_allocation(t, tri_new_ephemeron(t->m, key, get_arg(args, 1)));
}

static PRIMITIVE(get_ephemeron_key) {
    return tri_ephemeron_key(t->m, expect_kind(t, tri_get(args), KIND_EPHEMERON));
}

static PRIMITIVE(get_ephemeron_value) {
    return tri_ephemeron_value(t->m, expect_kind(t, tri_get(args), KIND_EPHEMERON));
}

static PRIMITIVE(collect_garbage) {
    tri_collect(t->m);
    return get_static(t, STATIC_VOID);
}

const struct primitive scm_data_primitives[] = {
    {"null?", test_kind, 1, 1, KIND_EMPTY},
    {"pair?", test_kind, 1, 1, KIND_PAIR},
    {"box?", test_kind, 1, 1, KIND_BOX},
    {"vector?", test_kind, 1, 1, KIND_VECTOR},
    {"string?", test_kind, 1, 1, KIND_STRING},
    {"symbol?", test_kind, 1, 1, KIND_SYMBOL},
    {"char?", test_kind, 1, 1, KIND_CHARACTER},
    {"procedure?", test_kind, 1, 1, KIND_CLOSURE},
    {"exact?", test_kind, 1, 1, KIND_INTEGER},
    {"inexact?", test_kind, 1, 1, KIND_REAL},
    {"not", is_false, 1, 1, 0},
    {"eq?", is_eqv, 2, 2, 0},
    {"eqv?", is_eqv, 2, 2, 0},
    {"%hash", hash_value, 1, 2, 0},
    {"cons", make_pair, 2, 2, 0},
    {"car", get_pair_field, 1, 1, offsetof(struct pair, car)},
    {"cdr", get_pair_field, 1, 1, offsetof(struct pair, cdr)},
    {"set-car!", set_pair_field, 2, 2, offsetof(struct pair, car)},
    {"set-cdr!", set_pair_field, 2, 2, offsetof(struct pair, cdr)},
    {"box", make_box, 1, 1, 0},
    {"unbox", get_box_content, 1, 1, 0},
    {"set-box!", set_box_content, 2, 2, 0},
    {"box-cas!", compare_and_swap_box, 3, 3, 0},
    {"vector", make_array, 0, VARIADIC, KIND_VECTOR},
    {"make-vector", make_vector, 1, 2, 0},
    {"vector-length", get_array_length, 1, 1, KIND_VECTOR},
    {"string-length", get_array_length, 1, 1, KIND_STRING},
    {"vector-ref", get_array_element, 2, 2, KIND_VECTOR},
    {"vector-set!", set_array_element, 3, 3, KIND_VECTOR},
    {"%record", make_array, 1, VARIADIC, KIND_RECORD},
    {"%record-ref", get_array_element, 2, 2, KIND_RECORD},
    {"%record-set!", set_array_element, 3, 3, KIND_RECORD},
    {"%instance?", is_instance, 2, 2, 0},
    {"make-ephemeron", make_ephemeron, 2, 2, 0},
    {"ephemeron-key", get_ephemeron_key, 1, 1, 0},
    {"ephemeron-value", get_ephemeron_value, 1, 1, 0},
    {"collect-garbage", collect_garbage, 0, 0, 0},
    {},
};
