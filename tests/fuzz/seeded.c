/* Runs a target on each of the files named, and on a fixed series of mutations of each. */
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_BYTES = 1 << 18, MAX_MUTATIONS = 3 };

static size_t read_seed(const char *path, uint8_t *data) {
    FILE *const file = fopen(path, "re");
    TRI_CHECK(file, "cannot read %s: %m", path);
    const size_t size = fread(data, 1, MAX_BYTES, file);
    TRI_CHECK(feof(file), "cannot read all of %s", path);
    fclose(file);
    return size;
}

int main(int argc, char **argv) {
    static uint8_t original[MAX_BYTES];
    static uint8_t data[MAX_BYTES];
    const size_t runs = argc > 2 ? strtoull(argv[1], nullptr, 10) : 0;
    if (!runs)
        return fprintf(stderr, "usage: %s RUNS FILE...\n", argv[0]), TRI_BAD_INPUT;
    size_t counts[2] = {};
    uint64_t seed = 0;
    for (int i = 2; i < argc; i++) {
        const size_t original_size = read_seed(argv[i], original);
        fuzz_run_input(original, original_size);
        for (size_t run = 0; run < tri_divide_up(runs, (size_t)argc - 2); run++) {
            size_t size = original_size;
            memcpy(data, original, size);
            for (size_t mutation = 0; mutation <= run % MAX_MUTATIONS; mutation++)
                size = fuzz_mutate(data, size, MAX_BYTES, seed++);
            counts[fuzz_run_input(data, size)]++;
        }
    }
    fprintf(stderr, "{\"accepted\": %zu, \"rejected\": %zu}\n", counts[true], counts[false]);
    return TRI_OK;
}
