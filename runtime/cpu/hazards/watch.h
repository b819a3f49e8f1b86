/* What is kept beside a block to find its hazards. */
#ifndef HK_CPU_HAZARDS_WATCH_H
#define HK_CPU_HAZARDS_WATCH_H

#include "cpu/hazards/hazards.h"

/* A signal carries order from thread to thread. Barriers have one each, and addresses share the
 * rest. */
enum { HK_ADDRESS_SIGNALS = 61, HK_SIGNALS = HK_BARRIERS + HK_ADDRESS_SIGNALS };

/* Each access bears its warp's time, which moves on whenever the warp makes its past known. */
typedef struct hk_clocks {
    uint32_t now;     /* the latest time of any warp */
    uint32_t floor;   /* all up to this time comes before whatever any thread does next */
    uint32_t width;   /* threads, in whole warps */
    uint32_t *known;  /* [thread][other]: up to when the other's accesses come before its own */
    uint32_t *posted; /* [signal][thread]: likewise */
    uint32_t posted_at[HK_SIGNALS];
} hk_clocks;

/* The accesses that a later one could race with. A cell stands for 2^grain bytes. */
typedef struct hk_cells {
    struct hk_cell *latest;
    struct hk_older_marks *older;
    uint32_t grain;
    uint32_t zone_shift;     /* shared memory has up to 64 zones, a bit for each */
    uint64_t written_zones;  /* since the last barrier of the whole block */
    uint64_t copied_zones;   /* by cp.async, ever */
    uint64_t deferred_zones; /* that the reads below touch */
    struct hk_deferred_read *deferred;
    size_t deferred_count, deferred_capacity;
} hk_cells;

/* The read that first met uninitialised bits. */
typedef struct hk_origin {
    uint64_t address;
    uint32_t op; /* HK_NO_OP for none */
    uint16_t thread;
    uint8_t size;
    unsigned space : 3;
    bool computed : 1; /* the value is more than a copy of those bits */
    bool may_be_padding : 1;
} hk_origin;
#define HK_NO_OP UINT32_MAX

/* The bits of a register that depend on uninitialised memory. */
typedef struct hk_doubt {
    uint32_t lanes; /* the others' bits mean nothing */
    uint64_t bits[HK_WARP];
    hk_origin origins[HK_WARP];
} hk_doubt;

/* Rows of memory, as hk_widen_rows keeps them: the bits that hold a defined value, and, once a
 * doubtful value has been stored, an hk_origin for each word. */
typedef struct hk_shadow {
    char *written, *origins;
    size_t written_stride, origin_stride;
} hk_shadow;

typedef struct hk_warp_watch {
    uint32_t time;
    uint32_t synced; /* all its lanes know its accesses up to this time */
    uint32_t fenced; /* lanes, since the last barrier of the whole block */
    bool learned;    /* its lanes may differ in what they know of other warps */

    uint32_t last_stores[HK_WARP]; /* ops since the last barrier, or 0 */
    uint32_t departed;             /* lanes that have exited since one */
    const hk_source_line *last_barrier;

    hk_doubt *doubts[2]; /* beside the stacks of registers */
    size_t doubt_counts[2];
    hk_shadow local;
} hk_warp_watch;

/* A thread that waits in a __syncthreads(). */
typedef struct hk_waiter {
    const hk_op *op; /* NULL for none */
    const hk_function *function;
    uint32_t thread;
} hk_waiter;

/* Of an uninitialised value. */
typedef struct hk_use {
    hk_origin origin;
    hk_finding where;
    const char *how;
} hk_use;

typedef struct hk_watch {
    bool has_shared; /* without it, there are no clocks and no cells */
    hk_clocks clocks;
    hk_cells cells;
    hk_shadow shared;
    hk_waiter waiters[HK_BARRIERS];
    uint32_t harmless_barrier, harmless_store; /* the last pair that was found to be no skip */
    hk_use use;                                /* the first, if `has_use` */
    bool has_use;
    hk_warp_watch warps[];
} hk_watch;

/* What some lanes of an op do in one state space. */
typedef struct hk_touch {
    const hk_op *op;
    uint32_t lanes;
    uint32_t size;
    hk_access access;
    hk_ptx_space space;
    uint64_t zones; /* of shared memory */
    uint64_t addresses[HK_WARP];
    char values[HK_WARP][HK_WIDEST_ACCESS]; /* of a store to shared memory */
} hk_touch;

static inline uint32_t hk_op_number(const hk_warp *warp, const hk_op *op) {
    return (uint32_t)(op - warp->code->ops);
}

static inline const hk_role *hk_role_of(const hk_warp *warp, const hk_op *op) {
    return &warp->code->sites[hk_op_number(warp, op)].role;
}

static inline uint32_t hk_thread_number(const hk_warp *warp, uint32_t lane) {
    return warp->index * HK_WARP + lane;
}

static inline uint64_t hk_zone_of(const hk_warp *warp, uint64_t address) {
    return UINT64_C(1) << (address >> warp->block->watch->cells.zone_shift & 63);
}

/* For a thread that has moved on, or is not the one that runs. */
static inline hk_finding hk_finding_of(const hk_block *block, uint32_t op, uint32_t thread,
                                       hk_fault_kind kind) {
    const hk_warp *warp = &block->warps[thread / HK_WARP];
    return hk_finding_at_site(warp, &warp->code->sites[op], thread % HK_WARP, kind);
}

/* Sizes that the compiler knows make the copy one move. */
HK_INLINE void hk_copy_small(void *to, const void *from, uint32_t size) {
    if (size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else
        memcpy(to, from, size);
}

/* accesses.c */
bool hk_watch_access(hk_warp *warp, const hk_op *op, uint32_t lanes);

/* clocks.c */
void hk_order_block(hk_block *block);
void hk_order_lanes(hk_warp *warp, uint32_t lanes);
void hk_post(hk_warp *warp, uint32_t lanes, uint32_t signal);
void hk_post_warp(hk_warp *warp, int barrier);
void hk_receive(hk_warp *warp, uint32_t lanes, uint32_t signal);

static inline uint32_t hk_signal_at(uint64_t address) {
    return HK_BARRIERS + (uint32_t)(address / sizeof(uint32_t) % HK_ADDRESS_SIGNALS);
}

/* races.c */
bool hk_cells_new(hk_block *block);
void hk_cells_free(hk_cells *cells);
void hk_cells_clear(hk_block *block);
bool hk_check_races(hk_warp *warp, const hk_touch *touch);

/* barriers.c */
void hk_note_store(hk_warp *warp, const hk_op *op, uint32_t lanes);
bool hk_note_exit(hk_warp *warp, uint32_t lanes);

/* shadows.c: the last two take up to 8 bytes. */
bool hk_is_all_written(hk_warp *warp, const hk_touch *touch);
void hk_mark_written(hk_warp *warp, const hk_touch *touch);
uint64_t hk_doubtful_bits(hk_warp *warp, const hk_op *op, uint32_t lane, hk_place place,
                          uint32_t size, hk_origin *origin);
bool hk_store_doubt(hk_warp *warp, uint32_t lane, hk_place place, uint32_t size, uint64_t bits,
                    const hk_origin *origin);

/* doubts.c */
const hk_doubt *hk_doubt_in(const hk_warp *warp, hk_slot slot, uint32_t lanes); /* or NULL */
bool hk_add_doubt(hk_warp *warp, hk_slot slot, uint32_t lane, uint64_t bits,
                  const hk_origin *origin);
void hk_trust_outputs(hk_warp *warp, const hk_op *op, uint32_t lanes);
void hk_trust_frame(hk_warp *warp, const hk_frame *frame, uint32_t lanes);
bool hk_follow_doubts(hk_warp *warp, const hk_op *op, uint32_t lanes);

/* reports.c. The text follows "read of 4 bytes of <adjective>shared memory (...)". */
bool hk_report_access(hk_warp *warp, const hk_finding *found, const hk_finding *other,
                      const char *adjective, const char *format, ...) HK_PRINTF(5);

/* `use` ends the sentence "its value ...". It is NULL if the read is itself the use. Both leave the
 * report to hk_watch_settle. */
bool hk_require_defined(hk_warp *warp, const hk_op *op, uint32_t lanes, uint32_t input,
                        const char *use);
bool hk_note_use(hk_warp *warp, const hk_op *op, uint32_t lane, const hk_origin *origin,
                 const char *use);

#endif
