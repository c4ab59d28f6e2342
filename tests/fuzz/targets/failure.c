/* Fuzzes the reader of saved stress failures. A failure that is accepted must be unchanged after it is saved
 * and read again. */
#include "fuzz/fuzz.h"

#include "stress/failure_file.h"

bool fuzz_parse(char *, size_t, struct tri_error *error) {
    static struct failure failure;

    if (!fuzz_check_message(INPUT_FILE, read_failure_file(INPUT_FILE, &failure, error), error))
        return false;
    json_auto_t *first = failure_to_json(&failure);
    fuzz_write_file("round-trip", nullptr, 0);
    TRI_CHECK(first && json_dump_file(first, "round-trip", 0) == 0,
              "an accepted failure cannot be serialised");
    TRI_CHECK(read_failure_file("round-trip", &failure, error), "%s", error->message);
    json_auto_t *second = failure_to_json(&failure);
    TRI_CHECK(json_equal(first, second), "the failure differs after it was saved and read again");
    return true;
}
