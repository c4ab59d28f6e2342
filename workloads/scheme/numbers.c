/* Arithmetic on 64-bit integers, whose overflow is an error, and on doubles. */
#include "values.h"

#include <math.h>
#include <stdckdint.h>

TRI_INLINE struct number get_number_arg(struct thread *t, tri_root args, size_t n) {
    const tri_ref value = get_arg(args, n);
    if (TRI_LIKELY(has_kind(t, value, KIND_INTEGER)))
        return (struct number){.integer = unbox_integer(t, value)};
    if (!has_kind(t, value, KIND_REAL))
        scm_fail_value(t, "a number", value);
    return (struct number){.is_real = true, .real = unbox_real(t, value)};
}

TRI_INLINE double to_double(struct number number) {
    return number.is_real ? number.real : (double)number.integer;
}

TRI_INLINE struct number make_real(double value) {
    return (struct number){.is_real = true, .real = value};
}

[[noreturn, gnu::cold]] static void fail_overflow(struct thread *t) {
    scm_fail(t, TRI_BAD_INPUT, "the result does not fit in a 64-bit integer");
}

static void check_division(struct thread *t, int64_t dividend, int64_t divisor) {
    if (divisor == 0)
        scm_fail(t, TRI_BAD_INPUT, "division by zero");
    if (dividend == INT64_MIN && divisor == -1)
        fail_overflow(t);
}

TRI_INLINE double apply_real_operator(char operation, double a, double b) {
    return operation == '+' ? a + b : operation == '-' ? a - b : operation == '*' ? a * b : a / b;
}

/* There are no rationals, so an integer division with a remainder returns a real. */
TRI_INLINE struct number apply_operator(struct thread *t, char operation, struct number a, struct number b) {
    if (TRI_UNLIKELY(a.is_real || b.is_real))
        return make_real(apply_real_operator(operation, to_double(a), to_double(b)));
    if (operation == '/') {
        check_division(t, a.integer, b.integer);
        return a.integer % b.integer ? make_real(to_double(a) / to_double(b))
                                     : (struct number){.integer = a.integer / b.integer};
    }
    int64_t result;
    if (operation == '+'   ? ckd_add(&result, a.integer, b.integer)
        : operation == '-' ? ckd_sub(&result, a.integer, b.integer)
                           : ckd_mul(&result, a.integer, b.integer))
        fail_overflow(t);
    return (struct number){.integer = result};
}

TRI_INLINE tri_ref fold_numbers(struct thread *t, tri_root args, size_t count, char operation,
                                int64_t identity) {
    if (TRI_LIKELY(count == 2))
        return new_number(
            t, apply_operator(t, operation, get_number_arg(t, args, 0), get_number_arg(t, args, 1)));
    size_t i = 0;
    struct number result = count > 1 ? get_number_arg(t, args, i++) : (struct number){.integer = identity};
    for (; i < count; i++)
        result = apply_operator(t, operation, result, get_number_arg(t, args, i));
    return new_number(t, result);
}

static PRIMITIVE(add_numbers) {
    return fold_numbers(t, args, count, '+', 0);
}

static PRIMITIVE(subtract_numbers) {
    return fold_numbers(t, args, count, '-', 0);
}

static PRIMITIVE(multiply_numbers) {
    return fold_numbers(t, args, count, '*', 1);
}

static PRIMITIVE(divide_numbers) {
    return fold_numbers(t, args, count, '/', 1);
}

static PRIMITIVE(compare_numbers) {
    bool is_ordered = true;
    struct number a = get_number_arg(t, args, 0);
    for (size_t i = 1; i < count; i++) {
        const struct number b = get_number_arg(t, args, i);
        const unsigned order = TRI_UNLIKELY(a.is_real || b.is_real) ? ORDER(to_double(a), to_double(b))
                                                                    : ORDER(a.integer, b.integer);
        is_ordered &= (order & get_variant(t)) != 0;
        a = b;
    }
    return make_boolean(t, is_ordered);
}

enum { QUOTIENT, REMAINDER, MODULO, AND, OR, XOR };

static PRIMITIVE(divide_integers) {
    const int64_t a = get_integer_arg(t, args, 0);
    const int64_t b = get_integer_arg(t, args, 1);
    if (b == -1 && get_variant(t) != QUOTIENT)
        return new_integer(t, 0);
    check_division(t, a, b);
    if (get_variant(t) == QUOTIENT)
        return new_integer(t, a / b);
    const int64_t rest = a % b;
    return new_integer(t, get_variant(t) == MODULO && rest && (rest < 0) != (b < 0) ? rest + b : rest);
}

static PRIMITIVE(apply_bitwise_operator) {
    const int64_t a = get_integer_arg(t, args, 0);
    const int64_t b = get_integer_arg(t, args, 1);
    return new_integer(t, get_variant(t) == AND ? a & b : get_variant(t) == OR ? a | b : a ^ b);
}

enum { FLOOR, CEILING, ROUND, TRUNCATE, SQRT, EXP, LOG, SIN, COS, ATAN };

static PRIMITIVE(apply_real_function) {
    static double (*const functions[])(double) = {floor, ceil, rint, trunc, sqrt, exp, log, sin, cos, atan};
    const struct number number = get_number_arg(t, args, 0);
    if (!number.is_real && get_variant(t) <= TRUNCATE)
        return tri_get(args);
    return new_number(t, make_real(functions[get_variant(t)](to_double(number))));
}

static PRIMITIVE(raise_to_power) {
    return new_number(
        t, make_real(pow(to_double(get_number_arg(t, args, 0)), to_double(get_number_arg(t, args, 1)))));
}

static tri_ref new_truncated(struct thread *t, double value) {
    if (!(value >= -0x1p63 && value < 0x1p63))
        fail_overflow(t);
    return new_integer(t, (int64_t)value);
}

static PRIMITIVE(convert_to_exact) {
    const struct number number = get_number_arg(t, args, 0);
    if (number.is_real && number.real != floor(number.real))
        scm_fail_value(t, "a whole number", tri_get(args));
    return number.is_real ? new_truncated(t, number.real) : tri_get(args);
}

static PRIMITIVE(apply_scale) {
    return new_truncated(t, fmax(1, rint((double)get_integer_arg(t, args, 0) * t->host->scale)));
}

static PRIMITIVE(get_seed) {
    return new_integer(t, (int64_t)(t->host->seed & INT64_MAX));
}

const struct primitive scm_number_primitives[] = {
    {"+", add_numbers, 0, VARIADIC, 0},
    {"-", subtract_numbers, 1, VARIADIC, 0},
    {"*", multiply_numbers, 0, VARIADIC, 0},
    {"/", divide_numbers, 1, VARIADIC, 0},
    {"=", compare_numbers, 1, VARIADIC, EQUAL},
    {"<", compare_numbers, 1, VARIADIC, LESS},
    {">", compare_numbers, 1, VARIADIC, GREATER},
    {"<=", compare_numbers, 1, VARIADIC, LESS | EQUAL},
    {">=", compare_numbers, 1, VARIADIC, GREATER | EQUAL},
    {"quotient", divide_integers, 2, 2, QUOTIENT},
    {"remainder", divide_integers, 2, 2, REMAINDER},
    {"modulo", divide_integers, 2, 2, MODULO},
    {"bitwise-and", apply_bitwise_operator, 2, 2, AND},
    {"bitwise-or", apply_bitwise_operator, 2, 2, OR},
    {"bitwise-xor", apply_bitwise_operator, 2, 2, XOR},
    {"floor", apply_real_function, 1, 1, FLOOR},
    {"ceiling", apply_real_function, 1, 1, CEILING},
    {"round", apply_real_function, 1, 1, ROUND},
    {"truncate", apply_real_function, 1, 1, TRUNCATE},
    {"sqrt", apply_real_function, 1, 1, SQRT},
    {"exp", apply_real_function, 1, 1, EXP},
    {"log", apply_real_function, 1, 1, LOG},
    {"sin", apply_real_function, 1, 1, SIN},
    {"cos", apply_real_function, 1, 1, COS},
    {"atan", apply_real_function, 1, 1, ATAN},
    {"%power", raise_to_power, 2, 2, 0},
    {"exact", convert_to_exact, 1, 1, 0},
    {"scaled", apply_scale, 1, 1, 0},
    {"%seed", get_seed, 0, 0, 0},
    {},
};
