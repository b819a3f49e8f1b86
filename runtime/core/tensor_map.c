#include <hotkiln/tensor_map.h>
#include <inttypes.h>

#include "base/options.h"
#include "core/buffer.h"
#include "core/context.h"

enum { ALIGNMENT = 16, MOST_TILE = 256, LEAST_SM = 90 };

static const int64_t MOST_EXTENT = (int64_t)1 << 32, STRIDE_LIMIT = (int64_t)1 << 40;

void hk_tensor_map_options_init_sized(hk_tensor_map_options *options, size_t size) {
    const hk_tensor_map_options defaults = {.dtype = HK_UINT8};
    hk_options_write(options, size, &defaults, sizeof defaults);
}

/* -1 if there is none. */
static int native_type(hk_dtype dtype) {
    switch (dtype) {
    case HK_BOOL:
    case HK_INT8:
    case HK_UINT8: return CU_TENSOR_MAP_DATA_TYPE_UINT8;
    case HK_INT16:
    case HK_UINT16: return CU_TENSOR_MAP_DATA_TYPE_UINT16;
    case HK_INT32: return CU_TENSOR_MAP_DATA_TYPE_INT32;
    case HK_UINT32: return CU_TENSOR_MAP_DATA_TYPE_UINT32;
    case HK_INT64: return CU_TENSOR_MAP_DATA_TYPE_INT64;
    case HK_UINT64: return CU_TENSOR_MAP_DATA_TYPE_UINT64;
    case HK_FLOAT16: return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    case HK_BFLOAT16: return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    case HK_FLOAT32: return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    case HK_FLOAT64: return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
    default: return -1;
    }
}

static int native_swizzle(int32_t bytes) {
    switch (bytes) {
    case 0: return CU_TENSOR_MAP_SWIZZLE_NONE;
    case 32: return CU_TENSOR_MAP_SWIZZLE_32B;
    case 64: return CU_TENSOR_MAP_SWIZZLE_64B;
    case 128: return CU_TENSOR_MAP_SWIZZLE_128B;
    default: return -1;
    }
}

/* The driver refuses the same without saying why, and knows nothing of the buffer's end. */
static hk_status check_options(const hk_buffer *buffer, const hk_tensor_map_options *options) {
    hk_status status = HK_OK;
    HK_REQUIRE(native_type(options->dtype) >= 0, HK_ERROR_TYPE,
               "a tensor map's dtype must be bool, an integer or a real float");
    HK_REQUIRE(options->ndim >= 1 && options->ndim <= HK_TENSOR_MAP_MAX_DIMS, HK_ERROR_VALUE,
               "a tensor map has from 1 to %d dimensions, not %d", HK_TENSOR_MAP_MAX_DIMS,
               options->ndim);
    const int last = options->ndim - 1;
    const int64_t size = (int64_t)hk_dtype_size(options->dtype);
    uint64_t reach = (uint64_t)size;
    bool overflows = false;
    for (int axis = 0; axis <= last; axis++) {
        const int64_t extent = options->shape[axis], tile = options->tile[axis];
        const int64_t stride = axis == last ? size : options->strides[axis];
        HK_REQUIRE(extent >= 1 && extent <= MOST_EXTENT && tile >= 1 && tile <= MOST_TILE,
                   HK_ERROR_VALUE,
                   "axis %d of a tensor map has an extent of %" PRId64 " and a tile of %" PRId64
                   ", which must be from 1 to 2^32 and from 1 to %d",
                   axis, extent, tile, MOST_TILE);
        HK_REQUIRE(axis == last ||
                       (stride >= 0 && stride < STRIDE_LIMIT && stride % ALIGNMENT == 0),
                   HK_ERROR_VALUE,
                   "axis %d of a tensor map has a stride of %" PRId64
                   " bytes, which must be a multiple of 16 from 0 to below 2^40: pad the array",
                   axis, stride);
        uint64_t span = 0;
        overflows |= __builtin_mul_overflow(extent - 1, stride, &span);
        overflows |= __builtin_add_overflow(reach, span, &reach);
    }
    HK_REQUIRE(!overflows && hk_buffer_has_range(buffer, options->offset, reach), HK_ERROR_VALUE,
               "the tensor map reaches past its buffer of %" PRIu64 " bytes", buffer->size);
    HK_REQUIRE((buffer->address + options->offset) % ALIGNMENT == 0, HK_ERROR_VALUE,
               "a tensor map's first element must be aligned to 16 bytes");
    const int64_t row = options->tile[last] * size;
    HK_REQUIRE(row % ALIGNMENT == 0, HK_ERROR_VALUE,
               "a row of the tile has %" PRId64 " bytes, which must be a multiple of 16", row);
    HK_REQUIRE(native_swizzle(options->swizzle) >= 0 &&
                   (!options->swizzle || row <= options->swizzle),
               HK_ERROR_VALUE,
               "swizzle is %d, but must be 0, or 32, 64 or 128 and no less than the %" PRId64
               " bytes in a row of the tile",
               options->swizzle, row);
done:
    return status;
}

static hk_status encode(const hk_buffer *buffer, const hk_tensor_map_options *options,
                        hk_tensor_map *map) {
    uint64_t shape[HK_TENSOR_MAP_MAX_DIMS] = {0}, strides[HK_TENSOR_MAP_MAX_DIMS] = {0};
    uint32_t tile[HK_TENSOR_MAP_MAX_DIMS] = {0}, steps[HK_TENSOR_MAP_MAX_DIMS] = {0};
    /* The driver counts from the contiguous axis, and has no stride for that. */
    for (int i = 0, axis = options->ndim - 1; axis >= 0; i++, axis--) {
        shape[i] = (uint64_t)options->shape[axis];
        tile[i] = (uint32_t)options->tile[axis];
        steps[i] = 1;
        if (i) strides[i - 1] = (uint64_t)options->strides[axis];
    }
    _Alignas(128) cu_tensor_map aligned = {{0}};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes the address as a pointer */
    void *first = (void *)(uintptr_t)(buffer->address + options->offset);
    hk_status status =
        HK_CALL(buffer->device, tensor_map_encode, &aligned, native_type(options->dtype),
                (uint32_t)options->ndim, first, shape, strides, tile, steps,
                CU_TENSOR_MAP_INTERLEAVE_NONE, native_swizzle(options->swizzle),
                CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (status == HK_OK) memcpy(map, &aligned, sizeof *map);
    return status;
}

hk_status hk_buffer_tensor_map(const hk_buffer *buffer, const hk_tensor_map_options *options,
                               hk_tensor_map *map) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    hk_tensor_map_options read;
    HK_REQUIRE_ARG(map);
    *map = (hk_tensor_map){{0}};
    HK_REQUIRE_ARG(buffer);
    HK_REQUIRE_ARG(options);
    hk_tensor_map_options_init(&read);
    HK_TRY(hk_options_read(&read, options, "hk_tensor_map_options"));
    HK_TRY(check_options(buffer, &read));
    hk_device *device = buffer->device;
    HK_REQUIRE(device->properties.sm >= LEAST_SM && device->driver->tensor_map_encode,
               HK_ERROR_DEVICE, "%s has no tensor maps: they need sm_90 and a driver for CUDA 12",
               device->id);
    HK_TRY(hk_enter(device, &scope));
    HK_TRY(encode(buffer, &read, map));
done:
    hk_leave(&scope);
    return status;
}
