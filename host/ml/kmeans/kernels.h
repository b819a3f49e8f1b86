/* The launchers of kernel_src/ml/kmeans/, but for those of seeding. */
#ifndef HK_ML_KMEANS_KERNELS_H
#define HK_ML_KMEANS_KERNELS_H

#include "ml/kmeans/shard.h"

extern const hk_family hk_kmeans_pack_rows_family;
extern const hk_family hk_kmeans_survey_family;
extern const hk_family hk_kmeans_pack_centres_family;
extern const hk_family hk_kmeans_hide_twins_family;
extern const hk_family hk_kmeans_prune_family;
extern const hk_family hk_kmeans_gather_family;
extern const hk_family hk_kmeans_tensor_filter_family;
extern const hk_family hk_kmeans_direct_filter_family;
extern const hk_family hk_kmeans_decide_family;
extern const hk_family hk_kmeans_move_family;
extern const hk_family hk_kmeans_update_family;
extern const hk_family hk_kmeans_merge_family;
extern const hk_family hk_kmeans_measure_family;

#define HK_KMEANS_TILE_MACROS                                                                      \
    { "WARPS_A", "WARPS_B", "FRAGMENTS_A", "FRAGMENTS_B", "SLAB", "STAGES", "MODE", "BLOCKS" }

hk_variant hk_kmeans_tile_variant(hk_kmeans_tile tile);
hk_variant hk_kmeans_direct_variant(const hk_kmeans_shard *shard);
hk_variant hk_kmeans_key_variant(const hk_kmeans_shard *shard);

hk_status hk_kmeans_launch_pack_rows(const hk_kmeans_shard *shard, hk_stream *stream);
hk_status hk_kmeans_launch_survey(const hk_kmeans_shard *shard, hk_stream *stream, int64_t width,
                                  int64_t shares, hk_buffer *columns);
hk_status hk_kmeans_launch_pack_centres(const hk_kmeans_shard *shard, hk_stream *stream,
                                        const hk_kmeans_job *job, bool has_old);
hk_status hk_kmeans_launch_hide_twins(const hk_kmeans_shard *shard, hk_stream *stream);

/* These leave the active rows listed. With `screens`, the second must follow the first. */
hk_status hk_kmeans_launch_prune(const hk_kmeans_shard *shard, hk_stream *stream, bool screens);
hk_status hk_kmeans_launch_screen(const hk_kmeans_shard *shard, hk_stream *stream,
                                  kmeans_search search);

/* The filter, and then the float64 decisions. */
hk_status hk_kmeans_launch_search(const hk_kmeans_shard *shard, hk_stream *stream,
                                  const kmeans_search *search, hk_buffer *list, hk_buffer *labels);

hk_status hk_kmeans_launch_move(const hk_kmeans_shard *shard, hk_stream *stream, hk_buffer *labels);

typedef struct hk_kmeans_step {
    const hk_kmeans_format *format;
    hk_metric metric;
    hk_arg sums;
    const hk_array *before;
    hk_array *after;
    hk_buffer *empties; /* may be NULL */
    hk_buffer *report;
    kmeans_watch watch; /* matters only if another iteration is queued behind this one */
} hk_kmeans_step;

/* Each block leaves a partial sum of the shift. */
static inline int64_t hk_kmeans_update_blocks(int64_t k) { return hk_min(k, KMEANS_MOST_PARTIALS); }
hk_status hk_kmeans_launch_update(hk_stream *stream, const hk_kmeans_step *step);

/* steps.c. The same with a report of its own, which it waits for unless both outputs are NULL. */
hk_status hk_kmeans_update_and_wait(hk_stream *stream, hk_kmeans_step step, double *shift,
                                    int64_t *empty);

hk_status hk_kmeans_launch_merge(hk_stream *stream, hk_array *total, hk_arg part, int64_t parts);

/* Each block leaves partial totals of so many positions. */
int64_t hk_kmeans_measure_chunk(int64_t count);
hk_status hk_kmeans_launch_measure(const hk_kmeans_shard *shard, hk_stream *stream, int store,
                                   hk_buffer *list, int64_t count, hk_buffer *labels,
                                   hk_buffer *results);

#endif
