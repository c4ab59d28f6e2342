/* Simulated implementations of the functions in src/platform/. The linker redirects each call of NAME to
 * __wrap_NAME, which forwards it to __real_NAME outside a simulated run. stress/CMakeLists.txt finds the
 * names in the lines below that start with DEFINE_WRAPPER. */
#include "internal.h"

#include "platform/arena.h"
#include "platform/pages.h"
#include "platform/process_events.h"
#include "platform/rcu.h"
#include "platform/thread_account.h"

#include <tricolor/toolkit/lockfree_stack.h>

#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
#define DEFINE_WRAPPER(result, name, ...)      \
    typeof(name) __real_##name, __wrap_##name; \
    result __wrap_##name(__VA_ARGS__)

#define FORWARD_UNLESS_SIMULATED(name, ...) \
    if (!sim_is_running())                  \
    return __real_##name(__VA_ARGS__)
// NOLINTEND(bugprone-reserved-identifier)

/* ---- Time and the machine ---- */

DEFINE_WRAPPER(uint64_t, tri_now_ns, void) {
    FORWARD_UNLESS_SIMULATED(tri_now_ns);
    return sim_get_time_ns();
}

DEFINE_WRAPPER(struct tri_machine, tri_machine, void) {
    FORWARD_UNLESS_SIMULATED(tri_machine);
    return (struct tri_machine){2, TRI_GIB};
}

/* ---- Threads ---- */

DEFINE_WRAPPER(int, tri_thread_id, void) {
    FORWARD_UNLESS_SIMULATED(tri_thread_id);
    return 1 + (int)sim_get_thread();
}

DEFINE_WRAPPER(uint64_t, tri_thread_cpu_ns, void) {
    FORWARD_UNLESS_SIMULATED(tri_thread_cpu_ns);
    return 0;
}

/* Simulated threads are fibers, which share the thread-local storage of one real thread. */
static struct tri_thread_account *thread_accounts[SIM_MAX_THREADS];

DEFINE_WRAPPER(struct tri_thread_account *, tri_get_thread_account, void) {
    FORWARD_UNLESS_SIMULATED(tri_get_thread_account);
    struct tri_thread_account **const account = &thread_accounts[sim_get_thread()];
    return *account ? *account : (*account = arena_allocate(sizeof **account));
}

DEFINE_WRAPPER(bool, tri_thread_start, struct tri_thread *thread, const char *name,
               void (*run)(void *context), void *context, struct tri_error *error) {
    FORWARD_UNLESS_SIMULATED(tri_thread_start, thread, name, run, context, error);
    thread->handle = sim_spawn(name, run, context);
    return true;
}

DEFINE_WRAPPER(bool, tri_thread_start_masked, struct tri_thread *thread, const char *name,
               void (*run)(void *context), void *context, struct tri_error *error) {
    FORWARD_UNLESS_SIMULATED(tri_thread_start_masked, thread, name, run, context, error);
    return __wrap_tri_thread_start(thread, name, run, context, error);
}

/* A simulated run never forks, and one that fails does not destroy its heap. */
DEFINE_WRAPPER(void, tri_add_process_listener, struct tri_process_listener *listener) {
    FORWARD_UNLESS_SIMULATED(tri_add_process_listener, listener);
}

DEFINE_WRAPPER(void, tri_thread_join, struct tri_thread *thread) {
    FORWARD_UNLESS_SIMULATED(tri_thread_join, thread);
    sim_join((unsigned)thread->handle, CALLER_PC());
}

struct lock_state {
    bool is_locked;
    struct vector_clock release_clock;
};

/* The storage of the pthread mutex, which is initially zero, is reused for a pointer to the simulated state.
 */
static struct lock_state *get_lock_state(struct tri_lock *lock) {
    struct lock_state *state;
    memcpy(&state, &lock->mutex, sizeof state); // NOLINT(bugprone-sizeof-expression)
    if (!state) {
        state = arena_allocate(sizeof *state);
        memcpy(&lock->mutex, &state, sizeof state); // NOLINT(bugprone-sizeof-expression)
    }
    return state;
}

DEFINE_WRAPPER(void, tri_lock, struct tri_lock *lock) {
    FORWARD_UNLESS_SIMULATED(tri_lock, lock);
    struct lock_state *const state = get_lock_state(lock);
    if (!sim_is_instrumenting)
        return;
    sim_schedule(CALLER_PC());
    while (state->is_locked)
        sim_block(state, "waits for a lock", TRI_NEVER, CALLER_PC());
    state->is_locked = true;
    memory_acquire(&state->release_clock);
}

DEFINE_WRAPPER(void, tri_unlock, struct tri_lock *lock) {
    FORWARD_UNLESS_SIMULATED(tri_unlock, lock);
    struct lock_state *const state = get_lock_state(lock);
    if (!sim_is_instrumenting)
        return;
    TRI_CHECK(state->is_locked, "tri_unlock: the lock is not locked");
    memory_release(&state->release_clock);
    state->is_locked = false;
    sim_wake(state);
}

DEFINE_WRAPPER(uint32_t, tri_signal_ticket, const struct tri_signal *signal) {
    FORWARD_UNLESS_SIMULATED(tri_signal_ticket, signal);
    return (uint32_t)memory_load(&signal->raised, sizeof signal->raised, __ATOMIC_ACQUIRE, CALLER_PC());
}

DEFINE_WRAPPER(void, tri_signal_raise, struct tri_signal *signal) {
    FORWARD_UNLESS_SIMULATED(tri_signal_raise, signal);
    sim_schedule(CALLER_PC());
    memory_update(&signal->raised, sizeof signal->raised, signal->raised + 1, __ATOMIC_SEQ_CST, CALLER_PC());
    sim_wake(signal);
}

DEFINE_WRAPPER(void, tri_signal_wait, struct tri_signal *signal, uint32_t ticket, uint64_t deadline_ns) {
    FORWARD_UNLESS_SIMULATED(tri_signal_wait, signal, ticket, deadline_ns);
    if (signal->raised == ticket)
        sim_block(signal, "waits for a notification", deadline_ns, CALLER_PC());
    memory_load_newest(&signal->raised, sizeof signal->raised, __ATOMIC_RELAXED, CALLER_PC());
}

/* ---- liburcu ---- */

/* A grace period ends when no thread is in a read-side critical section. */
static struct rcu_state {
    unsigned reader_count;
    struct vector_clock release_clock;
} rcu_state;

void system_reset(void) {
    rcu_state = (struct rcu_state){};
    memset((void *)thread_accounts, 0, sizeof thread_accounts);
}

DEFINE_WRAPPER(void, tri_rcu_read_begin, void) {
    FORWARD_UNLESS_SIMULATED(tri_rcu_read_begin);
    sim_schedule(CALLER_PC());
    memory_fence(__ATOMIC_SEQ_CST);
    rcu_state.reader_count++;
}

DEFINE_WRAPPER(void, tri_rcu_read_end, void) {
    FORWARD_UNLESS_SIMULATED(tri_rcu_read_end);
    memory_release(&rcu_state.release_clock);
    if (--rcu_state.reader_count == 0)
        sim_wake(&rcu_state);
}

DEFINE_WRAPPER(void, tri_rcu_synchronize, void) {
    FORWARD_UNLESS_SIMULATED(tri_rcu_synchronize);
    memory_fence(__ATOMIC_SEQ_CST);
    while (rcu_state.reader_count)
        sim_block(&rcu_state, "waits for a grace period", TRI_NEVER, CALLER_PC());
    memory_acquire(&rcu_state.release_clock);
}

/* ---- Lock-free stacks ---- */

static struct tri_lockfree_node *exchange_top(struct tri_lockfree_stack *stack,
                                              struct tri_lockfree_node *node, uintptr_t pc) {
    struct tri_lockfree_node *const top = stack->top;
    memory_update(&stack->top, sizeof(uintptr_t), (uintptr_t)node, __ATOMIC_SEQ_CST, pc);
    return top;
}

DEFINE_WRAPPER(void, tri_lockfree_stack_push, struct tri_lockfree_stack *stack,
               struct tri_lockfree_node *node) {
    FORWARD_UNLESS_SIMULATED(tri_lockfree_stack_push, stack, node);
    sim_schedule(CALLER_PC());
    node->next = exchange_top(stack, node, CALLER_PC());
}

DEFINE_WRAPPER(struct tri_lockfree_node *, tri_lockfree_stack_pop_all, struct tri_lockfree_stack *stack) {
    FORWARD_UNLESS_SIMULATED(tri_lockfree_stack_pop_all, stack);
    sim_schedule(CALLER_PC());
    return exchange_top(stack, nullptr, CALLER_PC());
}

/* ---- Memory ---- */

/* Most of a larger reservation is never accessed, so a real mapping is cheaper than arena memory that must be
 * cleared. */
constexpr size_t MAX_ARENA_RESERVATION_BYTES = 256 * TRI_KIB;

constexpr int POISON_BYTE = 0xDD;
constexpr size_t RACE_CHECKED_FREE_BYTES = 128;

static void *heap_pages;

static void fill_memory(void *memory, int byte, size_t size_bytes, uintptr_t pc) {
    if (sim_is_instrumenting)
        memory_access_plain(memory, size_bytes, true, pc);
    memset(memory, byte, size_bytes);
}

DEFINE_WRAPPER(bool, tri_pages_reserve, struct tri_pages *pages, size_t size_bytes, size_t alignment_bytes,
               const char *purpose, struct tri_error *error) {
    const bool is_heap = strcmp(purpose, "the heap") == 0;
    if (!sim_is_running() || (size_bytes > MAX_ARENA_RESERVATION_BYTES && !is_heap))
        return __real_tri_pages_reserve(pages, size_bytes, alignment_bytes, purpose, error);
    *pages = (struct tri_pages){
        is_heap ? heap_pages = arena_allocate_heap(size_bytes) : arena_allocate(size_bytes), size_bytes};
    return true;
}

DEFINE_WRAPPER(void, tri_pages_release, struct tri_pages pages) {
    if (!sim_is_running() || (pages.size_bytes > MAX_ARENA_RESERVATION_BYTES && pages.start != heap_pages))
        __real_tri_pages_release(pages);
}

DEFINE_WRAPPER(void, tri_pages_discard, struct tri_pages pages) {
    FORWARD_UNLESS_SIMULATED(tri_pages_discard, pages);
    fill_memory(pages.start, 0, pages.size_bytes, CALLER_PC());
}

DEFINE_WRAPPER(struct tri_arena *, tri_arena_open, void) {
    FORWARD_UNLESS_SIMULATED(tri_arena_open);
    return arena_allocate(1);
}

DEFINE_WRAPPER(void, tri_arena_close, struct tri_arena *arena) {
    FORWARD_UNLESS_SIMULATED(tri_arena_close, arena);
}

/* A block's size is stored at the end of the cache line that precedes it. The size of a freed block is
 * SIZE_MAX. */
static size_t *get_block_size_address(void *memory) {
    return (size_t *)memory - 1;
}

DEFINE_WRAPPER(void *, tri_arena_allocate, struct tri_arena *arena, size_t size_bytes) {
    FORWARD_UNLESS_SIMULATED(tri_arena_allocate, arena, size_bytes);
    char *const memory = (char *)arena_allocate(TRI_CACHE_LINE_BYTES + size_bytes) + TRI_CACHE_LINE_BYTES;
    *get_block_size_address(memory) = size_bytes;
    return memory;
}

static void free_block(void *memory, uintptr_t pc) {
    if (!memory)
        return;
    TRI_CHECK(*get_block_size_address(memory) != SIZE_MAX, "double free of an arena block");
    /* A race check of a whole large block is slow, so only its start is checked. A use after free of the rest
     * reads POISON_BYTE. */
    fill_memory(memory, POISON_BYTE, tri_min(*get_block_size_address(memory), RACE_CHECKED_FREE_BYTES), pc);
    memset(memory, POISON_BYTE, *get_block_size_address(memory));
    *get_block_size_address(memory) = SIZE_MAX;
}

DEFINE_WRAPPER(void, tri_arena_free, struct tri_arena *arena, void *memory) {
    FORWARD_UNLESS_SIMULATED(tri_arena_free, arena, memory);
    free_block(memory, CALLER_PC());
}

DEFINE_WRAPPER(void *, tri_arena_resize, struct tri_arena *arena, void *memory, size_t size_bytes) {
    FORWARD_UNLESS_SIMULATED(tri_arena_resize, arena, memory, size_bytes);
    void *const resized = memset(__wrap_tri_arena_allocate(arena, size_bytes), POISON_BYTE, size_bytes);
    if (memory)
        memcpy(resized, memory, tri_min(*get_block_size_address(memory), size_bytes));
    free_block(memory, CALLER_PC());
    return resized;
}

DEFINE_WRAPPER(size_t, tri_arena_get_used_bytes, const struct tri_arena *arena) {
    FORWARD_UNLESS_SIMULATED(tri_arena_get_used_bytes, arena);
    return 0;
}
