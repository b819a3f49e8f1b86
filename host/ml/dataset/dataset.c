/* Making a dataset, and finding its rows. */
#include "ml/dataset/dataset.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/options.h"
#include "base/threads.h"
#include "builtin/builtin.h"
#include "ml/dataset/placement.h"

static const int64_t MOST_ROW_NUMBER = (int64_t)1 << 46;

void hk_dataset_options_init_sized(hk_dataset_options *options, size_t size) {
    const hk_dataset_options defaults = {0};
    hk_options_write(options, size, &defaults, sizeof defaults);
}

hk_status hk_dataset_create(hk_device *const *devices, int32_t device_count,
                            const hk_dataset_options *options, hk_dataset **dataset) {
    hk_status status = HK_OK;
    hk_dataset *made = NULL;
    hk_dataset_options read;
    HK_REQUIRE_ARG(dataset);
    *dataset = NULL;
    HK_REQUIRE(device_count >= 1 && device_count <= HK_MAX_THREADS, HK_ERROR_VALUE,
               "devices has %d entries, and must have from 1 to %d", device_count, HK_MAX_THREADS);
    HK_REQUIRE_ARG(devices);
    for (int32_t i = 0; i < device_count; i++) HK_REQUIRE_ARG(devices[i]);
    hk_dataset_options_init(&read);
    HK_TRY(hk_options_read(&read, options, "hk_dataset_options"));

    made = calloc(1, sizeof *made);
    HK_REQUIRE_MEMORY(made);
    hk_refcount_init(&made->references);
    pthread_mutex_init(&made->lock, NULL);
    made->memory_limit = read.memory_limit;
    made->lanes = calloc((size_t)device_count, sizeof *made->lanes);
    HK_REQUIRE_MEMORY(made->lanes);
    made->lane_count = device_count;
    for (int32_t i = 0; i < device_count; i++) {
        hk_lane *lane = &made->lanes[i];
        lane->device = devices[i];
        HK_TRY(hk_stream_create(lane->device, &lane->stream));
        HK_TRY(hk_stream_create(lane->device, &lane->copy_stream));
    }
    *dataset = made;
    made = NULL;
done:
    hk_dataset_release(made);
    return status;
}

hk_dataset *hk_dataset_retain(hk_dataset *dataset) {
    if (dataset) hk_refcount_retain(&dataset->references);
    return dataset;
}

void hk_dataset_release(hk_dataset *dataset) {
    if (!dataset || !hk_refcount_release(&dataset->references)) return;
    hk_placement_drop(dataset);
    for (int32_t i = 0; i < dataset->lane_count; i++) {
        hk_stream_release(dataset->lanes[i].stream);
        hk_stream_release(dataset->lanes[i].copy_stream);
    }
    pthread_mutex_destroy(&dataset->lock);
    free(dataset->lanes);
    free(dataset->blocks);
    free(dataset);
}

static hk_status append(hk_dataset *dataset, hk_host_block block) {
    hk_status status = HK_OK;
    const int64_t rows = block.tables[HK_DATA].rows;
    const int64_t least = dataset->rows ? hk_dataset_row_at(dataset, dataset->rows - 1) + 1 : 0;
    HK_REQUIRE(rows <= MOST_ROW_NUMBER, HK_ERROR_VALUE,
               "data has %" PRId64 " rows, and the limit is 2^46: give it in parts", rows);
    HK_REQUIRE(block.first_row >= least && block.first_row <= MOST_ROW_NUMBER - rows,
               HK_ERROR_VALUE,
               "first_row is %" PRId64 ", but the block's rows must be numbered from %" PRId64
               " to 2^46: add blocks in the order of their rows",
               block.first_row, least);
    for (int i = 0; i < HK_TABLES && dataset->formats[HK_DATA].width; i++)
        HK_REQUIRE(block.tables[i].dtype == dataset->formats[i].dtype &&
                       block.tables[i].width == dataset->formats[i].width,
                   HK_ERROR_VALUE,
                   "a block differs from the first: give all the same features and dtypes, and "
                   "labels and weights to all or to none");
    HK_TRY(hk_reserve(&dataset->blocks, &dataset->block_capacity, dataset->block_count + 1,
                      sizeof block));
    hk_placement_drop(dataset);
    memcpy(dataset->formats, block.tables, sizeof block.tables);
    block.position = dataset->rows;
    dataset->rows += rows;
    if (rows) dataset->blocks[dataset->block_count++] = block;
done:
    return status;
}

hk_status hk_dataset_add(hk_dataset *dataset, int64_t first_row, const hk_host_array *data,
                         const hk_host_array *labels, const hk_host_array *weights) {
    hk_status status = HK_OK;
    hk_host_block block = {.first_row = first_row};
    HK_REQUIRE_ARG(dataset);
    HK_TRY(hk_table_from_matrix(data, "data", &block.tables[HK_DATA]));
    const int64_t rows = block.tables[HK_DATA].rows;
    HK_TRY(hk_table_from_vector(labels, "labels", rows, &block.tables[HK_LABELS]));
    HK_TRY(hk_table_from_vector(weights, "weights", rows, &block.tables[HK_WEIGHTS]));
    pthread_mutex_lock(&dataset->lock);
    status = append(dataset, block);
    pthread_mutex_unlock(&dataset->lock);
done:
    return status;
}

hk_status hk_dataset_check(const hk_dataset *dataset) {
    if (!dataset) return hk_fail(HK_ERROR_VALUE, "`dataset` must not be NULL");
    if (dataset->formats[HK_DATA].width) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "the dataset has no block: add one, if only of 0 rows");
}

const hk_host_block *hk_dataset_block_at(const hk_dataset *dataset, int64_t position) {
    size_t low = 0, high = dataset->block_count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(dataset->blocks[middle].position <= position ? &low : &high) = middle;
    }
    return &dataset->blocks[low];
}

int64_t hk_dataset_row_at(const hk_dataset *dataset, int64_t position) {
    const hk_host_block *block = hk_dataset_block_at(dataset, position);
    return block->first_row + position - block->position;
}

hk_status hk_dataset_upload(const hk_dataset *dataset, hk_stream *stream, const hk_chunk *chunk,
                            int table, const hk_buffer *target) {
    hk_status status = HK_OK;
    const int64_t row_size = hk_table_row_size(&dataset->formats[table]);
    const hk_host_block *block = hk_dataset_block_at(dataset, chunk->position);
    for (int64_t copied = 0; copied < chunk->rows; block++) {
        const hk_table *whole = &block->tables[table];
        const int64_t first = chunk->position + copied - block->position;
        const hk_table piece =
            hk_table_slice(whole, first, hk_min(whole->rows - first, chunk->rows - copied));
        HK_TRY(hk_table_upload(stream, &piece,
                               hk_buffer_address(target) + (uint64_t)(copied * row_size)));
        copied += piece.rows;
    }
done:
    return status;
}
