/* Makes the Nth operation of a kind fail. The linker routes the library's calls here. */
#ifndef HK_TESTS_FAULTS_INJECTOR_H
#define HK_TESTS_FAULTS_INJECTOR_H

#include <hotkiln/device.h>

typedef enum fault_kind {
    HOST_ALLOCATION,   /* by the library, above the driver table */
    DRIVER_ALLOCATION, /* of host memory by the CPU device, below that table */
    DEVICE_ALLOCATION, /* the later ones fail too, or a second attempt would hide it */
    DRIVER_CALL,
    FILE_OPERATION,
    FAULT_KIND_COUNT
} fault_kind;

/* Puts the injector between the library and the device's driver. */
void inject_into(hk_device *device);

/* `nth` counts from 1. */
void arm(fault_kind kind, uint64_t nth);

/* Gives how many operations of the kind there were. */
uint64_t disarm(void);

#endif
