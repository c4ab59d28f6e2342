/* The operations on objects that are too long to inline. They are compiled with the generic barrier. */
#include "runtime/heap.h"
#include "runtime/initialisation.h"

/* The slots that tri_array_copy_rooted copies between two polls. Their barriers make them slower to copy than
 * data. */
static constexpr size_t PIECE_SLOTS = TRI_BATCH(4096, 2);

/* The slots that are copied between two polls if they may be stale. Healing one can relocate an object. */
static constexpr size_t STALE_PIECE_SLOTS = TRI_BATCH(64, 2);

static const struct tri_type_info *get_object_type(const struct tri_mutator *m, tri_ref object) {
    return tri_get_type_info(m->heap->objects, *tri_resolve_ref(m, object));
}

void tri_before_store_slow(struct tri_mutator *m, tri_slot *slot) {
    if (m->hooks->before_store)
        m->hooks->before_store(m, slot);
    tri_satb_keep_old_value(m, slot);
}

/* ---- Copying slots ---- */

/* A healed slot stays healed until the next safepoint, so its value can then be copied without conversion. */
TRI_INLINE void heal_slot(void *m, tri_slot *slot) {
    tri_remove_colour(m, slot, tri_slot_read(slot).bits);
}

TRI_INLINE void copy_slot(tri_slot *to, const tri_slot *from) {
    __atomic_store_n(&to->bits, tri_slot_read(from).bits, __ATOMIC_RELEASE);
}

/* On x86-64 every load acquires and every store releases, and a vector access is split only at the boundaries
 * of aligned slots. No processor manual guarantees the latter, but all processors behave so, and JVMs rely on
 * it. The checked and ThreadSanitizer builds would not observe vector accesses, so they copy single slots. */
#if defined(__x86_64__) && !defined(TRI_CHECKED) && !defined(TRI_THREAD_SANITIZER)
typedef volatile tri_bits slot_block __attribute__((vector_size(16), aligned(sizeof(tri_slot)), may_alias));
static constexpr size_t BLOCK_SLOTS = sizeof(slot_block) / sizeof(tri_slot);

TRI_INLINE void copy_block(tri_slot *to, const tri_slot *from) {
    __atomic_signal_fence(__ATOMIC_RELEASE);
    *(slot_block *)to = *(const slot_block *)from;
    __atomic_signal_fence(__ATOMIC_ACQUIRE);
}
#else
static constexpr size_t BLOCK_SLOTS = 1;
#define copy_block copy_slot
#endif

static void copy_slots_forward(tri_slot *to, const tri_slot *from, size_t count) {
    size_t index = 0;
    for (; index + BLOCK_SLOTS <= count; index += BLOCK_SLOTS)
        copy_block(to + index, from + index);
    for (; index < count; index++)
        copy_slot(to + index, from + index);
}

static void copy_slots_backward(tri_slot *to, const tri_slot *from, size_t count) {
    for (; count >= BLOCK_SLOTS; count -= BLOCK_SLOTS)
        copy_block(to + count - BLOCK_SLOTS, from + count - BLOCK_SLOTS);
    for (; count; count--)
        copy_slot(to + count - 1, from + count - 1);
}

/* The ranges may overlap. memmove is unsuitable because it may tear a slot that another thread accesses. */
static void copy_slots(tri_slot *to, const tri_slot *from, size_t count) {
    if (TRI_FAULT("torn-ref-copy") && to <= from)
        for (size_t i = 0; i < count * sizeof *to; i++)
            __atomic_store_n((char *)to + i, __atomic_load_n((const char *)from + i, __ATOMIC_ACQUIRE),
                             __ATOMIC_RELEASE);
    else if (to <= from)
        copy_slots_forward(to, from, count);
    else
        copy_slots_backward(to, from, count);
}

/* ---- Array copy ---- */

/* Calls tri_log_slot on each slot, but skips the rest of a word of m->unlogged once no later bit is set. */
static void log_slots(struct tri_mutator *m, tri_slot *first, size_t count) {
    tri_slot *const base = (tri_slot *)m->base;
    for (size_t index = (size_t)(first - base), end = index + count; index < end;)
        if (__atomic_load_n(&m->unlogged[index / 64], __ATOMIC_RELAXED) >> index % 64)
            tri_log_slot(m, base + index++);
        else
            index = tri_round_up(index + 1, 64);
}

static void run_pre_store_barriers(struct tri_mutator *m, tri_slot *first, size_t count) {
    if (m->unlogged)
        log_slots(m, first, count);
    else if (m->satb || m->hooks)
        for (size_t i = 0; i < count; i++)
            TRI_BEFORE_STORE(m, &first[i]);
}

/* `to` points into `array`, and `count` is not 0. */
static void copy_slots_with_barriers(struct tri_mutator *m, tri_ref array, tri_slot *to, tri_slot *from,
                                     size_t count) {
    if (m->stale)
        tri_scan_slots(from, 0, count, heal_slot, m);
    run_pre_store_barriers(m, to, count);
    copy_slots(to, from, count);
    for (size_t i = 0; m->hooks && m->hooks->after_store && i < count; i++)
        m->hooks->after_store(m, array, &to[i], tri_decode_slot(m, &to[i], tri_slot_read(&to[i]).bits));
    tri_dirty_cards(m, to, count);
}

static bool is_within_bounds(const struct tri_mutator *m, tri_ref array, size_t index, size_t count) {
    return index <= tri_length(m, array) && count <= tri_length(m, array) - index;
}

TRI_INLINE bool is_valid_copy(const struct tri_mutator *m, tri_ref to, size_t to_index, tri_ref from,
                              size_t from_index, size_t count) {
    const struct tri_type_info *const type = get_object_type(m, to);
    const struct tri_type_info *const from_type = get_object_type(m, from);
    return type->is_array && from_type->is_array &&
           (type->shape == TRI_SHAPE_REFS) == (from_type->shape == TRI_SHAPE_REFS) &&
           type->element_shift == from_type->element_shift && is_within_bounds(m, to, to_index, count) &&
           is_within_bounds(m, from, from_index, count);
}

bool tri_array_copy(struct tri_mutator *m, tri_ref to, size_t to_index, tri_ref from, size_t from_index,
                    size_t count) {
    if (!is_valid_copy(m, to, to_index, from, from_index, count))
        return false;
    const struct tri_type_info *const type = get_object_type(m, to);
    void *const target = (char *)tri_payload(m, to) + (to_index << type->element_shift);
    void *const source = (char *)tri_payload(m, from) + (from_index << type->element_shift);
    if (type->shape != TRI_SHAPE_REFS)
        memmove(target, source, count << type->element_shift);
    else if (TRI_FAULT("bulk-copy-no-barrier"))
        copy_slots(target, source, count);
    else if (count)
        copy_slots_with_barriers(m, to, target, source, count);
    return true;
}

static size_t get_piece_length(const struct tri_mutator *m, const struct tri_type_info *type) {
    if (type->shape == TRI_SHAPE_REFS)
        return m->stale ? STALE_PIECE_SLOTS : PIECE_SLOTS;
    return TRI_PIECE_WORDS * TRI_WORD_BYTES >> type->element_shift;
}

/* If the destination is higher in the same array, the last piece is copied first, so that no piece overwrites
 * elements that are still to be read. */
bool tri_array_copy_rooted(struct tri_mutator *m, tri_root to, size_t to_index, tri_root from,
                           size_t from_index, size_t count) {
    tri_poll(m);
    if (!is_valid_copy(m, tri_get(to), to_index, tri_get(from), from_index, count))
        return false;
    const struct tri_type_info *const type = get_object_type(m, tri_get(to));
    const bool is_backward = to_index > from_index && tri_same(m, tri_get(to), tri_get(from));
    for (size_t remaining_count = count; remaining_count; tri_poll(m)) {
        const size_t piece_length = tri_min(remaining_count, get_piece_length(m, type));
        const size_t offset = is_backward ? remaining_count - piece_length : count - remaining_count;
        tri_array_copy(m, tri_get(to), to_index + offset, tri_get(from), from_index + offset, piece_length);
        remaining_count -= piece_length;
    }
    return true;
}

/* ---- Identity hashes and cloning ---- */

/* The hash is the object's last four bytes. It is 0 until the first call of tri_identity_hash. */
static uint32_t *get_hash_address(const struct tri_mutator *m, tri_ref object, size_t size_words) {
    return (uint32_t *)(tri_resolve_ref(m, object) + size_words) - 1;
}

static uint32_t generate_hash(struct tri_mutator_thread *thread) {
    return (uint32_t)tri_max(tri_random_next(&thread->hash_generator) >> 32, 1);
}

uint32_t tri_identity_hash(struct tri_mutator *m, tri_ref object) {
    if (!get_object_type(m, object)->is_hashed)
        return 0;
    uint32_t *const address =
        get_hash_address(m, object, tri_size_words(m->heap->objects, *tri_resolve_ref(m, object)));
    uint32_t hash = __atomic_load_n(address, __ATOMIC_RELAXED);
    if (hash)
        return hash;
    const uint32_t new_hash = generate_hash(tri_get_mutator_thread(m));
    return __atomic_compare_exchange_n(address, &hash, new_hash, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)
               ? new_hash
               : hash;
}

/* Returns how much of the payload a clone copies. That excludes the original's hash, which another thread may
 * be setting. */
static size_t get_cloned_bytes(const struct tri_type_info *type, size_t size_words) {
    return (size_words - 1) * TRI_WORD_BYTES - (type->is_hashed ? sizeof(uint32_t) : 0);
}

/* Copies `size_bytes`, a multiple of 4, of a payload. Any slots in `from` must have been healed. */
TRI_INLINE void copy_payload(tri_slot *to, const tri_slot *from, size_t size_bytes, bool may_have_slots) {
    const size_t slot_count = may_have_slots ? size_bytes / sizeof(tri_slot) : 0;
    copy_slots(to, from, slot_count);
    memcpy(to + slot_count, from + slot_count, size_bytes - slot_count * sizeof(tri_slot));
}

/* A position in the runs of slots of a type, which are in ascending order. */
struct run_cursor {
    struct tri_slot_run run; /* Empty after the last run. */
    const struct tri_slot_run *next;
};

/* Heals the slots in `indexes`. Successive calls must pass ascending ranges. */
static void heal_runs(struct tri_mutator *m, tri_slot *slots, struct tri_range indexes,
                      struct run_cursor *cursor) {
    while (cursor->run.count && cursor->run.first < indexes.end) {
        const size_t run_end = (size_t)cursor->run.first + cursor->run.count;
        tri_scan_slots(slots, tri_max(indexes.start, cursor->run.first), tri_min(indexes.end, run_end),
                       heal_slot, m);
        if (run_end > indexes.end)
            return;
        cursor->run = cursor->next ? *cursor->next++ : (struct tri_slot_run){};
    }
}

/* Copies the payload of `original` to the new object `copy`, whose slots are null. Returns the copy. */
static tri_ref copy_payload_in_pieces(struct tri_mutator *m, tri_ref copy, tri_root original,
                                      tri_header header) {
    const struct tri_type_info *const type = tri_get_type_info(m->heap->objects, header);
    struct tri_initialisation initialisation = tri_begin_initialisation(m, copy, header);
    const size_t size_bytes = get_cloned_bytes(type, initialisation.size_words);
    struct run_cursor cursor = {type->run, type->more_runs};
    if (type->shape == TRI_SHAPE_REFS)
        cursor.run.count = (uint32_t)tri_get_header_length(header);
    for (struct tri_range indexes = {}; indexes.end * sizeof(tri_slot) < size_bytes;) {
        if (indexes.end && tri_should_poll(&initialisation))
            tri_poll_initialisation(&initialisation);
        const bool must_heal = m->stale && initialisation.has_slots;
        indexes = tri_range(indexes.end, indexes.end + (must_heal ? STALE_PIECE_SLOTS
                                                                  : TRI_PIECE_WORDS * TRI_SLOTS_PER_WORD));
        const size_t piece_bytes =
            tri_min(indexes.end * sizeof(tri_slot), size_bytes) - indexes.start * sizeof(tri_slot);
        tri_slot *const from = tri_payload(m, tri_get(original));
        tri_slot *const to = (tri_slot *)tri_payload(m, tri_get(initialisation.root)) + indexes.start;
        if (must_heal)
            heal_runs(m, from, indexes, &cursor);
        copy_payload(to, from + indexes.start, piece_bytes, initialisation.has_slots);
        tri_record_initialising_stores(&initialisation, to, tri_divide_up(piece_bytes, sizeof(tri_slot)));
    }
    if (type->is_hashed)
        *get_hash_address(m, tri_get(initialisation.root), initialisation.size_words) = 0;
    return tri_end_initialisation(&initialisation);
}

/* Allocates the copy for a clone. Its payload is zeroed if `must_zero`, and may otherwise be uninitialised.
 */
TRI_INLINE tri_ref allocate_copy(struct tri_mutator *m, tri_header header, size_t size_words,
                                 bool must_zero) {
    tri_ref copy;
    tri_invalidate_refs(m);
    if (must_zero || !tri_bump_allocate(m, size_words, &copy))
        return tri_allocate_slow(m, header, size_words);
    *tri_resolve_ref(m, copy) = header;
    return copy;
}

static TRI_NOINLINE tri_ref clone_large_object(struct tri_mutator *m, tri_ref original, tri_header header,
                                               size_t size_words) {
    const tri_root root = tri_push(m, original);
    tri_ref copy = allocate_copy(m, header, size_words, tri_has_slots(m->heap->objects, header));
    if (!tri_is_null(copy))
        copy = copy_payload_in_pieces(m, copy, root, header);
    tri_pop(m, root);
    return copy;
}

tri_ref tri_clone(struct tri_mutator *m, tri_ref original) {
    __builtin_prefetch((const char *)tri_resolve_ref(m, original) + TRI_CACHE_LINE_BYTES);
    const tri_header header = tri_make_header(tri_type_id(m, original), tri_length(m, original));
    const struct tri_type_info *const type = get_object_type(m, original);
    if (tri_get_header_type(header) >= TRI_TYPE_SOFT && tri_get_header_type(header) < TRI_BUILTIN_TYPES) {
        tri_fail(tri_get_mutator_error(m), TRI_BAD_INPUT,
                 "tri_clone: an object of the type '%s' cannot be cloned", type->name);
        return tri_null();
    }
    const size_t size_words = tri_size_words(m->heap->objects, header);
    if (TRI_UNLIKELY(size_words > TRI_PIECE_WORDS))
        return clone_large_object(m, original, header, size_words);
    const tri_root root = tri_push(m, original);
    const tri_ref copy = allocate_copy(m, header, size_words, false);
    original = tri_pop(m, root);
    if (tri_is_null(copy))
        return copy;

    if (type->shape == TRI_SHAPE_DATA && !type->is_hashed) {
        memcpy(tri_payload(m, copy), tri_payload(m, original), (size_words - 1) * TRI_WORD_BYTES);
        return copy;
    }
    if (m->stale)
        tri_scan_object(m->heap->objects, original, header, heal_slot, m);
    /* These are initialising stores, which need no barrier. */
    copy_payload(tri_payload(m, copy), tri_payload(m, original), get_cloned_bytes(type, size_words),
                 type->shape != TRI_SHAPE_DATA);
    if (type->is_hashed)
        *get_hash_address(m, copy, size_words) = 0;
    return copy;
}
