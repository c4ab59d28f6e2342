/* A recording, and the digest that a report makes of it. */
#include "fuzz/fuzz.h"

#include "report/digest.h"

/* Small enough that even a short recording is downsampled. */
enum { BUDGET = 120 };

bool fuzz_parse(char *, size_t, struct tri_error *error) {
    struct recording recording;
    const bool accepted = recording_read(&recording, INPUT_FILE, error);
    if (accepted) {
        json_auto_t *digest = digest_recording(&recording, BUDGET);
        TRI_CHECK(json_dumpb(digest, nullptr, 0, JSON_COMPACT) > 0, "a digest cannot be written");
    }
    recording_free(&recording);
    return fuzz_check_message(INPUT_FILE, accepted, error);
}
