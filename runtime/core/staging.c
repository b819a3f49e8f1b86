#include "core/staging.h"

#include <sched.h>
#include <string.h>

#include "base/threads.h"
#include "core/device.h"

enum {
    SLOT_BYTES = 1 << 20,
    SMALLEST_STAGED_COPY = 4 << 20,
    TRAFFIC_BEFORE_STAGING = 32 << 20,
    MAX_COPYING_THREADS = 10
};

/* Piece `i` of the copy passes through slot `i % HK_STAGING_SLOTS` in two legs: the host leg, a
 * memcpy by any thread, and the bus leg. Only the caller's thread talks to the driver. */
typedef struct pipeline {
    const hk_host_copy *copy;
    hk_staging *staging;
    uint64_t pieces;
    uint64_t bus_started;
    _Atomic(uint64_t) bus_finished;
    _Atomic(uint64_t) host_started;
    _Atomic(uint64_t) host_finished[HK_STAGING_SLOTS]; /* the slot's last piece, plus 1 */
    atomic_bool has_helpers;
    atomic_bool abandoned;
    cu_result result;
} pipeline;

bool hk_is_pageable(const hk_device *device, const void *host) {
    unsigned type = 0;
    return device->driver->pointer_attribute(&type, CU_POINTER_MEMORY_TYPE, (uintptr_t)host) !=
           CU_SUCCESS;
}

bool hk_staging_pays(hk_staging *staging, uint64_t size) {
    if (size < SMALLEST_STAGED_COPY) return false;
    return atomic_fetch_add(&staging->bytes_seen, size) + size >= TRAFFIC_BEFORE_STAGING;
}

cu_result hk_enqueue_host_copy(const hk_host_copy *copy, uint64_t offset, char *host,
                               uint64_t size) {
    const hk_driver *driver = copy->stream->device->driver;
    cu_stream *stream = copy->stream->native;
    if (copy->to_device) return driver->copy_to_device(copy->device + offset, host, size, stream);
    return driver->copy_to_host(host, copy->device + offset, size, stream);
}

static char *slot_of(const pipeline *line, uint64_t piece) {
    return line->staging->ring + piece % HK_STAGING_SLOTS * SLOT_BYTES;
}

static uint64_t size_of(const pipeline *line, uint64_t piece) {
    uint64_t rest = line->copy->size - piece * SLOT_BYTES;
    return rest < SLOT_BYTES ? rest : SLOT_BYTES;
}

/* The first leg waits for the slot's previous piece to leave; the second for its own first leg. */
static bool host_leg_can_start(pipeline *line, uint64_t piece) {
    uint64_t lead = line->copy->to_device ? HK_STAGING_SLOTS : 0;
    return piece < atomic_load(&line->bus_finished) + lead;
}

static bool bus_leg_can_start(pipeline *line, uint64_t piece) {
    uint64_t lead = line->copy->to_device ? 0 : HK_STAGING_SLOTS;
    return piece < atomic_load(&line->host_finished[piece % HK_STAGING_SLOTS]) + lead;
}

/* False if no piece is ready for it. */
static bool run_host_leg(pipeline *line) {
    uint64_t piece = atomic_load(&line->host_started);
    do {
        if (piece == line->pieces || !host_leg_can_start(line, piece)) return false;
    } while (!atomic_compare_exchange_weak(&line->host_started, &piece, piece + 1));
    char *host = line->copy->host + piece * SLOT_BYTES;
    if (line->copy->to_device)
        memcpy(slot_of(line, piece), host, size_of(line, piece));
    else
        memcpy(host, slot_of(line, piece), size_of(line, piece));
    atomic_store(&line->host_finished[piece % HK_STAGING_SLOTS], piece + 1);
    return true;
}

static cu_result start_bus_leg(pipeline *line) {
    const hk_stream *stream = line->copy->stream;
    uint64_t piece = line->bus_started++;
    cu_result result = hk_enqueue_host_copy(line->copy, piece * SLOT_BYTES, slot_of(line, piece),
                                            size_of(line, piece));
    if (result != CU_SUCCESS) return result;
    return stream->device->driver->event_record(line->staging->events[piece % HK_STAGING_SLOTS],
                                                stream->native);
}

static cu_result drive_bus(pipeline *line) {
    const hk_driver *driver = line->copy->stream->device->driver;
    cu_result result = CU_SUCCESS;
    uint64_t finished = 0;
    while (finished < line->pieces && result == CU_SUCCESS) {
        if (line->bus_started < line->pieces && bus_leg_can_start(line, line->bus_started)) {
            result = start_bus_leg(line);
        } else if (finished < line->bus_started) {
            result = driver->event_synchronize(line->staging->events[finished % HK_STAGING_SLOTS]);
            if (result == CU_SUCCESS) atomic_store(&line->bus_finished, ++finished);
        } else if (atomic_load(&line->has_helpers) || !run_host_leg(line)) {
            sched_yield();
        }
    }
    return result;
}

static void work(void *context, size_t worker) {
    pipeline *line = context;
    if (worker == 0) {
        line->result = drive_bus(line);
        atomic_store(&line->abandoned, line->result != CU_SUCCESS);
    } else {
        atomic_store(&line->has_helpers, true);
    }
    while (atomic_load(&line->host_started) < line->pieces && !atomic_load(&line->abandoned))
        if (!run_host_leg(line)) sched_yield();
}

static cu_result prepare_ring(const hk_driver *driver, hk_staging *staging) {
    cu_result result = CU_SUCCESS;
    void *ring = staging->ring;
    for (size_t i = 0; i < HK_STAGING_SLOTS && result == CU_SUCCESS; i++)
        if (!staging->events[i])
            result = driver->event_create(&staging->events[i], CU_EVENT_NO_TIMING);
    if (!ring && result == CU_SUCCESS)
        result = driver->host_alloc(&ring, (size_t)HK_STAGING_SLOTS * SLOT_BYTES, 0);
    if (result == CU_SUCCESS) staging->ring = ring;
    return result;
}

static size_t thread_count(uint64_t pieces) {
    uint64_t wanted = 1 + (pieces / 2 < MAX_COPYING_THREADS ? pieces / 2 : MAX_COPYING_THREADS);
    size_t cores = hk_core_count();
    return wanted < cores ? wanted : cores;
}

hk_status hk_staged_copy(const hk_host_copy *copy) {
    hk_device *device = copy->stream->device;
    const hk_driver *driver = device->driver;
    pipeline line = {.copy = copy,
                     .staging = &device->staging,
                     .pieces = (copy->size + SLOT_BYTES - 1) / SLOT_BYTES};
    pthread_mutex_lock(&device->staging.lock);
    if (prepare_ring(driver, &device->staging) == CU_SUCCESS)
        hk_run_workers(thread_count(line.pieces), work, &line);
    else /* Slower, but it needs no pinned memory. */
        line.result = hk_enqueue_host_copy(copy, 0, copy->host, copy->size);
    hk_status status = hk_check(device, line.result, "copying");
    /* After a failure too, nothing may be left on its way through the ring. */
    cu_result drained = driver->stream_synchronize(copy->stream->native);
    pthread_mutex_unlock(&device->staging.lock);
    return status == HK_OK ? hk_check(device, drained, "copying") : status;
}
