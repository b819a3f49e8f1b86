/* Loading and launching in checked mode. Everything here needs the device's context. */
#ifndef HK_CORE_CHECKED_H
#define HK_CORE_CHECKED_H

#include "check/plan.h"
#include "core/launch.h"

/* What a checked module has besides. */
typedef struct hk_checks {
    hk_plan *plan;
    cu_address launch_variable; /* HK_LAUNCH_SYMBOL */
    pthread_mutex_t lock;       /* from writing that variable to launching */
} hk_checks;

/* checked_module.c */

/* Before loading. Leaves `module->checks` NULL if the module is not to be checked. */
hk_status hk_checks_create(hk_module *module);
hk_status hk_checks_find_variables(hk_module *module);
void hk_checks_free(hk_module *module);

/* Tells the kernel's attributes, and the user, what is left unchecked. */
hk_status hk_checks_add_kernel(hk_kernel *kernel);

/* Warns, once for each kernel, of these CHECK_NOTE_*. */
void hk_checks_warn(hk_kernel *kernel, unsigned notes);

/* checked_launch.c */

/* Prepares the checks, calls `enqueue`, and waits for the verdict. */
hk_status hk_launch_checked(const hk_launch *call, hk_status (*enqueue)(const hk_launch *call));

#endif
