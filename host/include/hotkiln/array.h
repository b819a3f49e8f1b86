/* Arrays: a typed, strided view of a buffer. */
#ifndef HOTKILN_ARRAY_H
#define HOTKILN_ARRAY_H

#include <hotkiln/launch.h>

#define HK_MAX_DIMS 32

typedef struct hk_array hk_array;

/* Shapes are in C order. Strides are in bytes, as in NumPy; NULL strides mean contiguous. */

/* Only ever grows. */
typedef struct hk_array_info {
    hk_dtype dtype;
    int32_t ndim;
    const int64_t *shape;
    const int64_t *strides;
    int64_t size;     /* elements */
    uint64_t address; /* of the first element */
    hk_buffer *buffer;
    hk_device *device;
    bool contiguous;
    bool read_only;
} hk_array_info;

HK_API hk_status hk_array_empty(hk_stream *stream, hk_memory_kind memory, hk_dtype dtype,
                                int32_t ndim, const int64_t *shape, hk_array **array);

/* `value` points to one element of `dtype`; NULL gives zeros. */
HK_API hk_status hk_array_full(hk_stream *stream, hk_memory_kind memory, hk_dtype dtype,
                               int32_t ndim, const int64_t *shape, const void *value,
                               hk_array **array);

/* A contiguous copy in device memory. */
HK_API hk_status hk_array_from_host(hk_stream *stream, const void *data, hk_dtype dtype,
                                    int32_t ndim, const int64_t *shape, const int64_t *strides,
                                    hk_array **array);

/* A view whose first element is `offset` bytes into the buffer. It must lie inside the buffer. */
HK_API hk_status hk_array_from_buffer(hk_buffer *buffer, uint64_t offset, hk_dtype dtype,
                                      int32_t ndim, const int64_t *shape, const int64_t *strides,
                                      bool read_only, hk_array **array);

/* A view of another library's memory, as hk_buffer_wrap. `address` is the first element's. */
HK_API hk_status hk_array_wrap(hk_stream *stream, hk_memory_kind memory, uint64_t address,
                               hk_dtype dtype, int32_t ndim, const int64_t *shape,
                               const int64_t *strides, bool read_only, hk_release_callback release,
                               void *owner, hk_array **array);

HK_API hk_array *hk_array_retain(hk_array *array);
HK_API void hk_array_release(hk_array *array);

/* Valid as long as the array, and so are the handles in it. */
HK_API const hk_array_info *hk_array_get_info(const hk_array *array);

/* Blocks until `data`, which has room for `size` bytes, holds the elements in C order. */
HK_API hk_status hk_array_to_host(hk_stream *stream, const hk_array *array, uint64_t size,
                                  void *data);

/* Copies `source` into `target`, which has the same shape, converting as NumPy's astype does. */
HK_API hk_status hk_array_assign(hk_stream *stream, hk_array *target, const hk_array *source);

/* A contiguous array of `dtype`: a copy, or `array` itself if it is one already and `copy` is
 * false. */
HK_API hk_status hk_array_astype(hk_stream *stream, hk_array *array, hk_dtype dtype, bool copy,
                                 hk_array **result);

HK_API hk_arg hk_arg_array(const hk_array *array);

/* DLPack. `tensor` is a DLManagedTensorVersioned, or a DLManagedTensor if `versioned` is false. */

/* Orders the CUstream `consumer` after the work on the array; -1 skips that. The consumer calls the
 * tensor's deleter. */
HK_API hk_status hk_array_to_dlpack(hk_array *array, intptr_t consumer, bool versioned,
                                    void **tensor);

/* Takes a tensor that is ready in the order of `stream`, and on success owns it. */
HK_API hk_status hk_array_from_dlpack(hk_stream *stream, void *tensor, bool versioned,
                                      hk_array **array);

#endif
