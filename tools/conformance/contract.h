/* The conformance suite: the contracts that every collector must satisfy. Each has a test that needs only the
 * collector's descriptor. A test returns if the contract is satisfied and aborts otherwise, so `tricolor
 * check` runs each in a separate process. */
#ifndef TRICOLOR_CONFORMANCE_CONTRACT_H
#define TRICOLOR_CONFORMANCE_CONTRACT_H

#include "fixture.h"

#include <string.h>

/* The collector under test. */
struct candidate {
    const struct tri_collector *collector;
    const char *const *options; /* The user's JVM-style options. Null-terminated. */
};

struct contract {
    const char *name;
    unsigned traits; /* The contract applies to collectors that have all of these traits. */
    void (*test)(const struct candidate *candidate);
    const char *statement;
};

/* Returns the contract at `index` in the suite, or null if `index` is past the end. */
const struct contract *get_contract(size_t index);

/* Returns the statement of the contract that corresponds to a `violation` kind of `tricolor stress`. */
const char *get_violated_statement(const char *violation);

/* Each array ends with a contract whose `name` is null. */
extern const struct contract descriptor_contracts[], heap_contracts[], object_contracts[], cycle_contracts[],
    thread_contracts[], reference_contracts[], loader_contracts[], placement_contracts[];

/* Like fixture_open. Also prints the heap's size and options, so that the runner can report them after a
 * crash. */
struct fixture *candidate_open(const struct candidate *candidate, size_t heap_bytes, const char *options);
struct fixture *candidate_open_unverified(const struct candidate *candidate, size_t heap_bytes,
                                          const char *options);

/* Runs the following statement with a new fixture. For a concurrent collector, runs it again with
 * -XX:+ExplicitGCInvokesConcurrent. */
#define FOR_EACH_COLLECTION_MODE(fixture, candidate, heap_bytes, options)                             \
    for (struct fixture *fixture = candidate_open_next_mode(candidate, nullptr, heap_bytes, options); \
         (fixture); (fixture) = candidate_open_next_mode(candidate, fixture, heap_bytes, options))

struct fixture *candidate_open_next_mode(const struct candidate *candidate, struct fixture *previous,
                                         size_t heap_bytes, const char *options);

#endif
