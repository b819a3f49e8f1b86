#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "driver/locks.h"
#include "jit/cache.h"
#include "jit/program.h"

enum { MAX_PROGRAMS = 512, MAX_BYTES = 128 << 20 };

typedef struct entry {
    uint64_t hash;
    hk_program *program;
} entry;

/* The most recently used comes first. All need hk_jit_lock. */
static entry entries[MAX_PROGRAMS];
static size_t entry_count;
static size_t total_bytes;

/* The request has the text of its inputs once more in its key. */
static size_t bytes_of(const hk_program *program) {
    return 2 * program->request.key.size + program->output.ptx.size + program->output.cubin.size;
}

static void put_first(entry first, size_t vacated) {
    memmove(&entries[1], &entries[0], vacated * sizeof first);
    entries[0] = first;
}

static hk_program *find(const hk_text *key, uint64_t hash) {
    for (size_t i = 0; i < entry_count; i++) {
        if (entries[i].hash != hash) continue;
        const hk_text *theirs = &entries[i].program->request.key;
        if (theirs->size != key->size || memcmp(theirs->data, key->data, key->size) != 0) continue;
        put_first(entries[i], i);
        return entries[0].program;
    }
    return NULL;
}

hk_program *hk_memory_cache_get(const hk_text *key) {
    uint64_t hash = hk_hash(key->data, key->size);
    hk_jit_lock();
    hk_program *program = hk_program_retain(find(key, hash));
    hk_jit_unlock();
    return program;
}

void hk_memory_cache_put(hk_program *program) {
    const hk_text *key = &program->request.key;
    uint64_t hash = hk_hash(key->data, key->size);
    size_t bytes = bytes_of(program);
    hk_jit_lock();
    if (bytes <= MAX_BYTES && !find(key, hash)) {
        while (entry_count == MAX_PROGRAMS || total_bytes + bytes > MAX_BYTES) {
            hk_program *oldest = entries[--entry_count].program;
            total_bytes -= bytes_of(oldest);
            hk_program_release(oldest);
        }
        put_first((entry){hash, hk_program_retain(program)}, entry_count++);
        total_bytes += bytes;
    }
    hk_jit_unlock();
}
