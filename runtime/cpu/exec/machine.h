/* The state of a running grid. Host threads are workers; a worker holds blocks, a block has warps,
 * and a warp's lanes follow one or more paths. */
#ifndef HK_CPU_EXEC_MACHINE_H
#define HK_CPU_EXEC_MACHINE_H

#include <pthread.h>

#include "base/text.h"
#include "cpu/exec/code.h"

enum { HK_BARRIERS = 16, HK_NO_BARRIER = -1, HK_RANGE_HINTS = 64 };

/* Where a call's registers and local memory begin. Narrow and wide registers have a stack each, so
 * that lanes in different functions never share a byte. */
typedef struct hk_frame {
    const hk_function *function;
    uint32_t registers[2];
    uint32_t local;
    uint32_t depth;
} hk_frame;

typedef struct hk_path {
    hk_frame frame;
    uint32_t lanes;
    uint32_t pc;
    bool waiting; /* for other threads, at the op at `pc` */
} hk_path;

typedef struct hk_grid {
    const hk_cpu_kernel *kernel;
    const hk_cpu_launch *launch;
    char *parameters;
    uint32_t block_threads;
    uint32_t shared_begin, shared_end;
    uint32_t workspace[2]; /* where cooperative groups count the blocks at grid.sync() */
    uint64_t block_count;
    atomic_uint_fast64_t blocks_started;
    atomic_uint_fast64_t fewest_grid_syncs; /* of any block that has ended */
    atomic_bool stopped;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    uint64_t blocks_finished;
    hk_status status;
    hk_error *error;
    hk_text output;
} hk_grid;

typedef struct hk_worker {
    hk_grid *grid;
    bool is_caller;
    double next_poll;
    uint64_t work; /* ops, roughly, since it last looked at the clock */
    uint64_t blocks_finished;
    struct hk_block *resident, *spare;
    uint64_t resident_count;
    hk_cpu_range hints[HK_RANGE_HINTS]; /* the allocation that an op touched last */
} hk_worker;

typedef struct hk_barrier {
    uint32_t warps;    /* that have arrived */
    uint32_t expected; /* warps, or 0 for all */
    uint32_t threads, true_predicates;
} hk_barrier;

typedef struct hk_block {
    struct hk_block *next;
    hk_worker *worker;
    uint32_t index[3];
    uint32_t multiprocessor;
    uint64_t random;
    uint64_t clock;
    uint32_t turns;
    bool polled;         /* it may be waiting for another block */
    uint64_t grid_syncs; /* that it has arrived at */
    double stall_start;  /* of the current stretch of waiting at mbarriers that do not change */
    uint32_t stalls;
    char *shared;
    hk_barrier barriers[HK_BARRIERS];
    uint32_t warp_count, live_warps;
    hk_warp *warps;
    struct hk_watch *watch; /* NULL unless the code finds hazards */
} hk_block;

struct hk_warp {
    char *banks[HK_BANKS]; /* of the path that is running */
    const hk_path *path;
    hk_block *block;
    const hk_cpu_code *code;
    uint32_t index;
    uint32_t live;
    uint32_t deferred; /* lanes that have had their turn */
    uint32_t stalled;  /* lanes that have waited at an mbarrier in this stretch */
    bool converged_lately;
    int barrier;
    int64_t fuel;

    char *stacks[2];
    size_t stack_bytes[2];
    char *local; /* each lane's in one piece */
    size_t local_stride;

    struct hk_async_copy *copies;
    size_t copy_count, copy_capacity;
    uint32_t copy_groups[HK_WARP]; /* how many each lane has committed */

    uint32_t thread_index[3][HK_WARP];
    uint32_t path_count;
    hk_path paths[HK_WARP];

    struct hk_warp_watch *watch; /* likewise */
    uint32_t doubtful_registers; /* that depend on uninitialised memory */
};

HK_INLINE hk_lanes *hk_register(const hk_warp *warp, hk_slot slot) {
    return (hk_lanes *)(warp->banks[slot & HK_SLOT_BANK] + (slot & ~(hk_slot)HK_SLOT_BANK));
}

HK_INLINE hk_lanes *hk_output(const hk_warp *warp, const hk_op *op, uint32_t index) {
    return hk_register(warp, op->slots[index]);
}

HK_INLINE const hk_lanes *hk_input(const hk_warp *warp, const hk_op *op, uint32_t index) {
    return hk_register(warp, op->slots[op->outputs + index]);
}

static inline hk_grid *hk_grid_of(const hk_warp *warp) { return warp->block->worker->grid; }

/* Points the banks at a path's frame. */
static inline void hk_warp_focus(hk_warp *warp, const hk_path *path) {
    warp->path = path;
    warp->banks[0] = warp->stacks[0] + path->frame.registers[0];
    warp->banks[1] = warp->stacks[1] + path->frame.registers[1];
}

/* Those that return a bool give false after a fault. */

/* warp.c */
void hk_warp_start(hk_warp *warp, uint32_t lanes);
bool hk_warp_run(hk_warp *warp); /* until it ends, has to wait, or has had its turn */
bool hk_warp_can_run(const hk_warp *warp);
void hk_warp_divert(hk_warp *warp, hk_path *path, uint32_t lanes, uint32_t pc, hk_frame frame);
void hk_set_lanes(hk_lanes *to, const void *narrow_values, uint32_t lanes);
void hk_fill_lanes(const hk_warp *warp, hk_slot slot, uint64_t value, uint32_t lanes);
uint32_t hk_true_lanes(const hk_lanes *predicate);

/* calls.c */
/* Makes `rows` rows of at least `needed` bytes each, and keeps what they held. The rest is poison.
 */
bool hk_widen_rows(char **memory, size_t *stride, size_t needed, size_t rows);
bool hk_frame_open(hk_warp *warp, const hk_frame *frame, uint32_t lanes);
bool hk_warp_call(hk_warp *warp, hk_path *path, const hk_op *op);
void hk_warp_return(hk_warp *warp, hk_path *path);
hk_frame hk_frame_of_caller(const hk_frame *frame, const hk_call *call);

/* meetings.c */
bool hk_meet_at_once(hk_warp *warp, const hk_op *op, uint32_t lanes); /* false if they cannot */
bool hk_wait_to_meet(hk_warp *warp, hk_path *path, const hk_op *op);
bool hk_meet_waiting(hk_warp *warp);
void hk_barriers_after_exit(hk_block *block);
bool hk_block_unstick(hk_block *block);

/* spins.c: barriers that are loops in the kernel, and so never leave a block with nothing to run.
 */
bool hk_note_grid_sync(hk_warp *warp, const hk_op *op, uint32_t lane, bool arrives);
void hk_note_block_end(const hk_block *block);
bool hk_note_mbarrier_wait(hk_warp *warp, const hk_op *op, uint32_t lanes);

/* block.c */
typedef enum hk_progress { HK_FINISHED, HK_UNFINISHED, HK_STOPPED } hk_progress;
hk_block *hk_block_new(hk_worker *worker); /* NULL if there is no memory */
void hk_block_free(hk_block *block);
bool hk_block_start(hk_block *block, uint64_t number);
hk_progress hk_block_run(hk_block *block);

/* grid.c */
bool hk_worker_may_continue(hk_worker *worker);
void hk_grid_stop(hk_grid *grid, hk_status status); /* with this thread's error */

/* address.c */
typedef enum hk_access { HK_READ, HK_WRITE, HK_ATOMIC } hk_access;

typedef struct hk_place {
    hk_ptx_space space;
    uint64_t address;
} hk_place;

HK_INLINE bool hk_range_holds(hk_cpu_range range, uint64_t address, uint64_t size) {
    return size <= range.size && address - range.address <= range.size - size;
}

/* The valid offsets of a space other than global memory. */
HK_INLINE hk_cpu_range hk_extent_of(const hk_warp *warp, hk_ptx_space space) {
    const hk_grid *grid = hk_grid_of(warp);
    const hk_frame *frame = &warp->path->frame;
    if (space == HK_PTX_SHARED)
        return (hk_cpu_range){grid->shared_begin, grid->shared_end - grid->shared_begin};
    if (space == HK_PTX_PARAM) return (hk_cpu_range){0, grid->kernel->info.parameter_bytes};
    return (hk_cpu_range){0, frame->local + frame->function->local_bytes};
}

/* A generic address in the space that it points to. */
static inline hk_place hk_without_window(hk_place place) {
    if (place.space != HK_PTX_GENERIC) return place;
    uint64_t space = (place.address - HK_WINDOW(0)) >> 32;
    if (space < HK_PTX_SHARED || space > HK_PTX_PARAM)
        return (hk_place){HK_PTX_GLOBAL, place.address};
    return (hk_place){(hk_ptx_space)space, (uint32_t)place.address};
}

/* The allocation that holds a global address or lies near it, or NULL. */
const hk_cpu_range *hk_nearest_allocation(const hk_cpu_launch *launch, uint64_t address);

/* The host's pointer, or NULL for a stray access. The second also checks alignment, and faults. */
char *hk_find_bytes(hk_warp *warp, const hk_op *op, uint32_t lane, hk_place place, uint32_t size);
char *hk_access_bytes(hk_warp *warp, const hk_op *op, uint32_t lane, hk_place place, uint32_t size,
                      hk_access access);

/* Does that for each lane's address in a register. */
typedef bool hk_locator(hk_warp *warp, const hk_op *op, uint32_t lanes, const hk_lanes *addresses,
                        hk_place base, uint32_t size, hk_access access, char *pointers[HK_WARP]);
extern hk_locator *const hk_locators[HK_VARIANTS];

/* For an op whose first input is an address. */
static inline bool hk_locate(hk_warp *warp, const hk_op *op, uint32_t lanes, uint32_t size,
                             hk_access access, char *pointers[HK_WARP]) {
    return hk_locators[warp->code->variant](warp, op, lanes, hk_input(warp, op, 0),
                                            (hk_place){op->space, op->offset}, size, access,
                                            pointers);
}

/* Does a full warp's load or store of one 4- or 8-byte element in global memory, if the elements
 * lie in a row. Otherwise it gives false, and has done nothing. */
bool hk_move_run(const hk_warp *warp, const hk_op *op, uint32_t size);

/* Shared, local and parameter addresses have 32 bits. */
static inline bool hk_space_is_wide(hk_ptx_space space) { return space < HK_PTX_SHARED; }

/* A global address is the host's address of the same byte. */
HK_INLINE char *hk_host_pointer(uint64_t address) {
    char *pointer = NULL;
    memcpy(&pointer, &address, sizeof pointer);
    return pointer;
}

/* fault.c */
typedef struct hk_finding {
    hk_fault fault;
    uint32_t ptx_line; /* for code without lines */
} hk_finding;

/* The first is for the path that is running. */
hk_finding hk_finding_at(const hk_warp *warp, const hk_op *op, uint32_t lane, hk_fault_kind kind);
hk_finding hk_finding_at_site(const hk_warp *warp, const hk_site *site, uint32_t lane,
                              hk_fault_kind kind);
void hk_finding_set_access(hk_finding *found, const hk_warp *warp, hk_place place, uint32_t size,
                           hk_access access);

/* These stop the grid, and give false. `other` is NULL, or has a description like "written by". */
bool hk_warp_report(hk_warp *warp, const hk_finding *found, const hk_finding *other,
                    const char *format, ...) HK_PRINTF(4);
bool hk_warp_fault(hk_warp *warp, const hk_op *op, uint32_t lane, hk_fault_kind kind,
                   const char *format, ...) HK_PRINTF(5);
bool hk_warp_out_of_memory(hk_warp *warp);

/* async_copy.c: lands a lane's copies, committed or not. */
void hk_land_all_copies(hk_warp *warp, uint32_t lanes);

/* heap.c: what kernels get from malloc. What a kernel that is not `watched` for hazards allocates
 * or touches counts as written. */
uint64_t hk_heap_allocate(uint64_t size, bool watched); /* 0 if it is full */
bool hk_heap_free(uint64_t address);
bool hk_heap_touch(uint64_t address, uint64_t size, bool watched); /* false outside its blocks */
/* The written bits of the whole heap, or NULL if there are none for that address. */
uint8_t *hk_heap_shadow(uint64_t address, hk_cpu_range *range);

#endif
