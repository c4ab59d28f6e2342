/* The memory models. A store is written to memory immediately, and each atomic location keeps a history of
 * its last few stores. The model determines when a load may return an older store than the newest:
 *
 *   sc    Never.
 *   tso   If the store is not older than the thread's view of memory. That view only advances, and becomes
 * current at each fence or read-modify-write. Delaying loads in this way is equivalent to buffering stores
 * (Abdulla et al. 2016). weak  If neither a newer store nor a load of a newer store happens before the load.
 * These are C11's coherence rules.
 *
 * Under `weak`, happens-before edges come only from the memory orders in the code. Under the other models
 * every store is a release and every load is an acquire, as on x86.
 *
 * A location is at most one 8-byte word. A 16-byte atomic accesses two locations in one step, so it also
 * synchronises with 8-byte atomics on either half. */
#include "race_detector.h"

#include "stress/trace.h"

#include <string.h>

constexpr unsigned HISTORY_LENGTH = 4;

struct store {
    uint64_t value;
    uint64_t sequence; /* The store's position in the total order of all stores. */
    unsigned thread;
    struct vector_clock release_clock; /* An acquire load that reads this store joins this clock. */
    /* Each thread's logical time when it first wrote or read this store, or NOT_SEEN. */
    struct vector_clock first_seen;
};

constexpr uint32_t NOT_SEEN = UINT32_MAX;

/* The store history of one atomic variable. */
struct location {
    struct location *next; /* The next location in the same 8-byte word. */
    uintptr_t address;
    unsigned size_bytes;
    unsigned count;                       /* The number of stores so far. */
    struct store *stores[HISTORY_LENGTH]; /* A ring buffer. See get_store_by_age. */
};

struct thread_view {
    struct vector_clock clock;
    /* `clock` at the thread's last release fence. A relaxed store releases it. */
    struct vector_clock fence_clock;
    /* The release clocks that relaxed loads have read. An acquire fence joins it. */
    struct vector_clock pending_acquire;
    uint64_t visible_sequence; /* Under tso, every store up to this sequence number is visible. */
};

static enum sim_memory model;
static struct thread_view views[SIM_MAX_THREADS];
static struct vector_clock seq_cst_fence_clock; /* Orders all sequentially consistent fences. */
static uint64_t store_count;

void memory_reset(enum sim_memory memory_model) {
    model = memory_model;
    memset(views, 0, sizeof views);
    views[0].clock.times[0] = 1;
    seq_cst_fence_clock = (struct vector_clock){};
    store_count = 0;
    shadow_reset();
}

static struct thread_view *get_current_view(void) {
    return &views[sim_current_thread];
}

const struct vector_clock *memory_current_clock;

void memory_select_thread(void) {
    memory_current_clock = &get_current_view()->clock;
    shadow_epoch = (uint64_t)sim_current_thread << THREAD_SHIFT |
                   (uint64_t)get_current_view()->clock.times[sim_current_thread] << TIME_SHIFT;
}

/* Follows each release, so that the thread's later accesses do not happen before the matching acquire. */
static void advance_logical_time(void) {
    get_current_view()->clock.times[sim_current_thread]++;
    memory_select_thread();
}

void memory_start_thread(unsigned thread) {
    views[thread] = (struct thread_view){.clock = get_current_view()->clock, .visible_sequence = store_count};
    views[thread].clock.times[thread] = 1;
    advance_logical_time();
}

void memory_join_thread(unsigned thread) {
    memory_acquire(&views[thread].clock);
}

void memory_acquire(const struct vector_clock *from) {
    join_clocks(&get_current_view()->clock, from);
    get_current_view()->visible_sequence = store_count;
}

void memory_release(struct vector_clock *into) {
    join_clocks(into, &get_current_view()->clock);
    advance_logical_time();
}

static bool has_acquire_semantics(int order) {
    return model != SIM_WEAK || (order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE);
}

static bool has_release_semantics(int order) {
    return model != SIM_WEAK || order >= __ATOMIC_RELEASE;
}

void memory_fence(int order) {
    struct thread_view *const view = get_current_view();
    if (has_acquire_semantics(order))
        join_clocks(&view->clock, &view->pending_acquire);
    if (order == __ATOMIC_SEQ_CST) {
        memory_acquire(&seq_cst_fence_clock);
        seq_cst_fence_clock = view->clock;
    }
    if (has_release_semantics(order)) {
        view->fence_clock = view->clock;
        advance_logical_time();
    }
}

/* ---- Histories ---- */

static void remove_overlapping_locations(struct location **link, uintptr_t address, unsigned size_bytes) {
    while (*link)
        if ((*link)->address < address + size_bytes && address < (*link)->address + (*link)->size_bytes)
            *link = (*link)->next;
        else
            link = &(*link)->next;
}

static struct store *get_store_by_age(const struct location *location, unsigned age) {
    return location->stores[(location->count - 1 - age) % HISTORY_LENGTH];
}

/* Returns null if the location has no valid history. The compiler does not instrument the store of a returned
 * struct, so a history whose newest value differs from memory has missed a store and is invalid. */
static struct location *find_location(struct location *location, const void *address, unsigned size_bytes) {
    while (location && (location->address != (uintptr_t)address || location->size_bytes != size_bytes))
        location = location->next;
    return location && get_store_by_age(location, 0)->value == memory_peek(address, size_bytes) ? location
                                                                                                : nullptr;
}

static struct store *allocate_store(struct location *location) {
    struct store **const entry = &location->stores[location->count % HISTORY_LENGTH];
    if (location->count++ < HISTORY_LENGTH)
        *entry = arena_allocate_scratch(sizeof **entry);
    return *entry;
}

/* A new history starts with the value that a plain store left in memory, which counts as seen by every
 * thread. */
static struct location *get_or_create_location(struct location **locations, void *address,
                                               unsigned size_bytes) {
    struct location *location = find_location(*locations, address, size_bytes);
    if (location)
        return location;
    remove_overlapping_locations(locations, (uintptr_t)address, size_bytes);
    location = arena_allocate_scratch(sizeof *location);
    *location =
        (struct location){.next = *locations, .address = (uintptr_t)address, .size_bytes = size_bytes};
    *allocate_store(location) = (struct store){.value = (uint64_t)memory_peek(address, size_bytes)};
    return *locations = location;
}

/* Returns whether the running thread has observed `store`, and so may not read any older store to its
 * location. */
static bool is_store_observed(const struct store *store, const struct thread_view *view) {
    if (model == SIM_TSO)
        return store->sequence <= view->visible_sequence || store->thread == sim_current_thread;
    bool is_observed = false;
    for (size_t i = 0; i < SIM_MAX_THREADS; i++)
        is_observed |= store->first_seen.times[i] <= view->clock.times[i];
    return is_observed;
}

/* Returns how many of the newest stores to `location` a load by the running thread may read. */
static unsigned count_readable_stores(const struct location *location) {
    const unsigned history_length = (unsigned)tri_min(location->count, HISTORY_LENGTH);
    unsigned count = 1;
    while (count < history_length &&
           !is_store_observed(get_store_by_age(location, count - 1), get_current_view()))
        count++;
    return count;
}

static struct store *choose_store(const struct location *location) {
    const unsigned count = count_readable_stores(location);
    return get_store_by_age(location, count > 1 ? sim_choose_store_age(count) : 0);
}

/* Returns the store that was newest in `location` at `sequence`, or null if the running thread may not read
 * it. */
static struct store *find_readable_store(const struct location *location, uint64_t sequence) {
    for (unsigned age = 0, count = count_readable_stores(location); age < count; age++)
        if (get_store_by_age(location, age)->sequence <= sequence)
            return get_store_by_age(location, age);
    return nullptr;
}

static void read_store(struct store *store, int order) {
    struct thread_view *const view = get_current_view();
    if (store->first_seen.times[sim_current_thread] == NOT_SEEN)
        store->first_seen.times[sim_current_thread] = view->clock.times[sim_current_thread];
    if (store->thread != sim_current_thread)
        view->visible_sequence = tri_max(view->visible_sequence, store->sequence);
    join_clocks(has_acquire_semantics(order) ? &view->clock : &view->pending_acquire, &store->release_clock);
}

/* Appends a store with the sequence number `store_count`. A read-modify-write continues the release sequence
 * of the previous store. */
static void append_store(struct location *location, uint64_t value, int order, bool is_update) {
    const struct thread_view *const view = get_current_view();
    const struct store *const previous = get_store_by_age(location, 0);
    struct store *const store = allocate_store(location);
    store->value = value;
    store->sequence = store_count;
    store->thread = sim_current_thread;
    store->release_clock = has_release_semantics(order) ? view->clock : view->fence_clock;
    if (is_update)
        join_clocks(&store->release_clock, &previous->release_clock);
    memset(&store->first_seen, 0xFF, sizeof store->first_seen);
    store->first_seen.times[sim_current_thread] = view->clock.times[sim_current_thread];
}

/* ---- Accesses ---- */

void memory_access_plain(const void *address, size_t size_bytes, bool is_write, uintptr_t pc) {
    for (uintptr_t part_start = (uintptr_t)address, end = part_start + size_bytes, next; part_start < end;
         part_start = next) {
        next = tri_min((part_start | 7) + 1, end);
        struct shadow_word *const word = shadow_get_word(part_start);
        shadow_check_access(word, part_start, next - part_start, is_write ? PLAIN_WRITE : PLAIN_READ, pc);
        if (is_write)
            remove_overlapping_locations(&word->locations, part_start, (unsigned)(next - part_start));
    }
}

atomic_value memory_peek(const void *address, unsigned size_bytes) {
    switch (size_bytes) {
    case 1:
        return *(const uint8_t *)address;
    case 2:
        return *(const uint16_t *)address;
    case 4:
        return *(const uint32_t *)address;
    case 8:
        return *(const uint64_t *)address;
    default:
        return *(const atomic_value *)address;
    }
}

/* A stale load of two words reads both as they were at the same point, so that it is never torn. If the high
 * word's store at that point is not readable, the load reads the newest store of both words. */
static void choose_stores(struct store *stores[], const struct location *const locations[],
                          unsigned word_count) {
    struct store *const low = choose_store(locations[0]);
    if (word_count == 2 && low != stores[0]) {
        struct store *const high = locations[1] ? find_readable_store(locations[1], low->sequence) : nullptr;
        if (!high)
            return;
        stores[1] = high;
    }
    stores[0] = low;
}

/* The race check follows the acquire, because the acquire may be what orders this load after an earlier
 * access. */
TRI_INLINE atomic_value load_words(const char *address, unsigned part_bytes, unsigned word_count, int order,
                                   bool reads_newest, uintptr_t pc) {
    struct shadow_word *words[2];
    const struct location *locations[2];
    struct store *stores[2];
    for (unsigned i = 0; i < word_count; i++) {
        words[i] = shadow_get_word((uintptr_t)address + 8 * i);
        locations[i] = find_location(words[i]->locations, address + 8 * i, part_bytes);
        stores[i] = locations[i] ? get_store_by_age(locations[i], 0) : nullptr;
    }
    if (locations[0] && !reads_newest && model != SIM_SC)
        choose_stores(stores, locations, word_count);

    atomic_value value = 0;
    for (unsigned i = 0; i < word_count; i++) {
        if (stores[i])
            read_store(stores[i], order);
        value |= (stores[i] ? stores[i]->value : memory_peek(address + 8 * i, part_bytes)) << 64 * i;
    }
    trace_atomic_access(
        address, value == memory_peek(address, part_bytes * word_count) ? TRACE_READ : TRACE_STALE_READ, pc);
    for (unsigned i = 0; i < word_count; i++)
        shadow_check_access(words[i], (uintptr_t)address + 8 * i, part_bytes, ATOMIC_READ, pc);
    return value;
}

TRI_INLINE void store_words(char *address, unsigned part_bytes, unsigned word_count, atomic_value value,
                            int order, bool is_update, uintptr_t pc) {
    struct shadow_word *words[2];
    struct location *locations[2];
    for (unsigned i = 0; i < word_count; i++) {
        words[i] = shadow_get_word((uintptr_t)address + 8 * i);
        locations[i] = get_or_create_location(&words[i]->locations, address + 8 * i, part_bytes);
        if (is_update)
            read_store(get_store_by_age(locations[i], 0), order);
    }
    trace_atomic_access(address, TRACE_WRITE, pc);
    store_count++;
    for (unsigned i = 0; i < word_count; i++) {
        shadow_check_access(words[i], (uintptr_t)address + 8 * i, part_bytes, ATOMIC_WRITE, pc);
        append_store(locations[i], (uint64_t)(value >> 64 * i), order, is_update);
    }
    if (has_release_semantics(order))
        advance_logical_time();
    if (is_update || order == __ATOMIC_SEQ_CST)
        get_current_view()->visible_sequence = store_count;
    memcpy(address, &value, part_bytes * word_count);
}

static atomic_value load_atomic(const void *address, unsigned size_bytes, int order, bool reads_newest,
                                uintptr_t pc) {
    return size_bytes == 16 ? load_words(address, 8, 2, order, reads_newest, pc)
                            : load_words(address, size_bytes, 1, order, reads_newest, pc);
}

static void store_atomic(void *address, unsigned size_bytes, atomic_value value, int order, bool is_update,
                         uintptr_t pc) {
    if (size_bytes == 16)
        store_words(address, 8, 2, value, order, is_update, pc);
    else
        store_words(address, size_bytes, 1, value, order, is_update, pc);
}

/* C11 permits a sequentially consistent load to be stale in a few cases, but never requires it. Under `weak`
 * such a load reads the newest store. */
atomic_value memory_load(const void *address, unsigned size_bytes, int order, uintptr_t pc) {
    sim_schedule(pc);
    return load_atomic(address, size_bytes, order, order == __ATOMIC_SEQ_CST && model == SIM_WEAK, pc);
}

void memory_store(void *address, unsigned size_bytes, atomic_value value, int order, uintptr_t pc) {
    sim_schedule(pc);
    store_atomic(address, size_bytes, value, order, false, pc);
}

void memory_update(void *address, unsigned size_bytes, atomic_value value, int order, uintptr_t pc) {
    store_atomic(address, size_bytes, value, order, true, pc);
}

void memory_load_newest(const void *address, unsigned size_bytes, int order, uintptr_t pc) {
    load_atomic(address, size_bytes, order, true, pc);
    get_current_view()->visible_sequence = store_count;
}
