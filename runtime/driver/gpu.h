/* Finding NVIDIA's driver. */
#ifndef HK_DRIVER_GPU_H
#define HK_DRIVER_GPU_H

#include "base/list.h"
#include "driver/driver.h"

/* Fills `driver` from the first of `files` that is a real driver, and initialises it.
 * `gpu_is_present` decides whether finding none is HK_ERROR_DEVICE or HK_ERROR_NO_GPU. */
hk_status hk_gpu_driver_load(const hk_list *files, bool gpu_is_present, hk_driver *driver);

#endif
