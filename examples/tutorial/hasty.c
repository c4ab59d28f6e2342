/* Step 3: the collector of snapshot.c, with a first try at its barrier. */
#include "hasty_barrier.h"

#include <tricolor/derive.h>

TRI_DERIVE(hasty, snapshot) {
    collector->summary = "step 3: marks concurrently, behind a barrier with a bug";
    collector->barrier = TRI_BARRIER_NAME;
}
