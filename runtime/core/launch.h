/* A launch whose arguments are checked and bound. */
#ifndef HK_CORE_LAUNCH_H
#define HK_CORE_LAUNCH_H

#include "core/argument.h"

typedef struct hk_launch {
    hk_kernel *kernel;
    hk_stream *stream;
    const hk_launch_options *options;
    const hk_arg *args;
    size_t arg_count;
    hk_slot *slots;
    void **values;
} hk_launch;

/* Queues it, or records it if its stream is capturing. Needs the device's context. */
hk_status hk_launch_run(const hk_launch *call);

#endif
