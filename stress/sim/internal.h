/* The declarations that the simulator's files share. These files are not instrumented. All fibers run on one
 * system thread, so the simulator's state needs no synchronisation. */
#ifndef STRESS_SIM_INTERNAL_H
#define STRESS_SIM_INTERNAL_H

#include "sim.h"

#include <tricolor/platform.h>

/* Every `pc` parameter in the simulator is this address in the instrumented caller. */
#define CALLER_PC() ((uintptr_t)__builtin_return_address(0))

/* `times[t]` is the latest logical time of thread t that happens before the point that the clock describes.
 */
struct vector_clock {
    uint32_t times[SIM_MAX_THREADS];
};

static inline void join_clocks(struct vector_clock *restrict into, const struct vector_clock *restrict from) {
    for (size_t i = 0; i < SIM_MAX_THREADS; i++)
        into->times[i] = into->times[i] > from->times[i] ? into->times[i] : from->times[i];
}

/* ---- scheduler.c ---- */

/* If this flag is false, the instrumentation hooks perform accesses directly and bypass the simulator. */
extern bool sim_is_instrumenting;
extern unsigned sim_current_thread;

/* A scheduling point: counts one step, and may switch to another thread. */
void sim_schedule(uintptr_t pc);

/* Blocks the running thread until sim_wake(object) or `deadline_ns`. A deadlock report prints `description`.
 */
void sim_block(const void *object, const char *description, uint64_t deadline_ns, uintptr_t pc);

/* Returns the new thread's index. */
unsigned sim_spawn(const char *name, void (*function)(void *context), void *context);
void sim_join(unsigned thread, uintptr_t pc);

/* Returns the virtual time. */
uint64_t sim_get_time_ns(void);

/* ---- strategy.c ---- */

/* Chooses which of the newest `count` stores a load reads. Returns its age, which is 0 for the newest. */
unsigned sim_choose_store_age(unsigned count);

/* Returns whether a weak compare-and-swap should fail although the comparison succeeded. */
bool sim_should_fail_spuriously(void);

/* ---- memory.c ---- */

extern const struct vector_clock *memory_current_clock; /* The clock of the running thread. */

void memory_reset(enum sim_memory memory_model);

/* Updates `memory_current_clock` and `shadow_epoch` after `sim_current_thread` or its logical time has
 * changed. */
void memory_select_thread(void);

/* These two functions add the happens-before edges of the running thread's creating and joining `thread`. */
void memory_start_thread(unsigned thread);
void memory_join_thread(unsigned thread);

/* These two functions acquire from and release into the clock of a simulated synchronisation object. */
void memory_acquire(const struct vector_clock *from);
void memory_release(struct vector_clock *into);
void memory_fence(int order);

/* Checks a non-atomic access for races. The caller performs the access. */
void memory_access_plain(const void *address, size_t size_bytes, bool is_write, uintptr_t pc);

/* The value of an atomic of 1, 2, 4, 8 or 16 bytes. */
typedef unsigned __int128 atomic_value;

/* These two functions include a scheduling point. */
atomic_value memory_load(const void *address, unsigned size_bytes, int order, uintptr_t pc);
void memory_store(void *address, unsigned size_bytes, atomic_value value, int order, uintptr_t pc);

/* A read-modify-write calls sim_schedule, and reads the newest value with memory_peek, which has no side
 * effect. It then calls memory_update if it writes, and memory_load_newest if it does not. */
atomic_value memory_peek(const void *address, unsigned size_bytes);
void memory_update(void *address, unsigned size_bytes, atomic_value value, int order, uintptr_t pc);
void memory_load_newest(const void *address, unsigned size_bytes, int order, uintptr_t pc);

/* ---- system.c ---- */

void system_reset(void);

/* ---- arena.c ---- */

/* These two functions return zeroed memory for the simulated program. It is valid until arena_reset, and is
 * not reused before then. */
void *arena_allocate(size_t size_bytes);
void *arena_allocate_heap(size_t size_bytes);

/* Returns uninitialised memory for the simulator's metadata, valid until arena_reset. */
void *arena_allocate_scratch(size_t size_bytes);
void arena_reset(void);

#endif
