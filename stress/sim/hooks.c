/* Implements the functions that -fsanitize=thread calls, in place of the sanitizer's runtime. In a simulated
 * run they pass each access to the memory model and the race detector. With real threads an atomic hook may
 * inject a delay, and then performs the access with an order that adds no fence on x86-64 beyond those of the
 * requested order. */
#include "race_detector.h"

#include "stress/delay.h"

#include <string.h>

/* The compiler chooses these names and signatures, and no header declares them. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
// NOLINTBEGIN(bugprone-reserved-identifier)

TRI_INLINE void check_plain_access(const void *address, size_t size_bytes, bool is_write, uintptr_t pc) {
    if (sim_is_instrumenting)
        memory_access_plain(address, size_bytes, is_write, pc);
}

/* Inlines the common case, in which the access lies within one word and does not overwrite an atomic's store
 * history. */
TRI_INLINE void check_small_access(const void *pointer, size_t size_bytes, bool is_write, uintptr_t pc) {
    if (!sim_is_instrumenting)
        return;
    const uintptr_t address = (uintptr_t)pointer;
    struct shadow_word *const word = shadow_get_word(address);
    if (address % 8 + size_bytes > 8 || (is_write && word->locations))
        memory_access_plain(pointer, size_bytes, is_write, pc);
    else
        shadow_check_access(word, address, size_bytes, is_write ? PLAIN_WRITE : PLAIN_READ, pc);
}

#define DEFINE_PLAIN_HOOK(name, bytes, is_write)                   \
    void __tsan_##name##bytes(void *address) {                     \
        check_small_access(address, bytes, is_write, CALLER_PC()); \
    }

/* A volatile access counts as plain. A combined read and write counts as a write, which conflicts with every
 * access that the read conflicts with. */
#define DEFINE_PLAIN_VARIANTS(prefix, bytes)               \
    DEFINE_PLAIN_HOOK(prefix##read, bytes, false)          \
    DEFINE_PLAIN_HOOK(prefix##write, bytes, true)          \
    DEFINE_PLAIN_HOOK(prefix##volatile_read, bytes, false) \
    DEFINE_PLAIN_HOOK(prefix##volatile_write, bytes, true) \
    DEFINE_PLAIN_HOOK(prefix##read_write, bytes, true)

#define DEFINE_PLAIN_HOOKS(bytes)                                 \
    DEFINE_PLAIN_VARIANTS(, bytes)                                \
    DEFINE_PLAIN_VARIANTS(unaligned_, bytes)                      \
    void __tsan_read##bytes##_pc(void *address, void *pc) {       \
        check_plain_access(address, bytes, false, (uintptr_t)pc); \
    }                                                             \
    void __tsan_write##bytes##_pc(void *address, void *pc) {      \
        check_plain_access(address, bytes, true, (uintptr_t)pc);  \
    }

DEFINE_PLAIN_HOOKS(1)
DEFINE_PLAIN_HOOKS(2)
DEFINE_PLAIN_HOOKS(4)
DEFINE_PLAIN_HOOKS(8)
DEFINE_PLAIN_HOOKS(16)

void __tsan_read_range(void *address, size_t size_bytes) {
    check_plain_access(address, size_bytes, false, CALLER_PC());
}

void __tsan_write_range(void *address, size_t size_bytes) {
    check_plain_access(address, size_bytes, true, CALLER_PC());
}

void __tsan_read_range_pc(void *address, size_t size_bytes, void *pc) {
    check_plain_access(address, size_bytes, false, (uintptr_t)pc);
}

void __tsan_write_range_pc(void *address, size_t size_bytes, void *pc) {
    check_plain_access(address, size_bytes, true, (uintptr_t)pc);
}

/* These hooks access a C++ object's vtable pointer. A store that does not change the pointer is not a race.
 */
void __tsan_vptr_read(void **address) {
    check_plain_access(address, sizeof *address, false, CALLER_PC());
}

void __tsan_vptr_update(void **address, void *value) {
    if (*address != value)
        check_plain_access(address, sizeof *address, true, CALLER_PC());
}

/* Clang calls the next three functions for struct copies. The build also redirects explicit calls in
 * instrumented code here. */
void *__tsan_memset(void *to, int byte, size_t size_bytes) {
    check_plain_access(to, size_bytes, true, CALLER_PC());
    return memset(to, byte, size_bytes);
}

void *__tsan_memmove(void *to, const void *from, size_t size_bytes) {
    check_plain_access(from, size_bytes, false, CALLER_PC());
    check_plain_access(to, size_bytes, true, CALLER_PC());
    return memmove(to, from, size_bytes);
}

[[gnu::alias("__tsan_memmove")]] void *__tsan_memcpy(void *to, const void *from, size_t size_bytes);

static bool simulate_compare_exchange(void *address, unsigned size_bytes, atomic_value *expected,
                                      atomic_value value, bool is_weak, int order, int failure_order,
                                      uintptr_t pc) {
    sim_schedule(pc);
    const atomic_value observed = memory_peek(address, size_bytes);
    const bool is_successful = observed == *expected && !(is_weak && sim_should_fail_spuriously());
    if (is_successful)
        memory_update(address, size_bytes, value, order, pc);
    else
        memory_load_newest(address, size_bytes, failure_order, pc);
    *expected = observed;
    return is_successful;
}

#define DEFINE_UPDATE_HOOK(type, name, builtin, result)                             \
    type name(type *address, type value, int order) {                               \
        if (!sim_is_instrumenting)                                                  \
            return maybe_inject_delay(), builtin(address, value, __ATOMIC_SEQ_CST); \
        sim_schedule(CALLER_PC());                                                  \
        const type old = *address;                                                  \
        memory_update(address, sizeof old, (type)(result), order, CALLER_PC());     \
        return old;                                                                 \
    }

#define DEFINE_COMPARE_EXCHANGE_HOOK(type, name, is_weak)                                                 \
    bool name(type *address, type *expected, type value, int order, int failure_order) {                  \
        if (!sim_is_instrumenting)                                                                        \
            return maybe_inject_delay(), __atomic_compare_exchange_n(address, expected, value, false,     \
                                                                     __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
        atomic_value observed = *expected;                                                                \
        const bool is_successful = simulate_compare_exchange(address, sizeof value, &observed, value,     \
                                                             is_weak, order, failure_order, CALLER_PC()); \
        *expected = (type)observed;                                                                       \
        return is_successful;                                                                             \
    }

#define DEFINE_ATOMIC_HOOKS(type, prefix)                                                               \
    type prefix##_load(const type *address, int order) {                                                \
        if (sim_is_instrumenting)                                                                       \
            return (type)memory_load(address, sizeof *address, order, CALLER_PC());                     \
        return maybe_inject_delay(), __atomic_load_n(address, __ATOMIC_SEQ_CST);                        \
    }                                                                                                   \
    void prefix##_store(type *address, type value, int order) {                                         \
        if (sim_is_instrumenting)                                                                       \
            memory_store(address, sizeof value, value, order, CALLER_PC());                             \
        else if (maybe_inject_delay(), order == __ATOMIC_SEQ_CST)                                       \
            __atomic_store_n(address, value, __ATOMIC_SEQ_CST);                                         \
        else                                                                                            \
            __atomic_store_n(address, value, __ATOMIC_RELEASE);                                         \
    }                                                                                                   \
    DEFINE_COMPARE_EXCHANGE_HOOK(type, prefix##_compare_exchange_strong, false)                         \
    DEFINE_COMPARE_EXCHANGE_HOOK(type, prefix##_compare_exchange_weak, true)                            \
    type prefix##_compare_exchange_val(type *address, type expected, type value, int order,             \
                                       int failure_order) {                                             \
        if (!sim_is_instrumenting)                                                                      \
            return prefix##_compare_exchange_strong(address, &expected, value, order, failure_order),   \
                   expected;                                                                            \
        atomic_value observed = expected;                                                               \
        simulate_compare_exchange(address, sizeof value, &observed, value, false, order, failure_order, \
                                  CALLER_PC());                                                         \
        return (type)observed;                                                                          \
    }                                                                                                   \
    DEFINE_UPDATE_HOOK(type, prefix##_exchange, __atomic_exchange_n, value)                             \
    DEFINE_UPDATE_HOOK(type, prefix##_fetch_add, __atomic_fetch_add, old + value)                       \
    DEFINE_UPDATE_HOOK(type, prefix##_fetch_sub, __atomic_fetch_sub, old - value)                       \
    DEFINE_UPDATE_HOOK(type, prefix##_fetch_and, __atomic_fetch_and, old &value)                        \
    DEFINE_UPDATE_HOOK(type, prefix##_fetch_nand, __atomic_fetch_nand, ~(old & value))                  \
    DEFINE_UPDATE_HOOK(type, prefix##_fetch_or, __atomic_fetch_or, old | value)                         \
    DEFINE_UPDATE_HOOK(type, prefix##_fetch_xor, __atomic_fetch_xor, old ^ value)

DEFINE_ATOMIC_HOOKS(uint8_t, __tsan_atomic8)
DEFINE_ATOMIC_HOOKS(uint16_t, __tsan_atomic16)
DEFINE_ATOMIC_HOOKS(uint32_t, __tsan_atomic32)
DEFINE_ATOMIC_HOOKS(uint64_t, __tsan_atomic64)
DEFINE_ATOMIC_HOOKS(atomic_value, __tsan_atomic128)

void __tsan_atomic_thread_fence(int order) {
    if (sim_is_instrumenting) {
        sim_schedule(CALLER_PC());
        memory_fence(order);
    } else if (order == __ATOMIC_SEQ_CST) {
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    } else {
        __atomic_thread_fence(__ATOMIC_ACQ_REL);
    }
}

/* The call itself prevents compiler reordering. */
void __tsan_atomic_signal_fence(int) {
}

void __tsan_ignore_thread_begin(void) {
    sim_suspend_instrumentation();
}

void __tsan_ignore_thread_end(void) {
    sim_resume_instrumentation();
}

/* Reports unwind the real stack, so there is no shadow stack to maintain. */
void __tsan_func_entry(void *) {
}

void __tsan_func_exit(void) {
}

void __tsan_init(void) {
}
// NOLINTEND(bugprone-reserved-identifier)
