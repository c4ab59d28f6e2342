/* Configures Boehm's collector like a Tricolor workload's heap: committed at startup, in huge pages, with
 * a marker thread per core. The heap has no maximum, so it grows where it would otherwise thrash or fail. */
#include "allocator.h"

#include "platform/pages.h"

#include <tricolor/platform.h>

#include <stdlib.h>

const char allocator_name[] = "boehm";

/* Events come one at a time, under the collector's lock. */
static struct tri_histogram *recorded_pauses;
static uint64_t stop_ns;

static void handle_event(GC_EventType event) {
    if (event == GC_EVENT_PRE_STOP_WORLD)
        stop_ns = tri_now_ns();
    else if (event == GC_EVENT_PRE_START_WORLD && recorded_pauses)
        tri_histogram_add(recorded_pauses, tri_now_ns() - stop_ns);
}

/* The collector does not expose the heap's address range, but one object can span nearly all of it. */
static void commit_heap(size_t heap_bytes) {
    const size_t size_bytes = heap_bytes - heap_bytes / 256;
    const struct tri_pages pages = {check_allocation(GC_MALLOC_ATOMIC_IGNORE_OFF_PAGE(size_bytes)),
                                    size_bytes};
    tri_pages_prefer_huge(pages);
    tri_pages_touch(pages);
    GC_FREE(pages.start);
}

void allocator_start(size_t heap_bytes) {
    setenv("GC_UNMAP_THRESHOLD", "0", false); /* keeps free pages; there is no function for it */
    GC_set_all_interior_pointers(false);      /* otherwise padding often raises the size class */
    GC_INIT();
    GC_allow_register_threads(); /* and starts the markers */
    if (!GC_expand_hp(heap_bytes))
        fail_out_of_memory();
    commit_heap(heap_bytes);
    GC_set_on_collection_event(handle_event);
}

void allocator_enter_thread(void) {
    struct GC_stack_base stack;
    TRI_CHECK(GC_get_stack_base(&stack) == GC_SUCCESS && GC_register_my_thread(&stack) == GC_SUCCESS,
              "cannot register a thread with the collector");
}

void allocator_leave_thread(void) {
    GC_unregister_my_thread();
}

void allocator_record_pauses(struct tri_histogram *pauses) {
    recorded_pauses = pauses;
}

int64_t allocator_get_leaked_bytes(void) {
    return 0;
}
