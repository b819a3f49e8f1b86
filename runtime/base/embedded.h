/* The files of kernel_src/, which the build turns into strings. Names are relative to the folder.
 */
#ifndef HK_BASE_EMBEDDED_H
#define HK_BASE_EMBEDDED_H

#include <hotkiln/program.h>

/* kernel_src/std/: "stdint.h" */
extern const hk_header hk_std_headers[];
extern const size_t hk_std_headers_count;

/* The rest: "lib/types.cuh" */
extern const hk_header hk_kernel_sources[];
extern const size_t hk_kernel_sources_count;

#endif
