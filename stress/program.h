/* Test programs. A program has one script for each test mutator (actor). A script is a list of operations on
 * the actor's registers, which are thread-local roots, and on global roots that all actors share.
 *
 * Every list of operations is a valid script, so the shrinker can delete any operation: a slot index is
 * reduced modulo the object's length, and a register that refers to no suitable object is first loaded from a
 * global root. */
#ifndef STRESS_PROGRAM_H
#define STRESS_PROGRAM_H

#include <tricolor/base.h>

struct tri_random;

constexpr uint32_t REGISTER_COUNT = 6;
constexpr uint32_t GLOBAL_COUNT = 4;
constexpr uint32_t MAX_ACTORS = 9;
constexpr uint32_t MAX_OPERATIONS = 160; /* In one script. */

/* Finalizers run as an additional actor, which has an operation log but no script. */
constexpr uint32_t FINALIZER_ACTOR = MAX_ACTORS;
constexpr uint32_t LOG_COUNT = MAX_ACTORS + 1;

/* Each operation has an enumerator and a name in saved failure files. The operands `a` and `b` are register
 * indexes, and `n` and `k` are integers. The life-cycle operations are NEW_QUEUED and all that follow it. */
// clang-format off
#define EACH_OPERATION(X) \
    X(NEW_NODE, "new-node")                 /* a = new node; slot 0 = b if k & 1; slot 2 = register n if k & 2 */ \
    X(NEW_ARRAY, "new-array")               /* a = new array of n references, with b in slot k */ \
    X(NEW_DATA, "new-data")                 /* a = new array of n words */ \
    X(NEW_WEAK, "new-weak")                 /* a = new weak reference to b */ \
    X(CLONE, "clone")                       /* a = clone of b */ \
    X(LOAD, "load")                         /* a = b[n] */ \
    X(WEAK_LOAD, "weak-load")               /* a = referent or static field of b, or of a descendant of b */ \
    X(STORE, "store")                       /* a[n] = b */ \
    X(CLEAR, "clear")                       /* a[n] = null */ \
    X(EXCHANGE, "exchange")                 /* atomically exchanges a[n] and b */ \
    X(SWAP, "compare-and-swap")             /* loads a[n], then stores b if a[n] is unchanged */ \
    X(MOVE_EDGE, "hide")                    /* b[k] = a[n]; a[n] = null; no register keeps the value */ \
    X(COPY, "array-copy")                   /* copies up to 8 slots from b[k...] to a[n...] */ \
    X(WRITE_PAYLOAD, "payload-write")       /* increments the write_count of node a */ \
    X(PUBLISH, "global-store")              /* global n = a */ \
    X(FETCH, "global-load")                 /* a = global n */ \
    X(DROP, "drop")                         /* a = null */ \
    X(ALLOCATE_GARBAGE, "garbage")          /* allocates n words of unreachable objects */ \
    X(EXHAUST_HEAP, "hoard")                /* fills the heap with arrays of n slots, then drops them */ \
    X(POLL, "poll")                         /* polls; if n is odd, also reads the heap's statistics */ \
    X(BLOCK, "block")                       /* enters and leaves a blocking region */ \
    X(AWAIT, "await-phase")                 /* blocks until n + 1 more concurrent phases have begun */ \
    X(REATTACH, "reattach")                 /* detaches, which clears the registers, and attaches again */ \
    X(COLLECT, "collect")                   /* requests a collection and waits for it */ \
    X(START_CYCLE, "start-cycle")           /* requests a concurrent cycle without waiting */ \
    X(CHECKPOINT, "checkpoint")             /* stops the world and runs the oracle */ \
    X(NEW_QUEUED, "new-queued")             /* a = new weak reference to b, registered with the queue */ \
    X(NEW_SOFT, "new-soft")                 /* a = new soft reference to b, registered with the queue */ \
    X(NEW_PHANTOM, "new-phantom")           /* a = new phantom reference to b, registered with the queue */ \
    X(NEW_EPHEMERON, "new-ephemeron")       /* a = new ephemeron with key b and value register n */ \
    X(NEW_FINALIZABLE, "new-finalizable")   /* a = new node with slot 0 = b; its finalizer may resurrect it */ \
    X(NEW_PINNED, "new-pinned")             /* a = new pinned object of kind k % 3, with slot 0 = b */ \
    X(NEW_INSTANCE, "new-instance")         /* a = instance of a newly loaded type whose static field is b */ \
    X(DEQUEUE, "dequeue")                   /* drains the reference queue */ \
    X(AWAIT_FINALIZERS, "await-finalizers") /* waits for the scheduled finalizers */ \
    X(INTERN, "intern")                     /* interns the shared string again, then interns string n */ \
    X(SCOPE, "scope")                       /* keeps b in a scoped object while allocating n words */
// clang-format on

#define OPERATION_ENUMERATOR(name, text) OP_##name,
enum opcode { EACH_OPERATION(OPERATION_ENUMERATOR) OPCODE_COUNT };

extern const char *const opcode_names[OPCODE_COUNT];

struct operation {
    uint8_t code; /* An enum opcode. */
    uint8_t a;
    uint8_t b;
    uint8_t k;
    uint16_t n;
};

struct script {
    struct operation operations[MAX_OPERATIONS];
    uint32_t count;
};

/* Script 0 runs alone and builds the initial object graph. The other scripts then run concurrently on that
 * graph. */
struct program {
    uint32_t actor_count;
    uint32_t max_rounds; /* The maximum number of times that each concurrent script is repeated. */
    struct script scripts[MAX_ACTORS];
};

/* Generates a program with `mutator_count` concurrent scripts. Each object is much smaller than `heap_bytes`.
 */
void generate_program(struct program *program, struct tri_random *random, unsigned mutator_count,
                      size_t heap_bytes);

bool has_life_cycle_operations(const struct program *program);
size_t count_operations(const struct program *program);

#endif
