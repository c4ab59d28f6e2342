#include "fixture.h"

#include <stdlib.h>
#include <string.h>

unsigned get_collector_traits(const char *collector) {
    const struct tri_collector *const *each = tri_collectors;
    while (strcmp((*each)->name, collector) != 0)
        each++;
    return (*each)->traits;
}

size_t get_heap_size_factor(const char *collector) {
    return get_collector_traits(collector) & TRI_HALF_EMPTY ? 2 : 1;
}

static void capture_event(void *context, const struct tri_event *event) {
    struct fixture *const fixture = context;
    tri_lock(&fixture->lock);
    if (event->kind == TRI_EVENT_NOTE)
        fprintf(fixture->log_file, "%s\n", event->text);
    else if (event->kind == TRI_EVENT_BEGIN && event->phase && event->span != TRI_SPAN_STEP)
        fprintf(fixture->log_file, "%s (%s)\n", event->phase->name, event->cause ? event->cause : "");
    if (event->kind == TRI_EVENT_BEGIN && event->span == TRI_SPAN_PAUSE && event->cause)
        __atomic_fetch_add(&fixture->collection_count, 1, __ATOMIC_RELAXED);
    fflush(fixture->log_file);
    tri_unlock(&fixture->lock);
}

struct fixture *fixture_open_with(const char *collector, size_t heap_bytes, const char *options,
                                  const char *const *extra_options, bool verifies_heap) {
    struct tri_error error;
    struct tri_options *const parsed_options = tri_options_new(&error);
    size_t extra_count = 0;
    while (extra_options && extra_options[extra_count])
        extra_count++;
    TRI_CHECK(parsed_options && tri_options_add_text(parsed_options, options, &error) &&
                  tri_options_add(parsed_options, extra_count, extra_options, &error) &&
                  tri_options_select(parsed_options, collector, &error) &&
                  tri_options_set(parsed_options, "VerifyBeforeGC", verifies_heap, &error) &&
                  tri_options_set(parsed_options, "VerifyAfterGC", verifies_heap, &error),
              "%s", error.message);
    tri_options_silence(parsed_options);
    static const char *const size_flags[] = {"MinHeapSize", "InitialHeapSize", "MaxHeapSize"};
    for (size_t i = 0; heap_bytes && i < TRI_COUNT(size_flags); i++)
        TRI_CHECK(tri_options_set(parsed_options, size_flags[i], heap_bytes * get_heap_size_factor(collector),
                                  &error),
                  "%s", error.message);

    struct fixture *const fixture = calloc(1, sizeof *fixture);
    TRI_CHECK(fixture, "cannot allocate memory for the test fixture");
    fixture->heap = tri_heap_create_with(parsed_options, &error);
    tri_options_free(parsed_options);
    TRI_CHECK(fixture->heap, "%s: %s", collector, error.message);
    tri_lock_init(&fixture->lock);
    fixture->log_file = open_memstream(&fixture->log, &fixture->log_bytes);
    TRI_CHECK(fixture->log_file, "cannot allocate memory for the captured log");
    fixture_clear_log(fixture);
    fixture->listener = (struct tri_listener){.hear = capture_event, .context = fixture, .wants_notes = true};
    tri_heap_listen(fixture->heap, &fixture->listener);

    const tri_field fields[] = {NEXT, OTHER};
    const struct tri_layout layout = {"node", sizeof(struct node), fields, TRI_COUNT(fields), false};
    TRI_CHECK(tri_define_type(fixture->heap, &layout, &fixture->node_type, &error), "%s", error.message);
    fixture->m = tri_attach(fixture->heap, &error);
    TRI_CHECK(fixture->m, "%s", error.message);
    return fixture;
}

struct fixture *fixture_open(const char *collector, size_t heap_bytes, const char *options) {
    return fixture_open_with(collector, heap_bytes, options, nullptr, true);
}

struct fixture *fixture_open_unverified(const char *collector, size_t heap_bytes, const char *options) {
    return fixture_open_with(collector, heap_bytes, options, nullptr, false);
}

void fixture_close(struct fixture *fixture) {
    fixture_verify_heap(fixture->m);
    tri_detach(fixture->m);
    tri_heap_destroy(fixture->heap);
    fclose(fixture->log_file);
    free(fixture->log);
    free(fixture);
}

void fixture_collect(struct fixture *fixture) {
    const size_t lifetime =
        fixture->collects_concurrently ? tri_heap_collector(fixture->heap)->garbage_lifetime : 1;
    for (size_t i = 0; i < tri_max(lifetime, 1); i++)
        tri_collect(fixture->m);
    tri_await_finalizers(fixture->m);
}

void fixture_expect_allocation_error(struct tri_mutator *m, tri_ref result, const char *expected_message) {
    TRI_CHECK(tri_is_null(result), "the call succeeded; expected it to fail with '%s'", expected_message);
    TRI_CHECK(strstr(tri_allocation_error(m)->message, expected_message),
              "the call failed with '%s'; expected '%s'", tri_allocation_error(m)->message, expected_message);
}

tri_ref fixture_new_node(const struct fixture *fixture, struct tri_mutator *m, uint64_t id) {
    const tri_ref node = tri_new(m, fixture->node_type);
    TRI_CHECK(!tri_is_null(node), "an allocation failed: %s", tri_allocation_error(m)->message);
    struct node *const fields = tri_payload(m, node);
    fields->id = id;
    fields->check = ~id;
    return node;
}

uint64_t fixture_get_node_id(struct tri_mutator *m, tri_ref node) {
    TRI_CHECK(!tri_is_null(node), "a reference to a live object has become null");
    const struct node *const fields = tri_payload(m, node);
    TRI_CHECK(tri_get_header_type(*tri_resolve_ref(m, node)) != TRI_TYPE_FILLER &&
                  fields->check == ~fields->id,
              "a live object has been freed or overwritten");
    return fields->id;
}

tri_root fixture_push_list(struct fixture *fixture, size_t count) {
    const tri_root list = tri_push(fixture->m, tri_null());
    for (size_t id = 1; id <= count; id++) {
        const tri_ref node = fixture_new_node(fixture, fixture->m, id);
        tri_init(fixture->m, node, NEXT, tri_get(list));
        tri_set(list, node);
    }
    return list;
}

void fixture_expect_list(struct fixture *fixture, tri_ref list, size_t count) {
    for (; count && fixture_get_node_id(fixture->m, list) == count; count--)
        list = tri_load(fixture->m, list, NEXT);
    TRI_CHECK(count == 0, "list node %zu has been replaced by another object", count);
    TRI_CHECK(tri_is_null(list), "the last node of a list has a non-null `next`");
}

tri_root fixture_push_array(struct fixture *fixture, size_t length) {
    const tri_root array = tri_push(fixture->m, tri_new_refs(fixture->m, length));
    for (size_t i = 0; i < length; i++) {
        const tri_ref node = fixture_new_node(fixture, fixture->m, i);
        tri_store(fixture->m, tri_get(array), tri_element(i), node);
    }
    return array;
}

tri_root fixture_push_reference(struct fixture *fixture, enum tri_strength strength, tri_root referent,
                                tri_root queue) {
    return tri_push(fixture->m,
                    tri_new_reference(fixture->m, strength, tri_get(referent), tri_get(queue), tri_null()));
}

bool fixture_is_cleared(struct fixture *fixture, tri_root reference) {
    return tri_is_null(tri_referent(fixture->m, tri_get(reference)));
}

size_t fixture_drain_queue(struct fixture *fixture, tri_root queue) {
    size_t count = 0;
    while (!tri_is_null(tri_queue_take(fixture->m, tri_get(queue), 0)))
        count++;
    return count;
}

void fixture_intern_indexes(struct tri_mutator *m, const struct tri_global *array) {
    for (uint32_t i = 0; i < tri_length(m, tri_global_get(m, array)); i++) {
        const tri_ref string = tri_intern(m, &i, sizeof i);
        tri_store(m, tri_global_get(m, array), tri_element(i), string);
    }
}

bool fixture_load_type(struct fixture *fixture, tri_ref loader, size_t native_bytes, tri_type *type) {
    static const struct tri_layout plain = {.name = "plain", .size_bytes = 8};
    return tri_load_type(fixture->m, loader, &plain, (struct tri_type_extras){1, native_bytes}, type);
}

void fixture_allocate_until(struct fixture *fixture, const char *phase, size_t pause_count) {
    const size_t target_count = fixture_count_log_lines(fixture, phase) + pause_count;
    while (fixture_count_log_lines(fixture, phase) < target_count)
        for (unsigned i = 0; i < 16; i++)
            fixture_new_node(fixture, fixture->m, 0);
}

static const char *skip_line(const char *line) {
    return strchr(line, '\n') + 1;
}

size_t fixture_count_log_lines(struct fixture *fixture, const char *prefix) {
    size_t count = 0;
    tri_lock(&fixture->lock);
    for (const char *line = fixture->log; line < fixture->log + fixture->log_bytes; line = skip_line(line))
        count += strncmp(line, prefix, strlen(prefix)) == 0;
    tri_unlock(&fixture->lock);
    return count;
}

size_t fixture_scan_last_value(struct fixture *fixture, const char *format) {
    size_t value = 0;
    bool found = false;
    tri_lock(&fixture->lock);
    for (const char *line = fixture->log; line < fixture->log + fixture->log_bytes; line = skip_line(line))
        found |= sscanf(line, format, &value) == 1;
    tri_unlock(&fixture->lock);
    TRI_CHECK(found, "no captured log line matches '%s'", format);
    return value;
}

void fixture_clear_log(struct fixture *fixture) {
    tri_lock(&fixture->lock);
    TRI_CHECK(fseek(fixture->log_file, 0, SEEK_SET) == 0 && fflush(fixture->log_file) == 0,
              "cannot clear the captured log");
    tri_unlock(&fixture->lock);
}

size_t fixture_get_used_bytes(struct fixture *fixture) {
    return tri_heap_info(fixture->heap).usage.used_bytes;
}

void fixture_verify_heap(struct tri_mutator *m) {
    struct tri_error error;
    TRI_CHECK(tri_heap_verify(m, &error), "%s", error.message);
}

struct test_thread {
    struct tri_thread thread;
    struct fixture *fixture;
    unsigned thread_index;
    fixture_thread_fn *body;
    void *context;
};

static void run_test_thread(void *context) {
    const struct test_thread *const test_thread = context;
    struct tri_error error;
    struct tri_mutator *const m = tri_attach(test_thread->fixture->heap, &error);
    TRI_CHECK(m, "%s", error.message);
    test_thread->body(test_thread->fixture, m, test_thread->thread_index, test_thread->context);
    tri_detach(m);
}

void fixture_run_threads(struct fixture *fixture, unsigned count, fixture_thread_fn *body, void *context) {
    struct test_thread *const test_threads = calloc(count, sizeof *test_threads);
    struct tri_error error;
    TRI_CHECK(test_threads, "cannot allocate memory for the test fixture");
    tri_block(fixture->m);
    for (unsigned i = 0; i < count; i++) {
        test_threads[i] =
            (struct test_thread){.fixture = fixture, .thread_index = i, .body = body, .context = context};
        TRI_CHECK(
            tri_thread_start(&test_threads[i].thread, "test", run_test_thread, &test_threads[i], &error),
            "%s", error.message);
    }
    for (unsigned i = 0; i < count; i++)
        tri_thread_join(&test_threads[i].thread);
    tri_unblock(fixture->m);
    free(test_threads);
}
