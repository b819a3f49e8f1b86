/* Checking one argument of a launch against its parameter, and converting it. */
#ifndef HK_CORE_ARGUMENT_H
#define HK_CORE_ARGUMENT_H

#include <hotkiln/launch.h>

#include "core/module.h"

typedef struct hk_binding {
    hk_kernel *kernel;
    size_t index;
    const hk_parameter *parameter;
    const hk_arg *arg;
} hk_binding;

static inline hk_binding hk_binding_of(hk_kernel *kernel, const hk_arg *args, size_t index) {
    return (hk_binding){kernel, index, &kernel->signature->parameters[index], &args[index]};
}

/* Room for any converted value. */
typedef struct hk_slot {
    uint64_t words[2];
} hk_slot;

/* Points `*value` at the bytes for the kernel: in `slot`, or the argument's own. Host memory for a
 * pointer is checked, but its slot is left to hk_host_arguments_upload. */
hk_status hk_bind(const hk_binding *binding, hk_slot *slot, void **value);

hk_status hk_check_alignment(const hk_binding *binding, uint64_t address);

/* Whether the parameter takes the argument's address rather than its bytes. */
static inline bool hk_takes_address(const hk_parameter *parameter) {
    return parameter->kind == HK_PARAMETER_POINTER ||
           (parameter->kind == HK_PARAMETER_SIZED && parameter->size == sizeof(uint64_t));
}

/* For a loaded image, only the argument can tell. */
static inline hk_access hk_access_of(const hk_parameter *parameter, const hk_arg *arg) {
    return parameter->is_const || (arg->flags & HK_ARG_READ_ONLY) ? HK_ACCESS_READ
                                                                  : HK_ACCESS_WRITE;
}

/* Names the kernel, the parameter and both types, and then gives the reason if there is one. */
void hk_set_refusal(const hk_binding *binding, const char *format, ...) HK_PRINTF(2);
#define hk_refuse(binding, status, ...) (hk_set_refusal(binding, __VA_ARGS__), (status))

hk_status hk_refuse_argument_count(hk_kernel *kernel, size_t arg_count);

#endif
