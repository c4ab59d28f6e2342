/* Compiler attributes, error reporting, assertions and size arithmetic, which every other header needs. Any
 * thread may call any function here, and none is a safepoint. */
#ifndef TRICOLOR_BASE_H
#define TRICOLOR_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Declarations between these two macros have C linkage. The shared library exports only those. */
#ifdef __cplusplus
#define TRI_BEGIN_DECLS _Pragma("GCC visibility push(default)") extern "C" {
#define TRI_END_DECLS \
    }                 \
    _Pragma("GCC visibility pop")
#else
#define TRI_BEGIN_DECLS _Pragma("GCC visibility push(default)")
#define TRI_END_DECLS _Pragma("GCC visibility pop")
#endif

/* Marks a function that is always inlined, or never inlined. */
#define TRI_INLINE static inline __attribute__((always_inline))
#define TRI_NOINLINE __attribute__((noinline))

/* Marks a function whose result must be checked. It goes first in the declaration. */
#if defined(__cplusplus) || __STDC_VERSION__ > 201710L
#define TRI_NODISCARD [[nodiscard]]
#else
#define TRI_NODISCARD
#endif

/* Has the compiler check a function's printf format. The parameter indexes start at 1. */
#define TRI_PRINTF(format_index, first_argument_index) \
    __attribute__((format(printf, format_index, first_argument_index)))

/* Branch hints. Each evaluates to whether `condition` is true. */
#define TRI_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TRI_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The element count of an array. */
#define TRI_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The assumed cache line size, and an attribute that aligns to it to avoid false sharing. */
#define TRI_CACHE_LINE_BYTES 64
#define TRI_CACHE_ALIGNED __attribute__((aligned(TRI_CACHE_LINE_BYTES)))

/* Binary size units, in bytes. */
#define TRI_KIB ((size_t)1 << 10)
#define TRI_MIB ((size_t)1 << 20)
#define TRI_GIB ((size_t)1 << 30)

/* An assertion that stays enabled in release builds. A printf format and its arguments follow `condition`. */
#define TRI_CHECK(condition, ...) \
    (TRI_LIKELY(condition) ? (void)0 : tri_fatal(__FILE__, __LINE__, __VA_ARGS__))

TRI_BEGIN_DECLS

/* The category of an error. The values are the exit statuses of the `tricolor` command. */
enum tri_status {
    TRI_OK = 0,            /* No error. */
    TRI_BAD_INPUT = 1,     /* An option or argument is invalid, or exceeds this machine's resources. */
    TRI_VIOLATION = 2,     /* A check found that the heap is corrupt. */
    TRI_OUT_OF_MEMORY = 3, /* The heap or native memory is exhausted. */
};

/* A function that can fail takes this as its last parameter, and fills it when it returns false or null. */
struct tri_error {
    enum tri_status status; /* The category. */
    char message[1024];     /* A description for the user, with no trailing newline. */
};

/* Stores `status` and the formatted message in `error`, and returns false. */
bool tri_fail(struct tri_error *error, enum tri_status status, const char *format, ...) TRI_PRINTF(3, 4);

/* Prints the formatted message and aborts. Use it for violated invariants, never for invalid input. */
void tri_fatal(const char *file, int line, const char *format, ...) TRI_PRINTF(3, 4)
    __attribute__((noreturn, cold));

/* Returns the smaller of `a` and `b`. */
TRI_INLINE size_t tri_min(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Returns the larger of `a` and `b`. */
TRI_INLINE size_t tri_max(size_t a, size_t b) {
    return a > b ? a : b;
}

/* Returns `a - b`, or 0 if `b` exceeds `a`. */
TRI_INLINE size_t tri_saturating_sub(size_t a, size_t b) {
    return a - tri_min(a, b);
}

/* Limits `value` to the range from `low` to `high`. Returns `low` if it exceeds `high`. */
TRI_INLINE size_t tri_clamp(size_t value, size_t low, size_t high) {
    return tri_max(low, tri_min(value, high));
}

/* Returns `value / divisor`, rounded up. `value + divisor` must not overflow. */
TRI_INLINE size_t tri_divide_up(size_t value, size_t divisor) {
    return (value + divisor - 1) / divisor;
}

/* Rounds `value` up to a multiple of `unit`. `value + unit` must not overflow. */
TRI_INLINE size_t tri_round_up(size_t value, size_t unit) {
    return tri_divide_up(value, unit) * unit;
}

/* Rounds `value` down to a multiple of `unit`. */
TRI_INLINE size_t tri_round_down(size_t value, size_t unit) {
    return value / unit * unit;
}

/* Returns the base-2 logarithm of `value`, rounded down. `value` must not be 0. */
TRI_INLINE unsigned tri_log2(uint64_t value) {
    return 63U - (unsigned)__builtin_clzll(value);
}

/* The sizes of a reference and a slot depend on TRI_CHECKED and TRI_WIDE_SLOTS. A library defines only the
 * symbol for its own settings, and every file that includes this header refers to the one for that file's
 * settings. So a mismatch is a link error that names the settings of the file. Do not use these names. */
#if defined(TRI_CHECKED) && defined(TRI_WIDE_SLOTS)
#define TRI_ABI_SYMBOL tri_library_with_TRI_CHECKED_and_with_TRI_WIDE_SLOTS
#elif defined(TRI_CHECKED)
#define TRI_ABI_SYMBOL tri_library_with_TRI_CHECKED_and_without_TRI_WIDE_SLOTS
#elif defined(TRI_WIDE_SLOTS)
#define TRI_ABI_SYMBOL tri_library_without_TRI_CHECKED_and_with_TRI_WIDE_SLOTS
#else
#define TRI_ABI_SYMBOL tri_library_without_TRI_CHECKED_and_without_TRI_WIDE_SLOTS
#endif
extern const char TRI_ABI_SYMBOL;
static const char *const tri_abi_reference __attribute__((used, retain)) = &TRI_ABI_SYMBOL;

TRI_END_DECLS

#endif
