/* A cache entry whose checksum and key are right, and the cubin, PTX and symbols in it. */
#include <unistd.h>

#include "base/map.h"
#include "jit/cache.h"
#include "jit/eviction.h"
#include "jit/program.h"
#include "target.h"

static char folder[] = "/tmp/hotkiln-fuzz-XXXXXX";
static char path[sizeof folder + 32];
static const hk_text key = {.data = "key", .size = 3};

static void remove_folder(void) {
    (void)hk_cache_clear();
    (void)rmdir(folder);
}

static void append_part(hk_text *entry, const hk_text *part) {
    hk_text_append_bytes(entry, &(uint64_t){part->size}, sizeof(uint64_t));
    hk_text_append_bytes(entry, part->data, part->size);
}

static void write_entry(const uint8_t *data, size_t size) {
    if (!*path) {
        CHECK(mkdtemp(folder) && setenv("HOTKILN_CACHE_DIR", folder, 1) == 0);
        CHECK(atexit(remove_folder) == 0);
        hk_disk_cache_put(&key, "code", NULL,
                          0); /* so that the file has the right owner and mode */
        (void)snprintf(path, sizeof path, "%s/%016llx.code" HK_ENTRY_SUFFIX, folder,
                       (unsigned long long)hk_hash(key.data, key.size));
    }
    hk_text body = {0};
    append_part(&body, &key);
    hk_text_append_bytes(&body, data, size);
    const uint64_t checksum = hk_hash(body.data, body.size);
    FILE *file = fopen(path, "r+b");
    CHECK(file && fwrite(&checksum, sizeof checksum, 1, file) &&
          fwrite(body.data, body.size, 1, file));
    CHECK(ftruncate(fileno(file), (off_t)(sizeof checksum + body.size)) == 0 && fclose(file) == 0);
    hk_text_free(&body);
}

/* Whether it is a hit. */
static bool read_entry(void) {
    hk_program *program = calloc(1, sizeof *program);
    CHECK(program);
    hk_refcount_init(&program->references);
    hk_output *output = &program->output;
    hk_text *const parts[] = {&output->cubin, &output->ptx, &output->log, &output->symbols};
    const bool is_hit = hk_disk_cache_get(&key, "code", parts, HK_COUNT(parts)) &&
                        hk_program_list_symbols(program) == HK_OK;
    hk_program_release(program);
    return is_hit;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    hk_program *program = NULL;
    write_entry(data, size);
    (void)read_entry();
    (void)hk_program_from_image(data, size, NULL, &program);
    hk_program_release(program);
    return 0;
}

void give_seeds(seed_taker take) {
    hk_text seed = {0};
    hk_program *program = sample_program(false, NULL);
    const hk_output *output = &program->output;
    const hk_text *const parts[] = {&output->cubin, &output->ptx, &output->log, &output->symbols};
    for (size_t i = 0; i < HK_COUNT(parts); i++) append_part(&seed, parts[i]);
    write_entry((const uint8_t *)seed.data, seed.size);
    CHECK(read_entry());
    take(seed.data, seed.size);
    take(output->cubin.data, output->cubin.size);
    hk_program_release(program);
    hk_text_free(&seed);
}
