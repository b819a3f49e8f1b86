/* A matrix or a vector in host memory. */
#ifndef HK_ML_DATASET_TABLE_H
#define HK_ML_DATASET_TABLE_H

#include <hotkiln/dataset.h>

/* All zeros for one that was not given. */
typedef struct hk_table {
    const char *start;
    hk_dtype dtype;
    int64_t rows;
    int64_t width;
    int64_t row_stride;
    int64_t column_stride;
} hk_table;

/* `role` names the array in a message. */
hk_status hk_table_from_matrix(const hk_host_array *given, const char *role, hk_table *table);

/* `given` may be NULL. */
hk_status hk_table_from_vector(const hk_host_array *given, const char *role, int64_t rows,
                               hk_table *table);

static inline int64_t hk_table_row_size(const hk_table *table) {
    return table->width * (int64_t)hk_dtype_size(table->dtype);
}

hk_table hk_table_slice(const hk_table *table, int64_t first, int64_t rows);

/* Copies the elements in C order. */
void hk_table_pack(const hk_table *table, void *target);

/* The same, to a device's memory. The copy may still be queued when this returns. */
hk_status hk_table_upload(hk_stream *stream, const hk_table *table, uint64_t address);

#endif
