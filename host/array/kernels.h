/* The launches of kernel_src/array/. */
#ifndef HK_ARRAY_KERNELS_H
#define HK_ARRAY_KERNELS_H

#include <hotkiln/array.h>

#include "builtin/builtin.h"

extern const hk_family hk_fill_family;

/* Repeats an element through a whole buffer that hotkiln allocated. NULL gives zeros. */
hk_status hk_fill_buffer(hk_stream *stream, hk_buffer *buffer, const void *element, size_t size);

/* The arrays have one shape, are not empty and do not overlap. */
hk_status hk_copy_elements(hk_stream *stream, const hk_array_info *target,
                           const hk_array_info *source);

#endif
