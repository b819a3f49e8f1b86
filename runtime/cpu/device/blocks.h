/* The table of all memory that kernels and copies may touch. These functions need the lock. */
#ifndef HK_CPU_DEVICE_BLOCKS_H
#define HK_CPU_DEVICE_BLOCKS_H

#include "cpu/device/device.h"

typedef enum hk_cpu_block_kind {
    HK_CPU_BLOCK_DEVICE,
    HK_CPU_BLOCK_VARIABLE, /* part of a module's code */
    HK_CPU_BLOCK_PINNED,
    HK_CPU_BLOCK_MANAGED,
    HK_CPU_BLOCK_REGISTERED /* the caller's own memory */
} hk_cpu_block_kind;

typedef enum hk_cpu_block_state {
    HK_CPU_BLOCK_PROMISED, /* its stream has not reached the allocation yet */
    HK_CPU_BLOCK_USABLE,
    HK_CPU_BLOCK_RETIRED
} hk_cpu_block_state;

/* The bytes stay mapped while any work refers to the block, whatever its state. */
typedef struct hk_cpu_block {
    hk_cpu_range range;
    hk_cpu_block_kind kind;
    hk_cpu_block_state state;
    bool free_queued;
    size_t references;
    cu_context *context;
    cu_pool *pool; /* or NULL */
    void *owner;   /* what holds the bytes */
    void (*release_owner)(void *owner);
    hk_cpu_history history;
} hk_cpu_block;

/* What one launch may touch. */
typedef struct hk_cpu_view {
    hk_cpu_range *ranges;
    hk_cpu_block **blocks;
    hk_cpu_history **histories;
    size_t count;
} hk_cpu_view;

static inline bool hk_cpu_is_host_kind(hk_cpu_block_kind kind) {
    return kind != HK_CPU_BLOCK_DEVICE && kind != HK_CPU_BLOCK_VARIABLE;
}

static inline void *hk_cpu_pointer(cu_address address) {
    union {
        cu_address address;
        void *pointer;
    } same = {.address = address};
    return same.pointer;
}

/* Enters a copy of `description` in the table, which holds the one reference. NULL if there is no
 * memory; the owner is then not released. */
hk_cpu_block *hk_cpu_block_add(const hk_cpu_block *description);

/* Whether its bytes belong to something else, which frees them. */
static inline bool hk_cpu_is_borrowed(const hk_cpu_block *block) {
    return block->kind == HK_CPU_BLOCK_VARIABLE || block->kind == HK_CPU_BLOCK_REGISTERED;
}

/* Enters new memory, with gaps around it, as HK_CPU_BLOCK_PROMISED. */
hk_cpu_block *hk_cpu_block_allocate(cu_context *context, hk_cpu_block_kind kind, uint64_t size);

/* Poisons a promised block and makes it usable. Lets go of the lock meanwhile. */
void hk_cpu_block_deliver(hk_cpu_block *block);

/* For a copy or a fill. Takes NULL. */
void hk_cpu_block_note_write(hk_cpu_block *block, cu_address address, uint64_t size);

/* Takes the block out of the table. */
void hk_cpu_block_retire(hk_cpu_block *block);

hk_cpu_block *hk_cpu_block_retain(hk_cpu_block *block);
void hk_cpu_block_release(hk_cpu_block *block);

/* The block that holds the address and has not been freed, or NULL. */
hk_cpu_block *hk_cpu_block_find(cu_address address);

/* Whether any block, even one whose free is queued, has some of those bytes. */
bool hk_cpu_blocks_overlap(hk_cpu_range range);

hk_status hk_cpu_view_open(const cu_context *context, hk_cpu_view *view);
void hk_cpu_view_close(hk_cpu_view *view);

#endif
