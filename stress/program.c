/* Generates random programs by swarm testing (Groce et al. 2012): each program has a different operation mix
 * and omits some opcodes entirely, because one kind of operation often masks a bug that another kind would
 * expose. */
#include "program.h"

#include "util/random.h"

#define OPERATION_TEXT(name, text) text,
const char *const opcode_names[OPCODE_COUNT] = {EACH_OPERATION(OPERATION_TEXT)};

static const uint8_t default_weights[OPCODE_COUNT] = {
    [OP_NEW_NODE] = 12,
    [OP_NEW_ARRAY] = 4,
    [OP_NEW_DATA] = 3,
    [OP_NEW_WEAK] = 3,
    [OP_CLONE] = 3,
    [OP_LOAD] = 16,
    [OP_WEAK_LOAD] = 6,
    [OP_STORE] = 16,
    [OP_CLEAR] = 3,
    [OP_EXCHANGE] = 8,
    [OP_SWAP] = 4,
    [OP_MOVE_EDGE] = 12,
    [OP_COPY] = 5,
    [OP_WRITE_PAYLOAD] = 3,
    [OP_PUBLISH] = 1,
    [OP_FETCH] = 4,
    [OP_DROP] = 4,
    [OP_ALLOCATE_GARBAGE] = 8,
    [OP_POLL] = 4,
    [OP_BLOCK] = 3,
    [OP_REATTACH] = 2,
    [OP_COLLECT] = 1,
    [OP_START_CYCLE] = 3,
    [OP_CHECKPOINT] = 1,
    [OP_AWAIT] = 4,
    [OP_EXHAUST_HEAP] = 1,
    [OP_NEW_QUEUED] = 2,
    [OP_NEW_SOFT] = 3,
    [OP_NEW_PHANTOM] = 3,
    [OP_NEW_EPHEMERON] = 5,
    [OP_NEW_FINALIZABLE] = 4,
    [OP_NEW_PINNED] = 4,
    [OP_NEW_INSTANCE] = 4,
    [OP_DEQUEUE] = 2,
    [OP_AWAIT_FINALIZERS] = 1,
    [OP_INTERN] = 3,
    [OP_SCOPE] = 1,
};

struct operation_mix {
    uint32_t weights[OPCODE_COUNT];
    uint32_t total_weight;
    enum opcode opcode_limit; /* Only opcodes below this limit are generated. */
    uint32_t max_object_words;
    uint32_t max_garbage_words;
    /* Slot indexes are below this limit. A lower limit gives more contention on each slot. */
    uint32_t slot_limit;
};

static struct operation_mix generate_mix(struct tri_random *random, size_t heap_bytes) {
    struct operation_mix mix = {
        .max_object_words = (uint32_t)tri_min(heap_bytes / 8 / 16, 256U << tri_random_below(random, 3)),
        .slot_limit = tri_random_log_uniform(random, 2, 256)};
    mix.max_garbage_words = (uint32_t)tri_min(2 * mix.max_object_words, 64U << tri_random_below(random, 4));
    mix.opcode_limit = tri_random_one_in(random, 3) ? OPCODE_COUNT : OP_NEW_QUEUED;
    for (size_t code = 0; code < mix.opcode_limit; code++) {
        const uint32_t sample = tri_random_below(random, code == OP_EXHAUST_HEAP ? 256 : 8);
        const bool is_expensive = code == OP_COLLECT || code == OP_CHECKPOINT || code == OP_EXHAUST_HEAP;
        const bool is_omitted =
            is_expensive ? sample > 1 : sample < 2 && code != OP_NEW_NODE && code != OP_STORE;
        mix.weights[code] = is_omitted ? 0 : default_weights[code] * (sample == 7 ? 4U : 1U);
        mix.total_weight += mix.weights[code];
    }
    return mix;
}

static struct operation generate_operation(struct tri_random *random, const struct operation_mix *mix,
                                           enum opcode code) {
    struct operation operation = {.code = (uint8_t)code};
    operation.a = (uint8_t)tri_random_below(random, REGISTER_COUNT);
    operation.b = (uint8_t)tri_random_below(random, REGISTER_COUNT);
    operation.k = (uint8_t)tri_random_below(random, mix->slot_limit);
    if (code == OP_ALLOCATE_GARBAGE || code == OP_SCOPE)
        operation.n = (uint16_t)tri_random_between(random, 1, mix->max_garbage_words);
    else if (code == OP_EXHAUST_HEAP)
        operation.n = (uint16_t)tri_random_between(random, mix->max_object_words, 2 * mix->max_object_words);
    else if (code == OP_NEW_ARRAY || code == OP_NEW_DATA)
        operation.n =
            (uint16_t)(tri_random_one_in(random, 4) ? tri_random_between(random, 1, mix->max_object_words)
                                                    : tri_random_between(random, 1, 20));
    else
        operation.n = (uint16_t)tri_random_below(random, mix->slot_limit);
    return operation;
}

static enum opcode choose_opcode(struct tri_random *random, const struct operation_mix *mix) {
    enum opcode code = 0;
    for (uint32_t remainder = tri_random_below(random, mix->total_weight); remainder >= mix->weights[code];
         code++)
        remainder -= mix->weights[code];
    return code;
}

static void append_operation(struct script *script, struct operation operation) {
    script->operations[script->count++] = operation;
}

/* The registers of the setup script. */
enum : uint8_t {
    LIST_HEAD = 0, /* The linked list under construction. */
    LEAF = 2,      /* The object to store in slot 1 of the next list element. */
    REFERENTS = 3, /* Keeps the referents of weak references reachable until they have been promoted. */
};

/* Appends the operations that allocate a leaf object, and a list element that refers to it. */
static void append_list_element(struct script *script, struct tri_random *random,
                                const struct operation_mix *mix) {
    static const enum opcode leaf_opcodes[] = {OP_NEW_NODE, OP_NEW_NODE, OP_NEW_ARRAY,
                                               OP_NEW_DATA, OP_NEW_WEAK, OP_NEW_WEAK};
    const enum opcode code = mix->opcode_limit == OPCODE_COUNT && tri_random_one_in(random, 2)
                                 ? tri_random_between(random, OP_NEW_QUEUED, OP_NEW_INSTANCE)
                                 : leaf_opcodes[tri_random_below(random, TRI_COUNT(leaf_opcodes))];
    struct operation new_leaf = generate_operation(random, mix, code);
    new_leaf.a = new_leaf.b = LEAF;
    append_operation(script, (struct operation){.code = OP_NEW_NODE, .a = LEAF});
    if (code == OP_NEW_WEAK || (code >= OP_NEW_QUEUED && code <= OP_NEW_EPHEMERON))
        append_operation(script, (struct operation){
                                     .code = OP_NEW_NODE, .a = REFERENTS, .b = REFERENTS, .n = LEAF, .k = 3});
    append_operation(script, new_leaf);

    struct operation new_element =
        generate_operation(random, mix, tri_random_one_in(random, 3) ? OP_NEW_ARRAY : OP_NEW_NODE);
    new_element.a = new_element.b = LIST_HEAD;
    new_element.k = new_element.code == OP_NEW_NODE ? 1 : 0;
    append_operation(script, new_element);
    append_operation(script, (struct operation){.code = OP_STORE, .a = LIST_HEAD, .b = LEAF, .n = 1});
}

/* The setup script stores a short linked list in each global root. The depth makes marking take many steps,
 * and most objects are reachable by only one path, so that a single missed edge loses an object. */
static void generate_setup_script(struct script *script, struct tri_random *random,
                                  const struct operation_mix *mix) {
    for (uint16_t global = 0; global < (uint16_t)GLOBAL_COUNT; global++) {
        for (uint32_t remaining = tri_random_between(random, 1, 3); remaining; remaining--)
            append_list_element(script, random, mix);
        append_operation(script, (struct operation){.code = OP_PUBLISH, .a = LIST_HEAD, .n = global});
        append_operation(script, (struct operation){.code = OP_DROP, .a = LIST_HEAD});
    }
    append_operation(script, (struct operation){.code = OP_DROP, .a = LEAF});
    if (!tri_random_one_in(random, 8))
        append_operation(script, (struct operation){.code = OP_COLLECT});
    append_operation(script, (struct operation){.code = OP_DROP, .a = REFERENTS});
    if (!tri_random_one_in(random, 4))
        append_operation(script, (struct operation){.code = OP_START_CYCLE});
}

void generate_program(struct program *program, struct tri_random *random, unsigned mutator_count,
                      size_t heap_bytes) {
    const struct operation_mix mix = generate_mix(random, heap_bytes);
    program->actor_count = 1 + mutator_count;
    program->max_rounds = 1;
    program->scripts[0].count = 0;
    generate_setup_script(&program->scripts[0], random, &mix);
    const uint32_t script_length =
        mutator_count > 3
            ? MAX_OPERATIONS
            : tri_random_between(random, 16, tri_random_one_in(random, 4) ? MAX_OPERATIONS : 64) /
                  mutator_count;
    for (struct script *script = program->scripts + 1; script < program->scripts + program->actor_count;
         script++)
        for (script->count = 0; script->count < script_length;)
            append_operation(script, generate_operation(random, &mix, choose_opcode(random, &mix)));
}

bool has_life_cycle_operations(const struct program *program) {
    for (const struct script *script = program->scripts; script < program->scripts + program->actor_count;
         script++)
        for (size_t i = 0; i < script->count; i++)
            if (script->operations[i].code >= OP_NEW_QUEUED)
                return true;
    return false;
}

size_t count_operations(const struct program *program) {
    size_t count = 0;
    for (size_t i = 0; i < program->actor_count; i++)
        count += program->scripts[i].count;
    return count;
}
