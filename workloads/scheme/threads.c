/* One execution of a program, and its threads, each of which is a mutator.
 *
 * The only blocking primitive waits for a box to change; the library builds joins, mutexes and channels on
 * it. A thread waits in a blocking region, so that it does not delay safepoints. No thread reaches a
 * safepoint while it holds run.lock, so that lock can be acquired outside a blocking region.
 *
 * Deadlock detection: each notification of run.changed wakes all waiters and zeroes waiting_count. A
 * thread increments waiting_count only if there has been no notification since it read its box. So if
 * waiting_count equals running_count, no thread can make progress. */
#include "values.h"

#include <stdlib.h>

enum { MAX_THREADS = 1024, INITIAL_TEXT_BYTES = 256, MAX_TEXT_MIB = 64 };

struct run {
    const struct scheme_program *program;
    const struct scheme_types *types;
    const struct scheme_host *host;
    struct tri_global *statics;  /* set before there is a second thread */
    struct tri_lock output_lock; /* taken in a blocking region, since writing can take long */

    struct tri_lock lock; /* guards the fields below; running_count and failed are also read as hints */
    struct tri_signal changed;
    size_t running_count;
    size_t waiting_count;
    struct child *exited_children; /* not yet joined */
    bool failed;
    struct tri_error *error;
};

struct child {
    struct tri_thread thread;
    struct run *run;
    struct tri_global *procedure; /* a reference reaches another thread only through the heap or a global */
    const struct instruction *origin;
    struct child *next;
};

/* The caller holds run->lock. */
static void wake_waiters(struct run *run) {
    run->waiting_count = 0;
    tri_signal_raise(&run->changed);
}

static bool has_failed(const struct run *run) {
    return __atomic_load_n(&run->failed, __ATOMIC_RELAXED);
}

/* The first failure is the one reported. */
static void end_thread(struct run *run, struct child *child, const struct tri_error *error) {
    tri_lock(&run->lock);
    if (error->status != TRI_OK && !has_failed(run)) {
        *run->error = *error;
        __atomic_store_n(&run->failed, true, __ATOMIC_RELAXED);
    }
    if (child) {
        child->next = run->exited_children;
        run->exited_children = child;
    }
    __atomic_fetch_sub(&run->running_count, 1, __ATOMIC_RELAXED);
    wake_waiters(run);
    tri_unlock(&run->lock);
}

/* Exited children have detached, so joining them cannot wait for a safepoint. */
static void join_exited_children(struct run *run, struct tri_mutator *m) {
    tri_lock(&run->lock);
    struct child *child = run->exited_children;
    run->exited_children = nullptr;
    tri_unlock(&run->lock);
    for (struct child *next; child; child = next) {
        next = child->next;
        tri_thread_join(&child->thread);
        tri_global_free(m, child->procedure);
        free(child);
    }
}

static void wait_for_change(const struct thread *t, uint32_t ticket) {
    struct tri_signal *const changed = &t->run->changed;
    const uint64_t start_ns = tri_now_ns();
    tri_block(t->m);
    TRI_AWAIT(changed, tri_signal_ticket(changed) != ticket);
    if (t->host->meter)
        t->host->meter->record_wait(t->meter_state, tri_now_ns() - start_ns);
    tri_unblock(t->m);
}

static void exit_if_failed(struct thread *t) {
    if (has_failed(t->run))
        longjmp(t->escape, 1);
}

void scm_report_calls(struct thread *t) {
    if (t->host->meter)
        t->host->meter->count_calls(t->meter_state, t->unreported_calls);
    t->unreported_calls = 0;
    exit_if_failed(t);
}

void scm_write_output(struct thread *t, const struct text *text) {
    tri_block(t->m);
    tri_lock(&t->run->output_lock);
    t->host->write(t->host->context, text->bytes, text->length);
    tri_unlock(&t->run->output_lock);
    tri_unblock(t->m);
}

/* ---- Thread lifecycle ---- */

static struct thread new_thread(struct run *run, struct tri_mutator *m, void *meter_state) {
    return (struct thread){.m = m,
                           .types = *run->types,
                           .program = run->program,
                           .host = run->host,
                           .run = run,
                           .meter_state = meter_state,
                           .text = {.limit = MAX_TEXT_MIB * TRI_MIB}};
}

static tri_ref begin_main(struct thread *t) {
    scm_make_statics(t);
    t->run->statics = tri_global_new(t->m, tri_get(t->statics));
    if (!t->run->statics)
        scm_fail_allocation(t);
    return scm_new_closure(t, t->program->main, t->statics, 0);
}

static tri_ref begin_child(struct thread *t, const struct child *child) {
    if (t->host->meter && !t->meter_state)
        scm_fail_native_memory(t);
    tri_set(t->statics, tri_global_get(t->m, t->run->statics));
    const tri_ref procedure = tri_global_get(t->m, child->procedure);
    tri_global_set(t->m, child->procedure, tri_null());
    return procedure;
}

static void try_run_thread(struct thread *t, const struct child *child) {
    if (setjmp(t->escape))
        return;
    t->text.bytes = malloc(t->text.capacity = INITIAL_TEXT_BYTES);
    if (!t->text.bytes)
        scm_fail_native_memory(t);
    scm_execute_procedure(t, tri_push(t->m, child ? begin_child(t, child) : begin_main(t)));
    scm_report_calls(t);
}

/* `child` is null for the first thread. */
static void run_thread(struct thread *t, const struct child *child) {
    t->statics = tri_push(t->m, tri_null());
    try_run_thread(t, child);
    tri_pop(t->m, t->statics);
    free(t->calls);
    free(t->text.bytes);
}

static void run_child(void *context) {
    struct child *const child = context;
    const struct scheme_host *const host = child->run->host;
    struct thread t = new_thread(child->run, nullptr, nullptr);
    t.origin = child->origin;
    t.m = tri_attach(t.types.heap, &t.error);
    if (t.m) {
        t.meter_state = host->meter ? host->meter->open(host->context, t.m) : nullptr;
        run_thread(&t, child);
        if (host->meter && t.meter_state)
            host->meter->close(t.meter_state);
        tri_detach(t.m);
    }
    end_thread(child->run, child, &t.error);
}

bool scheme_run(const struct scheme_program *program, const struct scheme_types *types, struct tri_mutator *m,
                const struct scheme_host *host, struct tri_error *error) {
    struct run run = {.program = program, .types = types, .host = host, .running_count = 1, .error = error};
    tri_lock_init(&run.lock);
    tri_lock_init(&run.output_lock);
    struct thread t = new_thread(&run, m, host->context);
    run_thread(&t, nullptr);
    end_thread(&run, nullptr, &t.error);
    for (uint32_t ticket;
         ticket = tri_signal_ticket(&run.changed), __atomic_load_n(&run.running_count, __ATOMIC_RELAXED);)
        wait_for_change(&t, ticket);
    join_exited_children(&run, m);
    if (run.statics)
        tri_global_free(m, run.statics);
    return !has_failed(&run);
}

/* ---- Primitives ---- */

/* run->lock prevents a join of `child` before tri_thread_start has returned. */
static bool start_child(struct run *run, struct child *child, struct tri_error *error) {
    tri_lock(&run->lock);
    bool started = false;
    if (run->running_count < MAX_THREADS)
        started = tri_thread_start(&child->thread, "scheme", run_child, child, error);
    else
        tri_fail(error, TRI_BAD_INPUT, "at most %d threads run at once", MAX_THREADS);
    __atomic_fetch_add(&run->running_count, started, __ATOMIC_RELAXED);
    tri_unlock(&run->lock);
    return started;
}

static PRIMITIVE(spawn_thread) {
    join_exited_children(t->run, t->m);
    struct tri_global *const procedure = tri_global_new(t->m, tri_get(args));
    if (!procedure)
        scm_fail_allocation(t);
    struct tri_error error = {TRI_OUT_OF_MEMORY, "out of native memory"};
    struct child *const child = malloc(sizeof *child);
    if (child)
        *child = (struct child){.run = t->run, .procedure = procedure, .origin = scm_get_call_site(t)};
    if (!child || !start_child(t->run, child, &error)) {
        free(child);
        tri_global_free(t->m, procedure);
        scm_fail(t, error.status, "%s", error.message);
    }
    return get_static(t, STATIC_VOID);
}

/* Blocks while the box contains the second argument. It may return spuriously. */
static PRIMITIVE(await_box_change) {
    struct run *const run = t->run;
    const uint32_t ticket = tri_signal_ticket(&run->changed);
    exit_if_failed(t);
    if (tri_same(t->m, tri_load(t->m, expect_kind(t, tri_get(args), KIND_BOX), CONTENT), get_arg(args, 1))) {
        tri_lock(&run->lock);
        const bool is_deadlocked =
            tri_signal_ticket(&run->changed) == ticket && ++run->waiting_count == run->running_count;
        tri_unlock(&run->lock);
        if (is_deadlocked)
            scm_fail(t, TRI_BAD_INPUT, "deadlock: every thread is waiting");
        wait_for_change(t, ticket);
    }
    return get_static(t, STATIC_VOID);
}

static PRIMITIVE(notify_waiters) {
    tri_lock(&t->run->lock);
    wake_waiters(t->run);
    tri_unlock(&t->run->lock);
    return get_static(t, STATIC_VOID);
}

const struct primitive scm_thread_primitives[] = {
    {"%spawn", spawn_thread, 1, 1, 0},
    {"%await", await_box_change, 2, 2, 0},
    {"%wake", notify_waiters, 0, 0, 0},
    {},
};
