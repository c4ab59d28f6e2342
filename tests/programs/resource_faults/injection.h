/* Makes chosen resource requests fail, and counts the resources that are in use. */
#ifndef TRICOLOR_TESTS_RESOURCE_FAULTS_INJECTION_H
#define TRICOLOR_TESTS_RESOURCE_FAULTS_INJECTION_H

#include <tricolor/base.h>

enum request_kind { REQUEST_MEMORY, REQUEST_MAPPING, REQUEST_THREAD, REQUEST_ADVICE, REQUEST_KIND_COUNT };

/* Makes the request at `request_index` fail, counting from 1 at this call. If `is_persistent`, all later
 * requests fail too, until disable_faults is called. */
void enable_faults(size_t request_index, bool is_persistent);
void disable_faults(void);

/* Returns whether a request of this kind has failed. */
bool has_injected_fault(enum request_kind kind);

struct resource_usage {
    long block_count;
    long mapped_bytes;
    long thread_count;
    long file_count;
};

struct resource_usage get_resource_usage(void);

#endif
