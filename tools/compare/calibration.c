#include "calibration.h"

#include "util/random.h"

#include <tricolor/platform.h>

/* The loop must outlast a scheduler's time slice to detect a competing process, and it delays every run. */
static constexpr size_t BATCH_COUNT = 2048;

/* Long enough that reading the clock is a small part of a batch. */
static constexpr size_t BATCH_LENGTH = 4096;

struct calibration run_calibration_loop(void) {
    struct tri_random random = {};
    const uint64_t start_ns = tri_now_ns();
    uint64_t batch_start_ns = start_ns;
    uint64_t max_batch_ns = 0;
    for (size_t batch = 0; batch < BATCH_COUNT; batch++) {
        uint64_t sum = 0;
        for (size_t i = 0; i < BATCH_LENGTH; i++)
            sum += tri_random_next(&random);
        [[maybe_unused]] const volatile uint64_t result =
            sum; /* The store keeps the loop from being removed. */
        const uint64_t now_ns = tri_now_ns();
        max_batch_ns = tri_max(max_batch_ns, now_ns - batch_start_ns);
        batch_start_ns = now_ns;
    }
    return (struct calibration){.wall_ms = (double)(batch_start_ns - start_ns) / TRI_NS_PER_MS,
                                .stall_max_ms = (double)max_batch_ns / TRI_NS_PER_MS};
}
