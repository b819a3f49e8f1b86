/* Loaded modules and their kernels. */
#ifndef HK_CPU_DEVICE_MODULES_H
#define HK_CPU_DEVICE_MODULES_H

#include "cpu/device/device.h"

/* Lives as long as its module. */
struct cu_function {
    cu_module *module;
    cu_context *context;
    const hk_cpu_kernel *kernel;
    const hk_cpu_kernel_info *info;
    int max_dynamic_shared;
    int shared_carveout;
    char symbol[];
};

/* These need the lock. */
void hk_cpu_module_retain(cu_module *module);
void hk_cpu_module_release(cu_module *module);

#endif
