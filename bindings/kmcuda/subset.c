#include "subset.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum { HALF_EXPONENT_BITS = 0x7C00 };

/* Gives a new allocation, also if it fails. */
static hk_status download(hk_stream *stream, const hk_array *array, void **copy) {
    const hk_array_info *info = hk_array_get_info(array);
    size_t size = (size_t)info->size * hk_dtype_size(info->dtype);
    *copy = malloc(size);
    return *copy ? hk_array_to_host(stream, array, size, *copy) : hk_fail_host_memory();
}

static hk_status replace(hk_stream *stream, const void *data, hk_dtype dtype, int32_t ndim,
                         const int64_t *shape, hk_array **array) {
    hk_array *uploaded = NULL;
    hk_status status = hk_array_from_host(stream, data, dtype, ndim, shape, NULL, &uploaded);
    hk_array_release(*array);
    *array = uploaded;
    return status;
}

static size_t row_size(const hk_array_info *matrix) {
    return (size_t)matrix->shape[1] * hk_dtype_size(matrix->dtype);
}

static hk_status start_empty(int64_t total, kmcuda_subset *subset) {
    *subset = (kmcuda_subset){.rows = calloc((size_t)total, sizeof(uint32_t)), .total = total};
    return subset->rows ? HK_OK : hk_fail_host_memory();
}

hk_status kmcuda_subset_of_all(int64_t total, kmcuda_subset *subset) {
    hk_status status = start_empty(total, subset);
    for (; status == HK_OK && subset->count < total; subset->count++)
        subset->rows[subset->count] = (uint32_t)subset->count;
    return status;
}

static bool is_finite(const void *values, hk_dtype dtype, int64_t index) {
    if (dtype == HK_FLOAT32) return isfinite(((const float *)values)[index]);
    return (((const uint16_t *)values)[index] & HALF_EXPONENT_BITS) != HALF_EXPONENT_BITS;
}

hk_status kmcuda_subset_of_finite_on_host(const void *values, hk_dtype dtype,
                                          const int64_t shape[2], kmcuda_subset *subset) {
    hk_status status = start_empty(shape[0], subset);
    for (int64_t row = 0; status == HK_OK && row < subset->total; row++) {
        int64_t at = row * shape[1];
        int64_t end = at + shape[1];
        while (at < end && is_finite(values, dtype, at)) at++;
        if (at == end) subset->rows[subset->count++] = (uint32_t)row;
    }
    return status;
}

hk_status kmcuda_subset_of_finite(hk_stream *stream, const hk_array *matrix,
                                  kmcuda_subset *subset) {
    const hk_array_info *info = hk_array_get_info(matrix);
    void *values = NULL;
    hk_status status = download(stream, matrix, &values);
    if (status == HK_OK)
        status = kmcuda_subset_of_finite_on_host(values, info->dtype, info->shape, subset);
    free(values);
    return status;
}

hk_status kmcuda_subset_of_labels_on_host(const uint32_t *labels, int64_t count, int64_t total,
                                          kmcuda_subset *subset) {
    hk_status status = HK_OK;
    bool *occurs = calloc((size_t)total + 1, sizeof *occurs);
    HK_REQUIRE_MEMORY(occurs);
    HK_TRY(start_empty(total, subset));
    for (int64_t i = 0; i < count; i++) occurs[labels[i]] = true;
    for (uint32_t label = 0; label < total; label++)
        if (occurs[label]) subset->rows[subset->count++] = label;
done:
    free(occurs);
    return status;
}

hk_status kmcuda_subset_of_labels(hk_stream *stream, const hk_array *labels, int64_t total,
                                  kmcuda_subset *subset) {
    void *copy = NULL;
    hk_status status = download(stream, labels, &copy);
    if (status == HK_OK)
        status =
            kmcuda_subset_of_labels_on_host(copy, hk_array_get_info(labels)->size, total, subset);
    free(copy);
    return status;
}

void kmcuda_subset_narrow(kmcuda_subset *subset, const kmcuda_subset *part) {
    for (int64_t i = 0; i < part->count; i++) subset->rows[i] = subset->rows[part->rows[i]];
    subset->count = part->count;
}

hk_status kmcuda_gather(hk_stream *stream, const kmcuda_subset *subset, hk_array **array) {
    if (subset->count == subset->total) return HK_OK;
    hk_status status = HK_OK;
    const hk_array_info *info = hk_array_get_info(*array);
    size_t size = row_size(info);
    void *copy = NULL;
    HK_TRY(download(stream, *array, &copy));
    char *bytes = copy;
    for (int64_t i = 0; i < subset->count; i++)
        memmove(bytes + i * size, bytes + subset->rows[i] * size, size);
    HK_TRY(
        replace(stream, copy, info->dtype, 2, (int64_t[]){subset->count, info->shape[1]}, array));
done:
    free(copy);
    return status;
}

hk_status kmcuda_scatter(hk_stream *stream, const kmcuda_subset *subset, hk_dtype dtype,
                         int64_t width, hk_array **array) {
    size_t wide = (size_t)width * hk_dtype_size(dtype);
    size_t narrow = *array ? row_size(hk_array_get_info(*array)) : 0;
    if (subset->count == subset->total && narrow == wide) return HK_OK;
    hk_status status = HK_OK;
    void *copy = NULL;
    char *spread = malloc((size_t)subset->total * wide);
    HK_REQUIRE_MEMORY(spread);
    memset(spread, UINT8_MAX, (size_t)subset->total * wide);
    if (*array) HK_TRY(download(stream, *array, &copy));
    for (int64_t i = 0; copy && i < subset->count; i++)
        memcpy(spread + subset->rows[i] * wide, (char *)copy + i * narrow, narrow);
    HK_TRY(replace(stream, spread, dtype, 2, (int64_t[]){subset->total, width}, array));
done:
    free(spread);
    free(copy);
    return status;
}

void kmcuda_renumber_on_host(const kmcuda_subset *subset, uint32_t *places, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        places[i] = places[i] < subset->count ? subset->rows[places[i]] : (uint32_t)subset->total;
}

hk_status kmcuda_renumber(hk_stream *stream, const kmcuda_subset *subset, hk_array **array) {
    if (subset->count == subset->total) return HK_OK;
    hk_status status = HK_OK;
    const hk_array_info *info = hk_array_get_info(*array);
    void *copy = NULL;
    HK_TRY(download(stream, *array, &copy));
    kmcuda_renumber_on_host(subset, copy, info->size);
    HK_TRY(replace(stream, copy, info->dtype, info->ndim, info->shape, array));
done:
    free(copy);
    return status;
}
