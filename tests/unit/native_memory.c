/* The process's memory: default heap sizes, resource limits, and what a destroyed heap returns. */
#include "support/cli_harness.h"

#include "options/settings.h"
#include "platform/arena.h"
#include "platform/pages.h"

TestSuite(native_memory, .timeout = TRI_TEST_SECONDS);

static size_t get_default_heap_bytes(const char *collector, const char *text) {
    struct tri_error error;
    struct tri_options *const options = tri_options_new(&error);
    cr_assert(options && tri_options_select(options, collector, &error) &&
              tri_options_add_text(options, text, &error));
    struct tri_settings *const settings = tri_settings_resolve(options, &error);
    cr_assert_not_null(settings, "%s", error.message);
    const size_t size_bytes = tri_flag_size(settings, "MaxHeapSize");
    tri_settings_free(settings);
    tri_options_free(options);
    return size_bytes;
}

Test(native_memory, the_default_heap_is_within_the_limit_of_its_collector,
     .disabled = sizeof(tri_slot) == 8) {
    cr_expect_eq(get_default_heap_bytes("g1", "-XX:MaxRAM=1t"), 30 * TRI_GIB);
    cr_expect_eq(get_default_heap_bytes("prism", "-XX:MaxRAM=1t"), 15 * TRI_GIB);
    cr_expect_eq(get_default_heap_bytes("relocate", "-XX:MaxRAM=1t"), 3840 * TRI_MIB);
    cr_expect_eq(get_default_heap_bytes("relocate", "-XX:MaxRAM=8g"), 2 * TRI_GIB);
    cr_expect_eq(get_default_heap_bytes("relocate", "-XX:MaxRAM=8g -XX:MaxRAMPercentage=85"), 4064 * TRI_MIB);
    cr_expect_eq(get_default_heap_bytes("g1", "-XX:MaxRAM=1t -XX:MaxRAMPercentage=50"), 32512 * TRI_MIB);
}

/* A sanitizer's shadow memory exceeds any limit, and qemu ignores RLIMIT_DATA. */
Test(native_memory, reservations_do_not_count_against_the_data_limit,
     .disabled = !TRI_HAS_SIMULATOR || TRI_IS_CROSS_COMPILED) {
    static const char prefix[] = "-c 'ulimit -d 262144; exec \"$0\" \"$@\"' '" TRI_TEST_CLI
                                 "' run splay --scale 1 -XX:ParallelGCThreads=2";
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++) {
        const struct cli_result run =
            run_executable("sh", "%s -Xmx192m --threads 2 --collector %s", prefix, (*collector)->name);
        cr_expect_eq(run.status, TRI_OK, "%s: %s", run.command, run.err);
    }
    const struct cli_result run = run_executable("sh", "%s -Xmx512m", prefix);
    expect_failure(&run, TRI_BAD_INPUT, "exceeds the 256 MiB of memory that this process may use");
}

#ifndef TRI_PLAIN_MALLOC
/* jemalloc keeps the blocks mapped, so their residency can be read after they are freed. */
Test(native_memory, a_closed_arena_returns_its_pages) {
    constexpr size_t BLOCK_BYTES = TRI_MIB;
    char *blocks[16];
    struct tri_arena *const arena = tri_arena_open();
    for (size_t i = 0; i < TRI_COUNT(blocks); i++)
        blocks[i] = tri_arena_allocate(arena, BLOCK_BYTES);
    struct tri_pages pages[TRI_COUNT(blocks)];
    for (size_t i = 0; i < TRI_COUNT(blocks); i++) {
        pages[i] =
            (struct tri_pages){blocks[i] + -(uintptr_t)blocks[i] % tri_get_page_bytes(), BLOCK_BYTES / 2};
        cr_assert_eq(tri_pages_get_resident_bytes(pages[i]), BLOCK_BYTES / 2);
        tri_arena_free(arena, blocks[i]);
    }
    tri_arena_close(arena);
    for (size_t i = 0; i < TRI_COUNT(blocks); i++)
        cr_expect_eq(tri_pages_get_resident_bytes(pages[i]), 0);
}
#endif
