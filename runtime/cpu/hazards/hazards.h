/* Finding races in shared memory, uses of uninitialised memory and divergent barriers. The executor
 * calls these only for code that was loaded to find hazards. docs/cpu-device.md has the rules.
 * Those that return a bool give false after a fault. */
#ifndef HK_CPU_HAZARDS_HAZARDS_H
#define HK_CPU_HAZARDS_HAZARDS_H

#include "cpu/exec/machine.h"

struct hk_decoder;

/* roles.c: for the ops of the instruction that has just been decoded. */
void hk_give_roles(struct hk_decoder *decoder);

/* flows.c: for a function that has been decoded, before its registers share slots. */
hk_status hk_trace_operands(struct hk_decoder *decoder);

/* watch.c */
bool hk_watch_new(hk_block *block); /* false if there is no memory */
void hk_watch_free(hk_block *block);
void hk_watch_start(hk_block *block);

/* Comes before each op that has a role, and before every op of a warp with doubtful registers. */
bool hk_watch_op(hk_warp *warp, const hk_op *op, uint32_t lanes);

/* reports.c. A read of shared memory that was too early is a race, which shows only once the writer
 * has run. So after hk_watch_op has failed, the first may hold the path back instead. The second
 * reports it when the others have had their turn. */
bool hk_watch_hold(hk_warp *warp, hk_path *path, const hk_op *op);
bool hk_watch_settle(hk_block *block);

/* accesses.c: a wmma load or store is about to move `size` bytes at byte `at` of a register. */
bool hk_watch_piece(hk_warp *warp, const hk_op *op, uint32_t lane, hk_place place, uint32_t size,
                    hk_slot slot, uint32_t at);

/* races.c */
void hk_watch_landing(hk_warp *warp, uint32_t lanes, char *const targets[HK_WARP], uint32_t size);

/* clocks.c */
void hk_watch_meeting(hk_warp *warp, const hk_meeting *meeting);
void hk_watch_release(hk_block *block, int barrier);
void hk_watch_mbarrier_arrival(hk_warp *warp, uint32_t lane, const void *word, bool completes);
void hk_watch_mbarrier_pass(hk_warp *warp, uint32_t lane, const void *word);

/* barriers.c: the warp has just been counted at the barrier. */
bool hk_watch_arrival(hk_warp *warp, int barrier);

/* shadows.c: the offsets are in each lane's local memory. */
bool hk_watch_frame(hk_warp *warp, const hk_frame *frame, uint32_t lanes);
void hk_watch_argument(hk_warp *warp, uint32_t lanes, uint64_t to, uint64_t from, uint64_t size);

#endif
