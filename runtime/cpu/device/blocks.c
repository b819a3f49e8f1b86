#include "cpu/device/blocks.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

enum {
    ALIGNMENT = 256,
    GAP = 4096, /* on each side, so that an overrun meets no other block */
    QUARANTINED_BLOCKS = 64,
    LARGEST_QUARANTINED = 1024 * 1024
};

/* Sorted by address. */
static hk_cpu_block **table;
static size_t table_count;
static size_t table_capacity;

/* The latest freed blocks keep their addresses for a while, so that a stale pointer faults. */
static hk_cpu_block *quarantine[QUARANTINED_BLOCKS];
static size_t quarantined;

/* How many blocks start at or below the address. */
static size_t count_up_to(cu_address address) {
    size_t low = 0;
    for (size_t high = table_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table[middle]->range.address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void move_tail(size_t to, size_t from) {
    memmove((void *)&table[to], (void *)&table[from],
            (table_count - from) * sizeof(hk_cpu_block *));
}

hk_cpu_block *hk_cpu_block_add(const hk_cpu_block *description) {
    if (hk_reserve((void *)&table, &table_capacity, table_count + 1, sizeof(hk_cpu_block *)))
        return NULL;
    hk_cpu_block *block = malloc(sizeof *block);
    if (!block) return NULL;
    *block = *description;
    block->references = 1;
    block->history.all_written = block->kind != HK_CPU_BLOCK_DEVICE;
    size_t place = count_up_to(block->range.address);
    move_tail(place + 1, place);
    table[place] = block;
    table_count++;
    return block;
}

hk_cpu_block *hk_cpu_block_allocate(cu_context *context, hk_cpu_block_kind kind, uint64_t size) {
    void *bytes = malloc(GAP + ALIGNMENT + size + GAP);
    if (!bytes) return NULL;
    cu_address start = ((uintptr_t)bytes + GAP + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
    hk_cpu_block *block = hk_cpu_block_add(&(hk_cpu_block){.range = {start, size},
                                                           .kind = kind,
                                                           .state = HK_CPU_BLOCK_PROMISED,
                                                           .context = context,
                                                           .owner = bytes,
                                                           .release_owner = free});
    if (!block) free(bytes);
    return block;
}

static void poison(const hk_cpu_block *block) {
    memset(hk_cpu_pointer(block->range.address), HK_CPU_POISON_BYTE, block->range.size);
}

void hk_cpu_block_deliver(hk_cpu_block *block) {
    hk_cpu_unlock();
    poison(block);
    hk_cpu_lock();
    if (block->state == HK_CPU_BLOCK_PROMISED) block->state = HK_CPU_BLOCK_USABLE;
}

void hk_cpu_block_note_write(hk_cpu_block *block, cu_address address, uint64_t size) {
    if (!block) return;
    hk_cpu_history *history = &block->history;
    if (!history->copied_end || address < history->copied_begin) history->copied_begin = address;
    if (address + size > history->copied_end) history->copied_end = address + size;
}

void hk_cpu_block_retire(hk_cpu_block *block) {
    size_t after = count_up_to(block->range.address);
    move_tail(after - 1, after);
    table_count--;
    block->state = HK_CPU_BLOCK_RETIRED;
    if (hk_cpu_is_borrowed(block) || block->range.size > LARGEST_QUARANTINED) {
        hk_cpu_block_release(block);
        return;
    }
    /* Kernels and copies can no longer reach it, but the host can still read its own kinds. */
    if (hk_cpu_is_host_kind(block->kind)) poison(block);
    hk_cpu_block **slot = &quarantine[quarantined++ % QUARANTINED_BLOCKS];
    hk_cpu_block_release(*slot);
    *slot = block;
}

hk_cpu_block *hk_cpu_block_retain(hk_cpu_block *block) {
    if (block) block->references++;
    return block;
}

void hk_cpu_block_release(hk_cpu_block *block) {
    if (!block || --block->references > 0) return;
    block->release_owner(block->owner);
    free(block->history.written);
    free(block);
}

hk_cpu_block *hk_cpu_block_find(cu_address address) {
    size_t after = count_up_to(address);
    hk_cpu_block *block = after ? table[after - 1] : NULL;
    bool inside = block && address - block->range.address < block->range.size;
    return inside && !block->free_queued ? block : NULL;
}

bool hk_cpu_blocks_overlap(hk_cpu_range range) {
    size_t after = count_up_to(range.address + range.size - 1);
    return after && table[after - 1]->range.address + table[after - 1]->range.size > range.address;
}

hk_status hk_cpu_view_open(const cu_context *context, hk_cpu_view *view) {
    hk_cpu_range *ranges = malloc(
        (table_count + 1) * (sizeof *ranges + sizeof(hk_cpu_block *) + sizeof(hk_cpu_history *)));
    if (!ranges) return hk_fail_host_memory();
    *view = (hk_cpu_view){.ranges = ranges, .blocks = (hk_cpu_block **)(ranges + table_count)};
    view->histories = (hk_cpu_history **)(view->blocks + table_count);
    for (size_t i = 0; i < table_count; i++) {
        hk_cpu_block *block = table[i];
        if (block->state != HK_CPU_BLOCK_USABLE) continue;
        if (block->context != context && !hk_cpu_is_host_kind(block->kind)) continue;
        view->ranges[view->count] = block->range;
        view->histories[view->count] = &block->history;
        view->blocks[view->count++] = hk_cpu_block_retain(block);
    }
    return HK_OK;
}

void hk_cpu_view_close(hk_cpu_view *view) {
    for (size_t i = 0; i < view->count; i++) hk_cpu_block_release(view->blocks[i]);
    free(view->ranges);
}
