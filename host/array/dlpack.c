#include "array/dlpack.h"
#include <hotkiln/graph.h>

#include <stdlib.h>

#include "array/view.h"
#include "base/error.h"

enum { NO_ORDERING = -1 };

static const uint8_t type_codes[] = {
    [HK_VOID] = DL_UINT,         [HK_BOOL] = DL_BOOL,     [HK_INT8] = DL_INT,
    [HK_INT16] = DL_INT,         [HK_INT32] = DL_INT,     [HK_INT64] = DL_INT,
    [HK_UINT8] = DL_UINT,        [HK_UINT16] = DL_UINT,   [HK_UINT32] = DL_UINT,
    [HK_UINT64] = DL_UINT,       [HK_FLOAT16] = DL_FLOAT, [HK_BFLOAT16] = DL_BFLOAT,
    [HK_FLOAT32] = DL_FLOAT,     [HK_FLOAT64] = DL_FLOAT, [HK_COMPLEX64] = DL_COMPLEX,
    [HK_COMPLEX128] = DL_COMPLEX};

typedef enum consumer_kind { UNORDERED, ON_DEFAULT_STREAM, ON_OWN_STREAM } consumer_kind;

typedef struct outgoing {
    union {
        dl_managed plain;
        dl_versioned versioned;
    };
    hk_array *array;
    consumer_kind consumer;
    int64_t strides[HK_MAX_DIMS];
} outgoing;

static hk_access access_to(const hk_array_info *info) {
    return info->read_only ? HK_ACCESS_READ : HK_ACCESS_WRITE;
}

static void free_export(outgoing *exported) {
    hk_array_release(exported->array);
    free(exported);
}

/* The consumer may still have work on the memory. A stream of its own may be destroyed by now, so
 * only a wait for the whole device covers that. */
static void cover_consumers_work(const hk_array_info *info, consumer_kind consumer) {
    hk_stream *stream = NULL;
    bool needs_wait = consumer == ON_OWN_STREAM;
    if (consumer == ON_DEFAULT_STREAM)
        needs_wait = hk_stream_default(info->device, &stream) != HK_OK ||
                     hk_stream_is_capturing(stream) ||
                     hk_buffer_use(info->buffer, stream, access_to(info)) != HK_OK;
    if (needs_wait) (void)hk_device_synchronize(info->device);
    hk_stream_release(stream);
}

static void delete_export(outgoing *exported) {
    hk_error *callers_error = hk_error_take();
    cover_consumers_work(hk_array_get_info(exported->array), exported->consumer);
    hk_error_restore(callers_error);
    free_export(exported);
}

static void delete_plain(dl_managed *self) { delete_export(self->manager); }
static void delete_versioned(dl_versioned *self) { delete_export(self->manager); }

static int32_t device_type_of(const hk_array_info *info) {
    if (hk_device_get_properties(info->device)->kind == HK_DEVICE_CPU) return DL_CPU;
    if (hk_buffer_kind(info->buffer) == HK_MEMORY_PINNED) return DL_CUDA_HOST;
    return hk_buffer_kind(info->buffer) == HK_MEMORY_MANAGED ? DL_CUDA_MANAGED : DL_CUDA;
}

static hk_status hand_over(const hk_array_info *info, intptr_t consumer, consumer_kind *kind) {
    hk_status status = HK_OK;
    hk_stream *stream = NULL;
    /* A consumer on the host has no stream to order. */
    if (device_type_of(info) != DL_CUDA) HK_TRY(hk_buffer_synchronize(info->buffer));
    if (device_type_of(info) == DL_CPU || consumer == NO_ORDERING) goto done;
    HK_TRY(hk_stream_wrap(info->device, (uintptr_t)consumer, &stream));
    HK_TRY(hk_buffer_use(info->buffer, stream, access_to(info)));
    *kind = hk_stream_native(stream) ? ON_OWN_STREAM : ON_DEFAULT_STREAM;
done:
    hk_stream_release(stream);
    return status;
}

static dl_tensor describe(const hk_array_info *info, int64_t *strides) {
    int64_t element_size = (int64_t)hk_dtype_size(info->dtype);
    int32_t device_type = device_type_of(info);
    bool is_on_host = device_type == DL_CPU || device_type == DL_CUDA_HOST;
    for (int32_t axis = 0; axis < info->ndim; axis++)
        strides[axis] = info->strides[axis] / element_size;
    return (dl_tensor){.data = info->size ? (void *)(uintptr_t)info->address : NULL,
                       .device_type = device_type,
                       .device_id =
                           is_on_host ? 0 : hk_device_get_properties(info->device)->ordinal,
                       .ndim = info->ndim,
                       .type_code = type_codes[info->dtype],
                       .type_bits = (uint8_t)(8 * element_size),
                       .type_lanes = 1,
                       .shape = (int64_t *)info->shape,
                       .strides = strides};
}

hk_status hk_array_to_dlpack(hk_array *array, intptr_t consumer, bool versioned, void **tensor) {
    hk_status status = HK_OK;
    consumer_kind kind = UNORDERED;
    HK_REQUIRE_ARG(tensor);
    *tensor = NULL;
    HK_REQUIRE_ARG(array);
    const hk_array_info *info = hk_array_get_info(array);
    HK_REQUIRE(consumer >= NO_ORDERING, HK_ERROR_VALUE,
               "the consumer's stream is negative, and not -1");
    HK_REQUIRE(versioned || !info->read_only, HK_ERROR_VALUE,
               "DLPack before 1.0 cannot mark an array read-only: export a copy");
    HK_TRY(hand_over(info, consumer, &kind));
    outgoing *exported = calloc(1, sizeof *exported);
    HK_REQUIRE_MEMORY(exported);
    exported->array = hk_array_retain(array);
    exported->consumer = kind;
    dl_tensor described = describe(info, exported->strides);
    if (versioned)
        exported->versioned = (dl_versioned){.major = DL_MAJOR_VERSION,
                                             .manager = exported,
                                             .deleter = delete_versioned,
                                             .flags = info->read_only ? DL_READ_ONLY : 0,
                                             .tensor = described};
    else
        exported->plain = (dl_managed){described, exported, delete_plain};
    *tensor = exported;
done:
    return status;
}

static void release_plain(void *owner) {
    dl_managed *managed = owner;
    if (managed->deleter) managed->deleter(managed);
}

static void release_versioned(void *owner) {
    dl_versioned *managed = owner;
    if (managed->deleter) managed->deleter(managed);
}

/* A tensor of either version. */
typedef struct incoming {
    const dl_tensor *tensor;
    bool read_only;
    outgoing *own; /* if hotkiln made it */
    hk_release_callback release;
    void *owner;
} incoming;

static incoming read_plain(dl_managed *managed) {
    return (incoming){.tensor = &managed->tensor,
                      .own = managed->deleter == delete_plain ? managed->manager : NULL,
                      .release = release_plain,
                      .owner = managed};
}

static incoming read_versioned(dl_versioned *managed) {
    return (incoming){.tensor = &managed->tensor,
                      .read_only = managed->flags & DL_READ_ONLY,
                      .own = managed->deleter == delete_versioned ? managed->manager : NULL,
                      .release = release_versioned,
                      .owner = managed};
}

static hk_status read_dtype(const dl_tensor *tensor, hk_dtype *dtype) {
    for (hk_dtype each = HK_BOOL; each < HK_COUNT(type_codes) && tensor->type_lanes == 1; each++) {
        *dtype = each;
        if (type_codes[each] == tensor->type_code && 8 * hk_dtype_size(each) == tensor->type_bits)
            return HK_OK;
    }
    return hk_fail(HK_ERROR_TYPE,
                   "no dtype matches the DLPack type of code %d, %d bits and %d lanes",
                   tensor->type_code, tensor->type_bits, tensor->type_lanes);
}

static hk_status read_view(const dl_tensor *tensor, hk_view *view) {
    hk_status status = HK_OK;
    hk_dtype dtype = HK_VOID;
    int64_t strides[HK_MAX_DIMS] = {0};
    HK_TRY(read_dtype(tensor, &dtype));
    HK_TRY(hk_view_init(view, dtype, tensor->ndim, tensor->shape, NULL));
    if (!tensor->strides) goto done;
    for (int32_t axis = 0; axis < tensor->ndim; axis++)
        if (__builtin_mul_overflow(tensor->strides[axis], hk_dtype_size(dtype), &strides[axis]))
            strides[axis] = INT64_MAX; /* refused below, if it is ever stepped */
    HK_TRY(hk_view_init(view, dtype, tensor->ndim, tensor->shape, strides));
done:
    return status;
}

static hk_status read_memory_kind(const dl_tensor *tensor, const hk_device_properties *device,
                                  hk_memory_kind *kind) {
    int32_t type = tensor->device_type;
    if (type != DL_CUDA && type != DL_CUDA_HOST && type != DL_CUDA_MANAGED)
        return hk_fail(HK_ERROR_VALUE, "DLPack device type %d is neither the host nor CUDA", type);
    if (device->kind != HK_DEVICE_GPU || (type == DL_CUDA && tensor->device_id != device->ordinal))
        return hk_fail(HK_ERROR_VALUE, "the tensor is on gpu:%d but the stream is on %s",
                       tensor->device_id, device->id);
    *kind = type == DL_CUDA        ? HK_MEMORY_DEVICE
            : type == DL_CUDA_HOST ? HK_MEMORY_PINNED
                                   : HK_MEMORY_MANAGED;
    return HK_OK;
}

static hk_status import_tensor(hk_stream *stream, const incoming *source, hk_array **array) {
    hk_status status = HK_OK;
    const hk_device_properties *device = hk_device_get_properties(hk_stream_device(stream));
    const dl_tensor *tensor = source->tensor;
    uint64_t address = (uintptr_t)tensor->data + tensor->byte_offset;
    hk_memory_kind kind = HK_MEMORY_DEVICE;
    hk_view view;
    HK_TRY(read_view(tensor, &view));
    if (tensor->device_type == DL_CPU ||
        (tensor->device_type == DL_CUDA_HOST && device->kind != HK_DEVICE_GPU)) {
        HK_TRY(hk_array_from_host(stream, (const void *)(uintptr_t)address, view.dtype, view.ndim,
                                  view.shape, view.strides, array));
        source->release(source->owner);
    } else {
        HK_TRY(read_memory_kind(tensor, device, &kind));
        HK_TRY(hk_array_wrap(stream, kind, address, view.dtype, view.ndim, view.shape, view.strides,
                             source->read_only, source->release, source->owner, array));
    }
done:
    return status;
}

hk_status hk_array_from_dlpack(hk_stream *stream, void *tensor, bool versioned, hk_array **array) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(array);
    *array = NULL;
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(tensor);
    uint32_t major = versioned ? ((const dl_versioned *)tensor)->major : DL_MAJOR_VERSION;
    HK_REQUIRE(major == DL_MAJOR_VERSION, HK_ERROR_VALUE,
               "the tensor is of DLPack %u, and hotkiln reads DLPack %d", major, DL_MAJOR_VERSION);
    const incoming source = versioned ? read_versioned(tensor) : read_plain(tensor);
    /* An array of our own comes back as itself, with what its buffer knows of streams. */
    if (source.own && hk_array_get_info(source.own->array)->device == hk_stream_device(stream)) {
        *array = hk_array_retain(source.own->array);
        free_export(source.own);
    } else {
        HK_TRY(import_tensor(stream, &source, array));
    }
done:
    return status;
}
