/* The request lists row numbers. A reply has the places in that list of the rows that its dataset
 * holds, and then those rows as they were given. */
#include "ml/dataset/fetch.h"

#include <stdlib.h>
#include <string.h>

enum { PLACES, VALUES };

hk_status hk_fetch_answer(const hk_dataset *dataset, const hk_message *request,
                          hk_message **reply) {
    hk_status status = HK_OK;
    const int64_t *numbers = hk_message_part(request, 0);
    const int64_t count = (int64_t)(hk_message_part_size(request, 0) / sizeof *numbers);
    const int64_t size = hk_table_row_size(&dataset->formats[HK_DATA]);
    int64_t *places = calloc((size_t)count + 1, sizeof *places), held = 0;
    hk_table *rows = calloc((size_t)count + 1, sizeof *rows);
    HK_REQUIRE_MEMORY(places && rows);
    int64_t place = 0;
    for (size_t i = 0; i < dataset->block_count; i++) {
        const hk_host_block *block = &dataset->blocks[i];
        const hk_table *data = &block->tables[HK_DATA];
        for (; place < count && numbers[place] < block->first_row + data->rows; place++) {
            if (numbers[place] < block->first_row) continue;
            rows[held] = hk_table_slice(data, numbers[place] - block->first_row, 1);
            places[held++] = place;
        }
    }
    HK_TRY(hk_message_create(HK_ASK_ROWS + HK_REPLY,
                             HK_PARTS(hk_part_of(HK_MERGE_JOIN, places, held, sizeof *places),
                                      hk_part_of(HK_MERGE_JOIN, NULL, held, (size_t)size)),
                             reply));
    char *values = hk_message_part(*reply, VALUES);
    for (int64_t i = 0; i < held; i++) hk_table_pack(&rows[i], values + i * size);
done:
    free(places);
    free(rows);
    return status;
}

hk_status hk_peers_fetch(hk_peers peers, hk_stream *stream, hk_row_format format,
                         const int64_t *numbers, int64_t count, hk_array **rows) {
    hk_status status = HK_OK;
    hk_message *reply = NULL;
    const int64_t *places = NULL;
    const char *values = NULL;
    const size_t size = (size_t)format.features * hk_dtype_size((hk_dtype)format.dtype);
    char *ordered = calloc((size_t)count, size);
    HK_REQUIRE_MEMORY(ordered);
    HK_TRY(hk_peers_ask(peers, HK_ASK_ROWS,
                        HK_PARTS(hk_part_of(HK_MERGE_EQUAL, numbers, count, sizeof *numbers)),
                        &reply));
    HK_REQUIRE(hk_message_read(reply, PLACES, count, sizeof *places, &places) == HK_OK,
               HK_ERROR_VALUE,
               "the datasets do not hold each row once: number their rows apart with first_row");
    HK_TRY(hk_message_read(reply, VALUES, count, size, &values));
    for (int64_t i = 0; i < count; i++) {
        if (places[i] < 0 || places[i] >= count) HK_TRY(hk_fail_damaged_message());
        memcpy(ordered + (size_t)places[i] * size, values + (size_t)i * size, size);
    }
    HK_TRY(hk_array_from_host(stream, ordered, (hk_dtype)format.dtype, 2,
                              (const int64_t[]){count, format.features}, NULL, rows));
done:
    hk_message_release(reply);
    free(ordered);
    return status;
}
