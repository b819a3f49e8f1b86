/* Named ranges on a profiler's timeline, by NVTX. */
#ifndef HK_BASE_RANGES_H
#define HK_BASE_RANGES_H

/* Makes the rest of the function a range of its name. It comes before any `goto`. */
#define HK_PROFILE_FUNCTION()                                                                      \
    __attribute__((cleanup(hk_range_end), unused)) const char *const profiled =                    \
        hk_range_begin(__func__)

const char *hk_range_begin(const char *name);
void hk_range_end(const char *const *name);

#endif
