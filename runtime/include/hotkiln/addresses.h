/* Copies and fills by raw address, for code that manages its own memory as it would with CUDA.
 *
 * No buffer is known here, so ordering the work with other streams is up to the caller. All of it
 * is asynchronous, but for pageable host memory, which is done with when the call returns. */
#ifndef HOTKILN_ADDRESSES_H
#define HOTKILN_ADDRESSES_H

#include <hotkiln/stream.h>

HK_API hk_status hk_address_upload(hk_stream *stream, uint64_t target, const void *source,
                                   uint64_t size);
HK_API hk_status hk_address_download(hk_stream *stream, uint64_t source, uint64_t size,
                                     void *target);

/* Between device, pinned and managed memory, of any GPUs. */
HK_API hk_status hk_address_copy(hk_stream *stream, uint64_t target, uint64_t source,
                                 uint64_t size);

/* Rows of bytes in a larger array. */
typedef struct hk_rows {
    uint64_t address;
    uint64_t pitch;      /* bytes from one row to the next; unused if there is one row */
    uint64_t slice_rows; /* rows from one slice to the next; unused if there is one slice */
    bool on_host;        /* the memory may be pageable */
} hk_rows;

/* Copies `depth` slices of `height` rows of `width` bytes. */
HK_API hk_status hk_address_copy_rows(hk_stream *stream, const hk_rows *target,
                                      const hk_rows *source, uint64_t width, uint64_t height,
                                      uint64_t depth);

/* Fills `height` rows, `pitch` bytes apart, of `width` elements of 1, 2 or 4 bytes. */
HK_API hk_status hk_address_fill(hk_stream *stream, uint64_t target, uint64_t pitch, uint32_t value,
                                 uint32_t element_size, uint64_t width, uint64_t height);

/* Pins memory that the caller has allocated. Kernels reach it at `address`. */
HK_API hk_status hk_address_pin(hk_device *device, void *host, uint64_t size, uint64_t *address);

/* Undoes that, after the device's work. */
HK_API hk_status hk_address_unpin(hk_device *device, void *host);

#endif
