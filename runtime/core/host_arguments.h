/* Host arrays given for pointers: copied in before a launch, and back after it. Arrays that overlap
 * share one buffer, so the kernel sees the aliasing that the host has. */
#ifndef HK_CORE_HOST_ARGUMENTS_H
#define HK_CORE_HOST_ARGUMENTS_H

#include "core/argument.h"

/* Start from {0}. */
typedef struct hk_host_arguments {
    struct hk_host_array *arrays;
    size_t count;
} hk_host_arguments;

/* Puts the device address of each in its slot. */
hk_status hk_host_arguments_upload(hk_host_arguments *hosts, hk_kernel *kernel, hk_stream *stream,
                                   const hk_arg *args, hk_slot *slots);

hk_status hk_host_arguments_download(const hk_host_arguments *hosts, hk_stream *stream);
void hk_host_arguments_free(hk_host_arguments *hosts);

#endif
