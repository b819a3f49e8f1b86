/* What to ask NVRTC for, so that the result runs on the target. */
#ifndef HK_JIT_ARCH_H
#define HK_JIT_ARCH_H

#include "driver/nvrtc.h"

typedef struct hk_arch {
    int sm;
    bool is_cubin;
} hk_arch;

/* A cubin for the target or for an earlier minor version of it; else PTX. */
hk_status hk_arch_choose(const hk_target *target, const hk_nvrtc *nvrtc, hk_arch *arch);

/* A driver refuses PTX of a later version than its own, even if it knows every instruction. */
void hk_ptx_lower_version(char *ptx, int driver_version);

#endif
