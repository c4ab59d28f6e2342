/* Runs threads as fibers: context switches, blocking, virtual time, and the detection of deadlock and
 * livelock. strategy.c chooses which thread runs. */
#undef _FORTIFY_SOURCE /* The fortified longjmp aborts on a jump to another stack. */

#include "strategy.h"

#include "stress/test_result.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

constexpr size_t STACK_BYTES = 1 << 20;
constexpr size_t GUARD_BYTES = 1 << 16;

/* A livelock is reported after this many steps without progress. A whole run takes some tens of thousands. */
constexpr uint64_t LIVELOCK_STEPS = 2'000'000;

/* A periodic timer keeps waking its thread even in a deadlock. A deadlock is therefore also reported when all
 * threads have been blocked this many times without progress. */
constexpr unsigned DEADLOCK_TIMEOUTS = 500;

/* The timeout of sim_wait_unordered, which is about the length of the longest GC phase. */
constexpr uint64_t UNORDERED_WAIT_STEPS = 3000;

struct fiber {
    jmp_buf saved_context;
    char *stack; /* Reused by later runs. */
    char name[24];
    void (*function)(void *context);
    void *context;
    uintptr_t pc;            /* The location of the fiber's latest step. */
    const void *wait_object; /* Null unless the fiber is blocked. */
    const char *wait_description;
    uint64_t deadline_ns;
    bool has_started;
    bool has_exited;
};

bool sim_is_instrumenting;
unsigned sim_current_thread;

static struct fiber fibers[SIM_MAX_THREADS];
static jmp_buf sim_run_context; /* Thread 0 jumps here when it exits. */

static struct {
    bool is_running;
    unsigned fiber_count;
    uint32_t runnable; /* A bit mask of fibers. */
    /* Set under PCT when a thread becomes runnable, because it may have a higher priority. */
    bool needs_reschedule;
    uint64_t step_count;
    uint64_t now_ns;
    uint64_t earliest_deadline_ns; /* A lower bound on the deadlines of the blocked fibers. */
    uint64_t last_progress_step;
    unsigned timeout_count; /* Since `last_progress_step`. */
    unsigned suspension_depth;
    uint64_t fingerprint;
} scheduler;

/* ---- Virtual time ---- */

/* Returns a violation that lists what each live thread is doing. */
static struct violation describe_hang(const char *kind) {
    struct violation violation = {.kind = kind};
    for (unsigned thread = 0; thread < scheduler.fiber_count; thread++)
        if (!fibers[thread].has_exited)
            violation.threads[violation.thread_count++] = (struct thread_location){
                thread, scheduler.runnable >> thread & 1 ? "runs" : fibers[thread].wait_description,
                get_code_offset(fibers[thread].pc)};
    return violation;
}

[[noreturn]] static TRI_NOINLINE void report_deadlock(void) {
    const struct violation violation = describe_hang("deadlock");
    stress_fail(&violation, "every thread is blocked waiting for another");
}

[[noreturn]] static TRI_NOINLINE void report_livelock(void) {
    const struct violation violation = describe_hang("livelock");
    stress_fail(&violation,
                "threads are running, but no mutator has completed an operation in %" PRIu64 " steps",
                LIVELOCK_STEPS);
}

static void wake_expired_fibers(void) {
    scheduler.earliest_deadline_ns = TRI_NEVER;
    for (unsigned thread = 0; thread < scheduler.fiber_count; thread++) {
        if (!fibers[thread].wait_object)
            continue;
        if (fibers[thread].deadline_ns <= scheduler.now_ns) {
            fibers[thread].wait_object = nullptr;
            scheduler.runnable |= 1U << thread;
        } else {
            scheduler.earliest_deadline_ns =
                tri_min(scheduler.earliest_deadline_ns, fibers[thread].deadline_ns);
        }
    }
}

/* Called when no fiber is runnable. */
static void advance_to_next_deadline(void) {
    wake_expired_fibers();
    if (scheduler.runnable)
        return;
    if (scheduler.earliest_deadline_ns == TRI_NEVER || ++scheduler.timeout_count > DEADLOCK_TIMEOUTS)
        report_deadlock();
    scheduler.now_ns = scheduler.earliest_deadline_ns;
    wake_expired_fibers();
}

uint64_t sim_get_time_ns(void) {
    return scheduler.now_ns;
}

/* ---- Context switches ---- */

static void run_fiber(void);

/* setcontext makes a system call, so it is used only to start a fiber. _longjmp resumes one. */
static void resume_fiber(struct fiber *fiber) {
    memory_select_thread();
    if (fiber->has_started)
        _longjmp(fiber->saved_context, 1);
    static ucontext_t context;
    fiber->has_started = true;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK_BYTES};
    context.uc_link = nullptr;
    makecontext(&context, run_fiber, 0);
    setcontext(&context);
}

static void switch_to_thread(unsigned thread) {
    if (thread != sim_current_thread && !_setjmp(fibers[sim_current_thread].saved_context)) {
        sim_current_thread = thread;
        resume_fiber(&fibers[thread]);
    }
}

static void run_next_thread(void) {
    if (!scheduler.runnable)
        advance_to_next_deadline();
    switch_to_thread(strategy_choose_thread(scheduler.runnable));
}

static void run_fiber(void) {
    struct fiber *const fiber = &fibers[sim_current_thread];
    fiber->function(fiber->context);
    fiber->has_exited = true;
    if (sim_current_thread == 0)
        _longjmp(sim_run_context, 1);
    scheduler.runnable &= ~(1U << sim_current_thread);
    sim_wake(fiber);
    run_next_thread();
}

void sim_schedule(uintptr_t pc) {
    const bool should_preempt =
        strategy_should_preempt(fibers[sim_current_thread].pc, ++scheduler.step_count);
    fibers[sim_current_thread].pc = pc;
    scheduler.fingerprint =
        (scheduler.fingerprint ^ get_code_offset(pc) ^ (uint64_t)sim_current_thread << 32) *
        UINT64_C(0x100000001B3);
    scheduler.now_ns += strategy.step_ns;
    if (TRI_UNLIKELY(scheduler.step_count - scheduler.last_progress_step > LIVELOCK_STEPS))
        report_livelock();
    if (TRI_UNLIKELY(scheduler.now_ns >= scheduler.earliest_deadline_ns))
        wake_expired_fibers();
    if (should_preempt) {
        strategy_preempt_thread(scheduler.step_count);
        run_next_thread();
    } else if (scheduler.needs_reschedule) {
        scheduler.needs_reschedule = false;
        run_next_thread();
    }
}

/* ---- Blocking ---- */

void sim_block(const void *object, const char *description, uint64_t deadline_ns, uintptr_t pc) {
    struct fiber *const fiber = &fibers[sim_current_thread];
    fiber->pc = pc;
    fiber->wait_object = object;
    fiber->wait_description = description;
    fiber->deadline_ns = deadline_ns;
    scheduler.earliest_deadline_ns = tri_min(scheduler.earliest_deadline_ns, deadline_ns);
    scheduler.runnable &= ~(1U << sim_current_thread);
    run_next_thread();
}

static void make_thread_runnable(unsigned thread) {
    fibers[thread].wait_object = nullptr;
    scheduler.runnable |= 1U << thread;
    scheduler.needs_reschedule = strategy.uses_priorities;
}

void sim_wake(const void *object) {
    for (unsigned thread = 0; sim_is_running() && thread < scheduler.fiber_count; thread++)
        if (fibers[thread].wait_object == object)
            make_thread_runnable(thread);
}

void sim_wait_unordered(const void *object) {
    if (sim_is_running())
        sim_block(object, "waits with a timeout", scheduler.now_ns + UNORDERED_WAIT_STEPS * strategy.step_ns,
                  0);
}

/* ---- Threads ---- */

static char *allocate_stack(void) {
    char *const memory = mmap(nullptr, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    TRI_CHECK(memory != MAP_FAILED && mprotect(memory, GUARD_BYTES, PROT_NONE) == 0,
              "the simulator cannot map a fiber stack of %zu bytes", STACK_BYTES);
    return memory + GUARD_BYTES;
}

unsigned sim_spawn(const char *name, void (*function)(void *context), void *context) {
    if (scheduler.fiber_count == SIM_MAX_THREADS)
        stress_reject("cannot start the thread '%s': the simulator supports at most %u threads, including "
                      "the collector's",
                      name, SIM_MAX_THREADS);
    const unsigned thread = scheduler.fiber_count++;
    struct fiber *const fiber = &fibers[thread];
    *fiber =
        (struct fiber){.stack = fiber->stack ?: allocate_stack(), .function = function, .context = context};
    strategy_add_thread(thread);
    unsigned same_name_count = 0;
    for (unsigned other = 0; other < thread; other++)
        same_name_count += strncmp(fibers[other].name, name, strlen(name)) == 0;
    snprintf(fiber->name, sizeof fiber->name, same_name_count ? "%s %u" : "%s", name, same_name_count + 1);
    if (thread)
        memory_start_thread(thread);
    make_thread_runnable(thread);
    return thread;
}

void sim_join(unsigned thread, uintptr_t pc) {
    while (!fibers[thread].has_exited)
        sim_block(&fibers[thread], "waits for a thread to exit", TRI_NEVER, pc);
    memory_join_thread(thread);
}

unsigned sim_get_thread(void) {
    return sim_current_thread;
}

const char *sim_get_thread_name(unsigned thread) {
    return fibers[thread].name;
}

/* ---- Runs ---- */

void sim_run(const struct sim_plan *plan, void (*main)(void *context), void *context) {
    scheduler =
        (typeof(scheduler)){.is_running = true, .now_ns = TRI_NS_PER_S, .earliest_deadline_ns = TRI_NEVER};
    strategy_reset(plan);
    arena_reset();
    system_reset();
    memory_reset(plan->memory);
    sim_current_thread = sim_spawn("main", main, context);
    sim_is_instrumenting = true;
    if (!_setjmp(sim_run_context))
        resume_fiber(&fibers[0]);
    sim_is_instrumenting = false;
    scheduler.is_running = false;
}

bool sim_is_available(void) {
    return true;
}

bool sim_is_running(void) {
    return scheduler.is_running;
}

struct sim_statistics sim_get_statistics(void) {
    struct sim_statistics statistics = {.step_count = scheduler.step_count,
                                        .fingerprint = scheduler.fingerprint};
    statistics.choices = strategy_get_choices(&statistics.choice_count);
    return statistics;
}

void sim_suspend_instrumentation(void) {
    if (sim_is_running() && scheduler.suspension_depth++ == 0)
        sim_is_instrumenting = false;
}

void sim_resume_instrumentation(void) {
    if (sim_is_running() && --scheduler.suspension_depth == 0)
        sim_is_instrumenting = true;
}

void sim_record_progress(void) {
    if (sim_is_running()) {
        scheduler.last_progress_step = scheduler.step_count;
        scheduler.timeout_count = 0;
    }
}
