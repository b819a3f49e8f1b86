/* Modules and kernels as the rest of core/ sees them. */
#ifndef HK_CORE_MODULE_H
#define HK_CORE_MODULE_H

#include <hotkiln/module.h>

#include "base/map.h"
#include "core/disposal.h"
#include "jit/signature.h"

struct hk_module {
    hk_disposal disposal;
    hk_refcount references; /* its kernels' too */
    hk_device *device;
    cu_module *native;
    hk_usage usage; /* launches read it; any other use of a global writes it */
    pthread_mutex_t lock;
    hk_map kernels;           /* by symbol */
    struct hk_checks *checks; /* NULL unless it is in checked mode */
    bool launches_kernels;    /* it is linked with CUDA's device runtime */
    size_t program_count;
    hk_program *programs[];
};

/* Owned by its module, so there is one for each function. */
struct hk_kernel {
    hk_module *module;
    cu_function *native;
    hk_program *program;
    const hk_signature *signature;
    hk_kernel_properties attributes;
    _Atomic(uint64_t) allowed_shared; /* the dynamic shared memory that needs no opting in */
    _Atomic(const hk_parameter_details *) details;
    atomic_uint warned_notes;
};

void hk_kernel_free(void *kernel);

/* Lets launches have `shared` bytes of dynamic shared memory, or names the limit. Needs the
 * device's context. */
hk_status hk_kernel_allow_shared(hk_kernel *kernel, uint64_t shared);

/* The first call may compile. Fields that cannot be had are NULL or 0. */
const hk_parameter_details *hk_kernel_parameter_details(hk_kernel *kernel, size_t index);

#endif
