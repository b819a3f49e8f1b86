#include "jit/arch.h"

#include <stdlib.h>
#include <string.h>

hk_status hk_arch_choose(const hk_target *target, const hk_nvrtc *nvrtc, hk_arch *arch) {
    int below = 0;
    int above = 0;
    for (int i = 0; i < nvrtc->supported_count; i++) {
        int sm = nvrtc->supported[i];
        if (sm <= target->sm && sm > below) below = sm;
        if (sm > target->sm && sm <= target->hardware_sm && (!above || sm < above)) above = sm;
    }
    arch->sm = below ? below : above;
    /* A cubin for one of the embedded GPUs runs on no other. */
    bool is_embedded =
        below == 53 || below == 62 || below == 72 || below == 87 || below == 88 || below == 101;
    arch->is_cubin = !target->ptx && !target->hardware_sm && below / 10 == target->sm / 10 &&
                     (below == target->sm || !is_embedded);
    if (arch->sm) return HK_OK;
    return hk_fail(HK_ERROR_DEVICE,
                   "this NVRTC is too new for sm_%d: `pip install nvidia-cuda-nvrtc-cu12`",
                   target->sm);
}

/* PTX 8.0 came with CUDA 12.0, and 9.0 with 13.0. CUDA 12.6 brought no new version. */
static long newest_ptx(int driver_version) {
    int major = driver_version / 1000;
    int minor = driver_version % 1000 / 10;
    if (major == 12 && minor >= 6) minor--;
    return (major - 4) * 10 + (minor > 9 ? 9 : minor);
}

void hk_ptx_lower_version(char *ptx, int driver_version) {
    static const char directive[] = "\n.version ";
    char *number = strstr(ptx, directive);
    if (!number || !driver_version) return;
    number += strlen(directive);
    char *end = NULL;
    long stated = strtol(number, &end, 10) * 10;
    if (*end != '.') return;
    stated += strtol(end + 1, &end, 10);
    long newest = newest_ptx(driver_version);
    if (stated <= newest || newest > 99 || end - number < 3) return;
    memset(number, ' ', (size_t)(end - number));
    number[0] = (char)('0' + newest / 10);
    number[1] = '.';
    number[2] = (char)('0' + newest % 10);
}
