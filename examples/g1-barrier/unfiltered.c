/* G1 with another barrier, and nothing else changed. */
#include "barrier.h"

#include <tricolor/derive.h>

TRI_DERIVE(unfiltered, g1) {
    collector->summary = "G1, with a card marked at every store";
    collector->barrier = TRI_BARRIER_NAME;
}
