/* The entries that copy and fill memory. */
#include <stdlib.h>
#include <string.h>

#include "cpu/device/blocks.h"
#include "cpu/device/failures.h"
#include "cpu/device/queue.h"

/* A larger upload from pageable memory waits for its stream instead, as CUDA's may. */
enum { LARGEST_STAGED = 16 * 1024 * 1024 };

typedef struct transfer {
    hk_cpu_work work;
    cu_address target;
    cu_address source; /* 0 for a fill */
    uint32_t value;
    size_t value_size;
    size_t size;                /* of a row */
    hk_cpu_block *target_block; /* NULL for pageable memory */
    hk_cpu_block *source_block;
    unsigned char staged[];
} transfer;

enum { PAGEABLE_NEITHER = 0, PAGEABLE_SOURCE = 1, PAGEABLE_TARGET = 2 };

static hk_status check_usable(const hk_cpu_block *block) {
    if (!block || block->state == HK_CPU_BLOCK_USABLE) return HK_OK;
    return hk_fail(HK_ERROR_DEVICE,
                   "a copy or fill ran %s on another stream: make one stream wait for the other",
                   block->state == HK_CPU_BLOCK_PROMISED ? "before its memory was allocated"
                                                         : "after its memory was freed");
}

static void fill_row(const transfer *self) {
    char *row = hk_cpu_pointer(self->target);
    if (self->value_size == 1)
        memset(row, (int)self->value, self->size);
    else
        for (size_t at = 0; at < self->size; at += self->value_size)
            memcpy(row + at, &self->value, self->value_size);
}

static hk_status run_transfer(hk_cpu_work *work) {
    const transfer *self = (transfer *)work;
    hk_status status = HK_OK;
    HK_TRY(check_usable(self->target_block));
    HK_TRY(check_usable(self->source_block));
    hk_cpu_block_note_write(self->target_block, self->target, self->size);
    hk_cpu_unlock();
    if (self->source)
        memmove(hk_cpu_pointer(self->target), hk_cpu_pointer(self->source), self->size);
    else
        fill_row(self);
    hk_cpu_lock();
done:
    return status;
}

static void release_blocks(hk_cpu_work *work) {
    hk_cpu_block_release(((transfer *)work)->target_block);
    hk_cpu_block_release(((transfer *)work)->source_block);
}

static cu_result hold_range(cu_address address, size_t size, bool may_be_pageable,
                            hk_cpu_block **held) {
    hk_cpu_block *block = hk_cpu_block_find(address);
    if (!block) return may_be_pageable && address ? CU_SUCCESS : CU_ERROR_INVALID_VALUE;
    if (size > block->range.address + block->range.size - address) return CU_ERROR_INVALID_VALUE;
    *held = hk_cpu_block_retain(block);
    return CU_SUCCESS;
}

static cu_result queue_transfer(const cu_stream *stream, const transfer *request, bool stage) {
    size_t staged_size = stage ? request->size : 0;
    transfer *queued = malloc(sizeof *queued + staged_size);
    if (!queued) return CU_ERROR_OUT_OF_MEMORY;
    *queued = *request;
    queued->work =
        (hk_cpu_work){.run = run_transfer, .finish = release_blocks, .held_bytes = staged_size};
    if (stage) {
        memcpy(queued->staged, hk_cpu_pointer(request->source), staged_size);
        queued->source = (uintptr_t)queued->staged;
    }
    cu_result result = hk_cpu_submit(stream, &queued->work, NULL);
    if (result != CU_SUCCESS) {
        free(queued);
        return result;
    }
    hk_cpu_block_retain(request->target_block);
    hk_cpu_block_retain(request->source_block);
    return CU_SUCCESS;
}

/* It is not queued, because after an interrupted wait the caller's memory may be gone. */
static cu_result transfer_now(const cu_stream *stream, transfer *request) {
    cu_result result = hk_cpu_wait_for_stream(stream);
    if (result != CU_SUCCESS) return result;
    hk_status status = run_transfer(&request->work);
    if (status == HK_OK) return CU_SUCCESS;
    hk_cpu_keep_failure(status);
    return CU_ERROR_LAUNCH_FAILED;
}

static cu_result start(transfer *request, bool is_fill, int pageable, cu_stream *handle) {
    cu_result result = CU_SUCCESS;
    cu_stream stream;
    size_t size = request->size;
    hk_cpu_lock();
    CU_TRY(hk_cpu_stream_resolve(handle, &stream));
    if (size == 0) goto done;
    CU_TRY(hk_cpu_make_room());
    CU_TRY(hold_range(request->target, size, pageable & PAGEABLE_TARGET, &request->target_block));
    if (!is_fill)
        CU_TRY(
            hold_range(request->source, size, pageable & PAGEABLE_SOURCE, &request->source_block));
    bool from_pageable = !is_fill && !request->source_block;
    if (!request->target_block || (from_pageable && size > LARGEST_STAGED))
        result = transfer_now(&stream, request);
    else
        result = queue_transfer(&stream, request, from_pageable);
done:
    release_blocks(&request->work);
    hk_cpu_unlock();
    return result;
}

cu_result hk_cpu_cu_copy_to_device(cu_address target, const void *source, size_t size,
                                   cu_stream *stream) {
    transfer request = {.target = target, .source = (uintptr_t)source, .size = size};
    return start(&request, false, PAGEABLE_SOURCE, stream);
}

cu_result hk_cpu_cu_copy_to_host(void *target, cu_address source, size_t size, cu_stream *stream) {
    transfer request = {.target = (uintptr_t)target, .source = source, .size = size};
    return start(&request, false, PAGEABLE_TARGET, stream);
}

/* CUDA would take an unknown address for pageable memory. Here that would let a stray device
 * address reach the process's own memory. */
cu_result hk_cpu_cu_copy(cu_address target, cu_address source, size_t size, cu_stream *stream) {
    transfer request = {.target = target, .source = source, .size = size};
    return start(&request, false, PAGEABLE_NEITHER, stream);
}

cu_result hk_cpu_cu_copy_on_device(cu_address target, cu_address source, size_t size,
                                   cu_stream *stream) {
    return hk_cpu_cu_copy(target, source, size, stream);
}

static cu_address row_address(const cu_rows *rows, size_t y, size_t z) {
    cu_address first = rows->host ? (uintptr_t)rows->host : rows->device;
    return first + ((rows->z + z) * rows->slice_rows + rows->y + y) * rows->pitch + rows->x;
}

/* Rows go last to first here and below, so that a range past its block's end changes nothing. */
cu_result hk_cpu_cu_copy_rows(const cu_rows_copy *copy, cu_stream *stream) {
    cu_result result = CU_SUCCESS;
    int pageable =
        (copy->source.host ? PAGEABLE_SOURCE : 0) | (copy->target.host ? PAGEABLE_TARGET : 0);
    for (size_t row = copy->height * copy->depth; row-- > 0 && result == CU_SUCCESS;) {
        size_t y = row % copy->height;
        size_t z = row / copy->height;
        transfer request = {.target = row_address(&copy->target, y, z),
                            .source = row_address(&copy->source, y, z),
                            .size = copy->width};
        result = start(&request, false, pageable, stream);
    }
    return result;
}

static cu_result fill_rows(cu_address target, size_t pitch, uint32_t value, size_t value_size,
                           size_t width, size_t height, cu_stream *stream) {
    cu_result result = CU_SUCCESS;
    for (size_t row = height; row-- > 0 && result == CU_SUCCESS;) {
        transfer request = {.target = target + row * pitch,
                            .value = value,
                            .value_size = value_size,
                            .size = width * value_size};
        result = start(&request, true, PAGEABLE_NEITHER, stream);
    }
    return result;
}

cu_result hk_cpu_cu_fill(cu_address target, unsigned char byte, size_t size, cu_stream *stream) {
    return fill_rows(target, 0, byte, sizeof byte, size, 1, stream);
}

cu_result hk_cpu_cu_fill_16(cu_address target, unsigned short value, size_t count,
                            cu_stream *stream) {
    return fill_rows(target, 0, value, sizeof value, count, 1, stream);
}

cu_result hk_cpu_cu_fill_32(cu_address target, unsigned value, size_t count, cu_stream *stream) {
    return fill_rows(target, 0, value, sizeof value, count, 1, stream);
}

cu_result hk_cpu_cu_fill_rows_8(cu_address target, size_t pitch, unsigned char value, size_t width,
                                size_t height, cu_stream *stream) {
    return fill_rows(target, pitch, value, sizeof value, width, height, stream);
}

cu_result hk_cpu_cu_fill_rows_16(cu_address target, size_t pitch, unsigned short value,
                                 size_t width, size_t height, cu_stream *stream) {
    return fill_rows(target, pitch, value, sizeof value, width, height, stream);
}

cu_result hk_cpu_cu_fill_rows_32(cu_address target, size_t pitch, unsigned value, size_t width,
                                 size_t height, cu_stream *stream) {
    return fill_rows(target, pitch, value, sizeof value, width, height, stream);
}
