/* Parts of sorted rows, for less than a sort where that pays. */
#ifndef HK_OPS_SORT_SELECT_H
#define HK_OPS_SORT_SELECT_H

#include "ops/sort/engine.h"

/* At least the first `k` columns of hk_sort_rows. */
hk_status hk_select_first(hk_stream *stream, const hk_key_rows *rows, int64_t k, bool descending,
                          bool with_indices, hk_sorted *first);

/* At least the columns `ranks` of an ascending hk_sort_rows, in order. `ranks` then says where they
 * are in `found`. */
hk_status hk_select_ranks(hk_stream *stream, const hk_key_rows *rows, bool with_indices,
                          sort_ranks *ranks, hk_sorted *found);

#endif
