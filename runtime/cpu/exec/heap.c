/* The heap behind malloc and free in kernels: one for the process. */
#include <stdlib.h>

#include "cpu/exec/machine.h"

enum { GPU_DEFAULT_SIZE = 8 << 20, GRAIN = 16 };

static struct {
    pthread_mutex_t lock;
    uint64_t size;
    char *memory;
    hk_cpu_range *blocks; /* sorted, each with a gap after it */
    size_t count, capacity;
    uint8_t *written; /* from the first allocation by a watched kernel */
} heap = {.lock = PTHREAD_MUTEX_INITIALIZER, .size = GPU_DEFAULT_SIZE};

/* Where a block could start if it came before the block with this index. */
static uint64_t start_before(size_t index) {
    if (!index) return (uintptr_t)heap.memory;
    return hk_round_up(heap.blocks[index - 1].address + heap.blocks[index - 1].size + 1, GRAIN);
}

static bool fits_before(size_t index, uint64_t size) {
    uint64_t limit =
        index < heap.count ? heap.blocks[index].address : (uintptr_t)heap.memory + heap.size;
    return start_before(index) + size < limit;
}

static uint64_t insert_block(uint64_t size) {
    if (!heap.memory) heap.memory = aligned_alloc(GRAIN, heap.size);
    if (!heap.memory ||
        hk_reserve(&heap.blocks, &heap.capacity, heap.count + 1, sizeof *heap.blocks) != HK_OK)
        return 0;
    size_t index = heap.count;
    while (!fits_before(index, size))
        if (index-- == 0) return 0;
    memmove(heap.blocks + index + 1, heap.blocks + index,
            (heap.count++ - index) * sizeof *heap.blocks);
    heap.blocks[index] = (hk_cpu_range){start_before(index), size};
    memset(hk_host_pointer(heap.blocks[index].address), HK_CPU_POISON_BYTE, size);
    return heap.blocks[index].address;
}

static int compare_with_block(const void *address, const void *block) {
    const uint64_t wanted = *(const uint64_t *)address;
    const hk_cpu_range *range = block;
    return (wanted > range->address + range->size) - (wanted < range->address);
}

static hk_cpu_range *block_at(uint64_t address) {
    if (!heap.count) return NULL;
    return bsearch(&address, heap.blocks, heap.count, sizeof *heap.blocks, compare_with_block);
}

static void set_written(uint64_t address, uint64_t size, bool written) {
    if (!written && !heap.written) {
        heap.written = malloc(heap.size);
        if (heap.written) memset(heap.written, UINT8_MAX, heap.size);
    }
    if (heap.written)
        memset(heap.written + (address - (uintptr_t)heap.memory), written ? UINT8_MAX : 0, size);
}

uint64_t hk_heap_allocate(uint64_t size, bool watched) {
    pthread_mutex_lock(&heap.lock);
    uint64_t address = size < heap.size ? insert_block(size) : 0;
    if (address) set_written(address, size, !watched);
    pthread_mutex_unlock(&heap.lock);
    return address;
}

bool hk_heap_free(uint64_t address) {
    pthread_mutex_lock(&heap.lock);
    hk_cpu_range *block = block_at(address);
    const bool found = block && block->address == address;
    if (found)
        memmove(block, block + 1, (size_t)(heap.blocks + --heap.count - block) * sizeof *block);
    pthread_mutex_unlock(&heap.lock);
    return found;
}

bool hk_heap_touch(uint64_t address, uint64_t size, bool watched) {
    pthread_mutex_lock(&heap.lock);
    const hk_cpu_range *block = block_at(address);
    const bool held = block && address + size <= block->address + block->size;
    if (held && !watched) set_written(address, size, true);
    pthread_mutex_unlock(&heap.lock);
    return held;
}

uint8_t *hk_heap_shadow(uint64_t address, hk_cpu_range *range) {
    pthread_mutex_lock(&heap.lock);
    *range = (hk_cpu_range){(uintptr_t)heap.memory, heap.memory ? heap.size : 0};
    uint8_t *written = hk_range_holds(*range, address, 1) ? heap.written : NULL;
    pthread_mutex_unlock(&heap.lock);
    return written;
}

uint64_t hk_heap_size(void) {
    pthread_mutex_lock(&heap.lock);
    const uint64_t size = heap.size;
    pthread_mutex_unlock(&heap.lock);
    return size;
}

bool hk_heap_resize(uint64_t size) {
    pthread_mutex_lock(&heap.lock);
    if (!heap.memory && size <= INT64_MAX) heap.size = hk_round_up(size, GRAIN);
    const bool fits = heap.size >= size;
    pthread_mutex_unlock(&heap.lock);
    return fits;
}
