/* The seam inside the CPU device: cpu/exec/ runs PTX, and cpu/device/ gives it memory and an order
 * to run in. A global address is the host address of the same byte. */
#ifndef HK_CPU_EXECUTOR_H
#define HK_CPU_EXECUTOR_H

#include <hotkiln/status.h>
#include <stdatomic.h>

enum {
    HK_CPU_SM = 80,
    HK_CPU_MAX_THREADS_PER_BLOCK = 1024,
    HK_CPU_MAX_SHARED_PER_BLOCK = 163 * 1024,
    HK_MAX_LOCAL_BYTES = 512 << 10, /* of a thread, over all its calls */
    HK_CPU_POISON_BYTE = 0xFF       /* a NaN in every floating type */
};

/* Decoded code with its own __device__ and __constant__ variables. */
typedef struct hk_cpu_code hk_cpu_code;
typedef struct hk_cpu_kernel hk_cpu_kernel;

typedef struct hk_cpu_range {
    uint64_t address;
    uint64_t size;
} hk_cpu_range;

/* What has been written of an allocation, for kernels that find hazards. Start from {0}. */
typedef struct hk_cpu_history {
    atomic_bool all_written; /* or it may be: other kernels have touched it, or the host can */
    _Atomic(uint64_t) copied_begin, copied_end; /* addresses around all copies and fills */
    _Atomic(uint8_t *) written; /* bit for bit, by such kernels; NULL, or the owner's to free */
} hk_cpu_history;

typedef struct hk_cpu_variable {
    const char *symbol;
    hk_cpu_range range;
} hk_cpu_variable;

typedef struct hk_cpu_kernel_info {
    size_t parameter_count;
    const hk_cpu_range *parameters; /* `address` is the offset in the parameter block */
    uint32_t parameter_bytes;
    uint32_t max_threads_per_block;
    uint32_t registers;
    uint32_t static_shared;
    uint32_t local_memory;
    uint32_t constant_memory;
} hk_cpu_kernel_info;

typedef struct hk_cpu_launch {
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t dynamic_shared;
    bool cooperative;
    const void *parameters;     /* the parameter block */
    const hk_cpu_range *memory; /* all global memory, variables included: sorted, disjoint */
    size_t memory_count;
    hk_cpu_history *const *histories; /* of each range; NULL if all count as written */
    uint32_t multiprocessors;
    uint32_t threads; /* host threads to use at most, the caller's included */
    uint64_t seed;    /* varies the order of warps and blocks */
} hk_cpu_launch;

/* Parses, links and decodes NUL-terminated PTX texts. HK_ERROR_COMPILE names what is refused.
 * Code that finds hazards also faults on races, uninitialised memory and divergent barriers. */
hk_status hk_cpu_code_load(const char *const *texts, size_t count, bool finds_hazards,
                           hk_cpu_code **code);
void hk_cpu_code_free(hk_cpu_code *code);

const hk_cpu_variable *hk_cpu_code_variables(const hk_cpu_code *code, size_t *count);

/* NULL if there is no such kernel. Lives as long as the code. */
const hk_cpu_kernel *hk_cpu_code_kernel(const hk_cpu_code *code, const char *symbol);
const hk_cpu_kernel_info *hk_cpu_kernel_get_info(const hk_cpu_kernel *kernel);

/* Runs a whole grid. The calling thread polls for an interrupt, delivers printf output, and gets
 * the error: HK_ERROR_KERNEL_FAULT, HK_ERROR_INTERRUPTED or HK_ERROR_OUT_OF_MEMORY. */
hk_status hk_cpu_kernel_run(const hk_cpu_kernel *kernel, const hk_cpu_launch *launch);

/* The heap behind malloc in kernels. Once it is in use it stays as it is, and a larger size fails.
 */
uint64_t hk_heap_size(void);
bool hk_heap_resize(uint64_t size);

#endif
