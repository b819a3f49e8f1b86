/* One call's device, its log, and the way of its arrays in and out. */
#ifndef HK_KMCUDA_SESSION_H
#define HK_KMCUDA_SESSION_H

#include <hotkiln/dataset.h>

#include "adapter.h"
#include "base/error.h"

enum { KMCUDA_PROGRESS = 1, KMCUDA_DEBUG = 2, KMCUDA_MOST_RESULTS = 2, KMCUDA_MASK_BITS = 32 };

/* Start from {0}. */
typedef struct kmcuda_session {
    const hk_kmcuda_call *call;
    hk_device *devices[KMCUDA_MASK_BITS];
    int32_t device_count;
    hk_device *device; /* has the centroids */
    hk_stream *stream;
    hk_array *samples;                     /* on the device, or else */
    hk_dataset *dataset;                   /* for the mask's devices; it starts with no rows */
    void **allocated[KMCUDA_MOST_RESULTS]; /* the results that the session made room for */
    size_t allocated_count;
} kmcuda_session;

/* Runs `attempt` with all samples on one device. Host samples that have several devices, or do not
 * fit, go `in_parts` instead. */
hk_status kmcuda_attempt(const hk_kmcuda_call *given, void *arguments,
                         hk_status (*attempt)(const hk_kmcuda_call *call, bool in_parts,
                                              void *arguments));

hk_status kmcuda_open(const hk_kmcuda_call *call, bool in_parts, kmcuda_session *session);

/* Gives the dataset host rows of the samples' type and width. */
hk_status kmcuda_add_rows(const kmcuda_session *session, const void *pointer, int64_t rows);

/* Takes the call's status, and gives the final one. After a failure nothing stays allocated. */
hk_status kmcuda_close(kmcuda_session *session, hk_status status);

/* Prints on stdout at once, if the call's verbosity reaches `level`. */
void kmcuda_say(const kmcuda_session *session, int32_t level, const char *format, ...) HK_PRINTF(3);

/* A matrix with the samples' type and width. Device memory is borrowed, and never written. */
hk_status kmcuda_take(const kmcuda_session *session, const char *name, const void *pointer,
                      bool is_on_host, int64_t rows, hk_array **matrix);

/* Refuses a place for a result that is not where the call says, before any work is done. */
hk_status kmcuda_check_result(const kmcuda_session *session, const char *name, const void *pointer,
                              uint64_t size);

/* Copies a contiguous array to `*pointer`, which it first allocates if that is NULL. */
hk_status kmcuda_deliver(kmcuda_session *session, hk_array *result, void **pointer);

#endif
