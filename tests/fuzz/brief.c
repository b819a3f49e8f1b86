/* usage: PROGRAM [INPUT...]   runs those inputs, then seeded mutations of the target's seeds
 *        PROGRAM --seeds      writes the seeds into the working folder, for libFuzzer */
#include "base/files.h"
#include "base/map.h"
#include "target.h"

enum { MUTATIONS = 300, LARGEST_INPUT = 1 << 24 };

static size_t random_below(size_t bound) {
    static uint64_t calls;
    calls++;
    return hk_hash(&calls, sizeof calls) % bound;
}

static void mutate(const void *seed, size_t size) {
    for (int trial = 0; trial < MUTATIONS; trial++) {
        uint8_t *copy = (uint8_t *)as_string(seed, size);
        for (int flips = trial % 4; flips > 0; flips--)
            copy[random_below(size)] = trial % 8 < 4 ? copy[random_below(size)] : random_below(256);
        LLVMFuzzerTestOneInput(copy, trial % 4 || !trial ? size : random_below(size));
        free(copy);
    }
}

static void write_seed(const void *seed, size_t size) {
    char name[32];
    (void)snprintf(name, sizeof name, "seed-%llx", (unsigned long long)hk_hash(seed, size));
    FILE *file = fopen(name, "wb");
    CHECK(file && fwrite(seed, 1, size, file) == size && fclose(file) == 0);
}

int main(int argc, char **argv) {
    const bool writes_seeds = argc == 2 && strcmp(argv[1], "--seeds") == 0;
    for (int i = 1; i < argc && !writes_seeds; i++) {
        hk_text input = {0};
        puts(argv[i]);
        CHECK_OK(hk_file_read(argv[i], LARGEST_INPUT, &input));
        LLVMFuzzerTestOneInput((const uint8_t *)hk_text_string(&input), input.size);
        hk_text_free(&input);
    }
    give_seeds(writes_seeds ? write_seed : mutate);
    return 0;
}
