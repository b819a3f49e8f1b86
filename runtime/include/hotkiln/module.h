/* A module is a program loaded on a device. */
#ifndef HOTKILN_MODULE_H
#define HOTKILN_MODULE_H

#include <hotkiln/memory.h>

typedef struct hk_module hk_module;
typedef struct hk_kernel hk_kernel;

/* Compiles for the device and loads. Each module has globals of its own. `options` may be NULL. */
HK_API hk_status hk_module_compile(hk_device *device, const char *source,
                                   const hk_compile_options *options, hk_module **module);
HK_API hk_status hk_module_compile_file(hk_device *device, const char *path,
                                        const hk_compile_options *options, hk_module **module);

HK_API hk_status hk_module_load(hk_device *device, hk_program *program, hk_module **module);

/* Links programs that were compiled with `relocatable`, and loads the result. If they launch
 * kernels themselves, CUDA's libcudadevrt.a is found and linked in. */
HK_API hk_status hk_module_link(hk_device *device, hk_program *const *programs, size_t count,
                                hk_module **module);

HK_API hk_module *hk_module_retain(hk_module *module);
HK_API void hk_module_release(hk_module *module);

/* Borrowed: valid as long as the module. A linked module has several programs. */
HK_API hk_device *hk_module_device(const hk_module *module);
HK_API size_t hk_module_program_count(const hk_module *module);
HK_API hk_program *hk_module_program(const hk_module *module, size_t index);

/* `name` is as in the source ("axpy", "ns::axpy", "scale<float>"), or the mangled symbol. */
HK_API hk_status hk_module_kernel(hk_module *module, const char *name, hk_kernel **kernel);

/* The memory of a __device__ or __constant__ variable. Work on the buffer is ordered with launches
 * of the module's kernels on any stream. Launches on two streams do not wait for each other. */
HK_API hk_status hk_module_global(hk_module *module, const char *name, hk_buffer **buffer);

HK_API hk_kernel *hk_kernel_retain(hk_kernel *kernel);
HK_API void hk_kernel_release(hk_kernel *kernel);

/* Only ever grows. */
typedef struct hk_kernel_properties {
    const char *name;
    const char *signature; /* "axpy(float, const float *, float *, int)" */
    uint64_t parameter_count;
    int32_t registers;
    int32_t max_threads_per_block;
    uint64_t static_shared;
    uint64_t max_dynamic_shared; /* the most that a launch can ask for */
    uint64_t local_memory;
    uint64_t constant_memory;
    bool checked;                 /* it was loaded in checked mode, and has the checks */
    const char *const *unchecked; /* in checked mode, what it does that cannot be checked */
    uint64_t unchecked_count;
} hk_kernel_properties;

HK_API const hk_kernel_properties *hk_kernel_get_properties(const hk_kernel *kernel);

/* Only ever grows. */
typedef struct hk_kernel_parameter {
    size_t struct_size;
    const char *type; /* "const float4 *"; valid as long as the kernel */
    uint32_t size;
    uint32_t alignment; /* among the kernel's parameters */
    bool is_pointer;
    hk_dtype dtype; /* of it or of what it points to; HK_VOID for a struct, or if unknown */
    uint32_t lanes; /* 4 for float4, else 1 */
} hk_kernel_parameter;

/* Set `parameter->struct_size` first. */
HK_API hk_status hk_kernel_get_parameter(const hk_kernel *kernel, size_t index,
                                         hk_kernel_parameter *parameter);

/* As hk_program_get_resources. */
HK_API hk_status hk_kernel_get_resources(const hk_kernel *kernel, hk_kernel_resources *resources);

/* An attribute, by its number in CUDA's CUfunction_attribute, up to 15. */
HK_API hk_status hk_kernel_attribute(hk_kernel *kernel, int32_t attribute, int32_t *value);
HK_API hk_status hk_kernel_set_attribute(hk_kernel *kernel, int32_t attribute, int32_t value);

/* How many blocks of that size one multiprocessor holds at a time. */
HK_API hk_status hk_kernel_occupancy(hk_kernel *kernel, int64_t block_size, uint64_t shared,
                                     int32_t *blocks);

/* The block size that keeps the most threads on a multiprocessor. */
HK_API hk_status hk_kernel_best_block_size(hk_kernel *kernel, uint64_t shared, int32_t *block_size);

/* For libraries of kernels: a device keeps a kernel for the life of the process under any address
 * (`family`) and integer. Both return a borrowed handle. hk_device_kept_kernel gives NULL on a
 * miss; hk_device_keep_kernel gives the earlier kernel if another thread was first. */
HK_API hk_kernel *hk_device_kept_kernel(hk_device *device, const void *family, uint64_t variant);
HK_API hk_status hk_device_keep_kernel(hk_device *device, const void *family, uint64_t variant,
                                       hk_kernel *kernel, hk_kernel **kept);

#endif
