/* The CPU device's settings, from the environment. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/threads.h"
#include "cpu/device/device.h"

static hk_cpu_settings settings;

/* Leaves `value` alone if the variable is unset or empty. */
static hk_status read_number(const char *name, uint64_t least, uint64_t most, uint64_t *value) {
    const char *text = getenv(name);
    if (!text || !*text) return HK_OK;
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || errno || number < least || number > most)
        return hk_fail(HK_ERROR_VALUE,
                       "%s is \"%.40s\": set it to a whole number from %" PRIu64 " to %" PRIu64
                       ", or unset it",
                       name, text, least, most);
    *value = number;
    return HK_OK;
}

hk_status hk_cpu_settings_load(void) {
    hk_status status = HK_OK;
    /* Every byte handed out is written, so asking for all of the host's would kill the process. */
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 2;
    size_t cores = hk_core_count();
    settings = (hk_cpu_settings){.devices = 1,
                                 .threads = cores < HK_MAX_THREADS ? cores : HK_MAX_THREADS,
                                 .memory = memory,
                                 .host_memory = memory,
                                 .pools = 1};
    HK_TRY(read_number("HOTKILN_CPU_DEVICES", 1, HK_CPU_MAX_DEVICES, &settings.devices));
    HK_TRY(read_number("HOTKILN_CPU_THREADS", 1, HK_MAX_THREADS, &settings.threads));
    HK_TRY(read_number("HOTKILN_CPU_SEED", 0, UINT64_MAX, &settings.seed));
    HK_TRY(read_number("HOTKILN_CPU_MEMORY", 1, UINT64_C(1) << 48, &settings.memory));
    HK_TRY(read_number("HOTKILN_CPU_POOLS", 0, 1, &settings.pools));
done:
    return status;
}

const hk_cpu_settings *hk_cpu_get_settings(void) { return &settings; }
