/* Tensor maps: how the copy engine of sm_90 and later (TMA) is told about an array. */
#ifndef HOTKILN_TENSOR_MAP_H
#define HOTKILN_TENSOR_MAP_H

#include <hotkiln/dtype.h>
#include <hotkiln/memory.h>

enum { HK_TENSOR_MAP_MAX_DIMS = 5 };

/* A CUtensorMap. Pass it by value, to a __grid_constant__ parameter that is aligned to 64 bytes. It
 * does not hold its buffer: pass that too, so that the launch is ordered with the buffer's users.
 */
typedef struct hk_tensor_map {
    uint64_t words[16];
} hk_tensor_map;

/* The last axis is contiguous. What a tile has past an edge of the array is read as zeros. */
typedef struct hk_tensor_map_options {
    size_t struct_size;
    hk_dtype dtype; /* any but the complex ones; the default is HK_UINT8 */
    int32_t ndim;
    uint64_t offset;                       /* of the first element, which is aligned to 16 bytes */
    int64_t shape[HK_TENSOR_MAP_MAX_DIMS]; /* from 1 to 2^32 */
    int64_t strides[HK_TENSOR_MAP_MAX_DIMS]; /* bytes, in multiples of 16; the last is not read */
    int64_t tile[HK_TENSOR_MAP_MAX_DIMS];    /* what one copy moves: from 1 to 256 */
    int32_t swizzle; /* 0, or 32, 64 or 128 and no less than the bytes in a tile's row */
} hk_tensor_map_options;

HK_API void hk_tensor_map_options_init_sized(hk_tensor_map_options *options, size_t size);
#define hk_tensor_map_options_init(options)                                                        \
    hk_tensor_map_options_init_sized(options, sizeof(hk_tensor_map_options))

/* HK_ERROR_DEVICE if the buffer's device has no such engine. */
HK_API hk_status hk_buffer_tensor_map(const hk_buffer *buffer, const hk_tensor_map_options *options,
                                      hk_tensor_map *map);

#endif
