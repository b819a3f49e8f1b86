#include "ml/dataset/table.h"

#include <hotkiln/addresses.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "array/checks.h"
#include "array/view.h"
#include "base/error.h"
#include "builtin/builtin.h"
#include "ml/common/operands.h"

enum {
    ROWS_IN_A_TILE = 128, /* of a matrix in Fortran order: their targets stay in the cache */
    PACKED_AT_ONCE = 16 << 20
};

static hk_status read_view(const hk_host_array *given, const char *role, hk_view *view) {
    hk_status status = HK_OK;
    HK_TRY(hk_view_init(view, given->dtype, given->ndim, given->shape, given->strides));
    HK_TRY(hk_ml_check_real(view->dtype, role));
    HK_REQUIRE(given->data || !view->size, HK_ERROR_VALUE, "%s has elements, but a NULL pointer",
               role);
done:
    return status;
}

hk_status hk_table_from_matrix(const hk_host_array *given, const char *role, hk_table *table) {
    hk_status status = HK_OK;
    hk_view view;
    HK_REQUIRE(given, HK_ERROR_VALUE, "`%s` must not be NULL", role);
    HK_TRY(read_view(given, role, &view));
    HK_TRY(hk_ml_check_matrix_shape(view.ndim, view.shape, role));
    *table = (hk_table){given->data,   view.dtype,      view.shape[0],
                        view.shape[1], view.strides[0], view.strides[1]};
done:
    return status;
}

hk_status hk_table_from_vector(const hk_host_array *given, const char *role, int64_t rows,
                               hk_table *table) {
    hk_status status = HK_OK;
    hk_view view;
    *table = (hk_table){0};
    if (!given) return HK_OK;
    HK_TRY(read_view(given, role, &view));
    HK_REQUIRE(view.ndim == 1 && view.size == rows, HK_ERROR_VALUE,
               "%s must be a vector of %" PRId64 " values, one for each row, and has the shape %s",
               role, rows, hk_format_shape(view.ndim, view.shape).text);
    *table = (hk_table){given->data, view.dtype, rows, 1, view.strides[0], 0};
done:
    return status;
}

hk_table hk_table_slice(const hk_table *table, int64_t first, int64_t rows) {
    hk_table slice = *table;
    if (first) slice.start += first * table->row_stride;
    slice.rows = rows;
    return slice;
}

static bool has_whole_rows(const hk_table *table) {
    return table->width == 1 || table->column_stride == (int64_t)hk_dtype_size(table->dtype);
}

/* Inlined for each size, so that an element is one load and one store. */
static inline void pack_elements(const hk_table *table, int64_t size, char *target) {
    for (int64_t first = 0; first < table->rows; first += ROWS_IN_A_TILE) {
        const int64_t end = hk_min(table->rows, first + ROWS_IN_A_TILE);
        for (int64_t column = 0; column < table->width; column++)
            for (int64_t row = first; row < end; row++)
                memcpy(target + (row * table->width + column) * size,
                       table->start + row * table->row_stride + column * table->column_stride,
                       (size_t)size);
    }
}

void hk_table_pack(const hk_table *table, void *target) {
    const int64_t row_size = hk_table_row_size(table);
    if (has_whole_rows(table)) {
        for (int64_t row = 0; row < table->rows; row++)
            memcpy((char *)target + row * row_size, table->start + row * table->row_stride,
                   (size_t)row_size);
        return;
    }
    switch (hk_dtype_size(table->dtype)) {
    case 1: pack_elements(table, 1, target); break;
    case 2: pack_elements(table, 2, target); break;
    case 4: pack_elements(table, 4, target); break;
    default: pack_elements(table, 8, target);
    }
}

hk_status hk_table_upload(hk_stream *stream, const hk_table *table, uint64_t address) {
    const int64_t row_size = hk_table_row_size(table);
    if (!table->rows || (has_whole_rows(table) && table->row_stride == row_size))
        return hk_address_upload(stream, address, table->start, (uint64_t)(table->rows * row_size));

    hk_status status = HK_OK;
    const int64_t step = hk_min(table->rows, hk_ceil_div(PACKED_AT_ONCE, row_size));
    void *packed = malloc((size_t)(step * row_size));
    HK_REQUIRE_MEMORY(packed);
    for (int64_t first = 0; first < table->rows; first += step) {
        const hk_table piece = hk_table_slice(table, first, hk_min(step, table->rows - first));
        hk_table_pack(&piece, packed);
        HK_TRY(hk_address_upload(stream, address + (uint64_t)(first * row_size), packed,
                                 (uint64_t)(piece.rows * row_size)));
    }
done:
    free(packed);
    return status;
}
