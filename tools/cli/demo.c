/* `tricolor demo`: runs one demo on a new heap. */
#include "commands.h"
#include "common/arguments.h"
#include "heaps.h"

#include "demos/demo.h"

/* The size is fixed so that a demo's output is the same on every machine, and small so that the heap fills
 * quickly. */
static constexpr size_t HEAP_BYTES = 32 * TRI_MIB;

static const struct demo *find_demo(const char *name, struct tri_error *error) {
    for (const struct demo *const *each = demos; name && *each; each++)
        if (strcmp((*each)->name, name) == 0)
            return *each;
    if (name)
        tri_fail(error, TRI_BAD_INPUT, "unknown demo '%s'; see 'tricolor list demos'", name);
    else
        tri_fail(error, TRI_BAD_INPUT, "no demo given; see 'tricolor list demos'");
    return nullptr;
}

static bool run_demo(const struct demo *demo, struct tri_heap *heap, struct tri_error *error) {
    struct tri_mutator *const m = tri_attach(heap, error);
    if (!m)
        return false;
    const bool succeeded = demo->run(heap, m);
    if (!succeeded)
        *error = *tri_allocation_error(m);
    tri_detach(m);
    return succeeded;
}

static bool parse_and_run_demo(struct tri_options *options, const char *const *argv,
                               struct tri_error *error) {
    const char *name = nullptr;
    const char *collector = nullptr;
    const struct argument arguments[] = {{"demo", .text = &name}, {"--collector", .text = &collector}, {}};
    if (!tri_options_add_environment(options, error) || !parse_arguments(argv, arguments, options, error))
        return false;
    const struct demo *const demo = find_demo(name, error);
    if (!demo || !set_default_heap_size(options, HEAP_BYTES, error) ||
        (collector && !tri_options_select(options, collector, error)))
        return false;

    struct tri_heap *const heap = create_monitored_heap(options, error);
    if (!heap)
        return false;
    const bool succeeded = run_demo(demo, heap, error);
    tri_heap_destroy(heap);
    return succeeded;
}

bool command_demo(const char *const *argv, struct tri_error *error) {
    struct tri_options *const options = tri_options_new(error);
    const bool succeeded = options && parse_and_run_demo(options, argv, error);
    tri_options_free(options);
    return succeeded;
}
