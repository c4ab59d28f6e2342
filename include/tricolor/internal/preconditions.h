/* Internal. Precondition checks for the mutator API, which the inline functions call. With TRI_CHECKED they
 * report a misuse at the call that commits it, rather than when a collection happens to expose it. Otherwise
 * they compile to nothing. An embedder enables them by defining TRI_CHECKED and linking libtricolor-debug.a.
 */
#ifndef TRICOLOR_INTERNAL_PRECONDITIONS_H
#define TRICOLOR_INTERNAL_PRECONDITIONS_H

#include <tricolor/toolkit/mutator_state.h>

TRI_BEGIN_DECLS

#ifdef TRI_CHECKED
/* Does not return. It is not declared noreturn, because the compiler would then merge its call sites and lose
 * their line numbers. */
void tri_report_precondition_failure(const char *message);

/* Reports `message` unless `condition` is true. */
TRI_INLINE void tri_check_precondition(bool condition, const char *message) {
    if (TRI_UNLIKELY(!condition))
        tri_report_precondition_failure(message);
}

/* Checks that `m` is outside a blocking region. */
TRI_INLINE void tri_check_running(const struct tri_mutator *m) {
    tri_check_precondition(!m->is_blocked, "the heap or a root is used inside a blocking region");
}

/* Returns the bits of `ref`, after checking that `m` has passed no safepoint since it obtained `ref`. */
TRI_INLINE tri_bits tri_unwrap_ref(const struct tri_mutator *m, tri_ref ref) {
    tri_check_running(m);
    tri_check_precondition(!ref.bits || !ref.epoch || ref.epoch == m->epoch,
                           "a reference was held across a safepoint without a root");
    return ref.bits;
}

/* Returns a reference that is valid until the next safepoint of `m`. */
TRI_INLINE tri_ref tri_wrap_ref(const struct tri_mutator *m, size_t bits) {
    tri_ref ref = tri_ref_at(bits);
    tri_check_running(m);
    ref.epoch = m->epoch;
    return ref;
}

/* As tri_wrap_ref for a new object, which may now receive initialising stores. */
TRI_INLINE tri_ref tri_wrap_new_ref(struct tri_mutator *m, size_t bits) {
    m->newest_object = (tri_bits)bits;
    return tri_wrap_ref(m, bits);
}

/* As tri_unwrap_ref for a reference that is stored where other threads can load it, which ends the object's
 * initialising stores. */
TRI_INLINE tri_bits tri_unwrap_published_ref(struct tri_mutator *m, tri_ref ref) {
    if (m->newest_object == ref.bits)
        m->newest_object = 0;
    return tri_unwrap_ref(m, ref);
}

/* Checks that `object` may still receive initialising stores. */
TRI_INLINE void tri_check_initialising_store(const struct tri_mutator *m, tri_ref object) {
    tri_check_precondition(object.bits == m->newest_object,
                           "an initialising store to an object that is not new, or has been published");
}

/* Records a safepoint, which invalidates every tri_ref that `m` has obtained. */
TRI_INLINE void tri_invalidate_refs(struct tri_mutator *m) {
    tri_check_running(m);
    m->epoch += 2; /* The epoch stays odd, so it never wraps to 0. */
    m->newest_object = 0;
}
#else
#define tri_check_running(m) ((void)(m))
#define tri_unwrap_ref(m, ref) ((void)(m), (ref).bits)
#define tri_wrap_ref(m, bits) ((void)(m), tri_ref_at(bits))
#define tri_wrap_new_ref(m, bits) tri_ref_at(bits)
#define tri_unwrap_published_ref(m, ref) ((void)(m), (ref).bits)
#define tri_check_initialising_store(m, object) ((void)0)
#define tri_invalidate_refs(m) ((void)0)
#endif

TRI_END_DECLS

#endif
