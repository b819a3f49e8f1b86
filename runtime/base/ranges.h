/* Named ranges on a profiler's timeline, by NVTX. With no profiler, each costs a load. */
#ifndef HK_BASE_RANGES_H
#define HK_BASE_RANGES_H

/* Ranges nest, on each thread. */
void hk_range_begin(const char *name);
void hk_range_end(void);

#endif
