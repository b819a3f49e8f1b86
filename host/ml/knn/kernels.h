/* The launchers of kernel_src/ml/knn/. */
#ifndef HK_ML_KNN_KERNELS_H
#define HK_ML_KNN_KERNELS_H

#include "ml/common/launching.h"
#include "ml/knn/index.h"

extern const hk_family hk_knn_pack_family;
extern const hk_family hk_knn_open_family;
extern const hk_family hk_knn_tensor_family;
extern const hk_family hk_knn_direct_family;
extern const hk_family hk_knn_refine_family;

/* Only checks the rows if the index has no packed copy. */
hk_variant hk_knn_tile_variant(int filter, hk_tile_shape shape);

hk_status hk_knn_launch_pack(const hk_index *index, hk_stream *stream, hk_buffer *report);

hk_status hk_knn_launch_open(const hk_knn_pass *pass, const knn_round *round);
hk_status hk_knn_launch_filter(const hk_knn_pass *pass, const knn_round *round);
hk_status hk_knn_launch_refine(const hk_knn_pass *pass, const knn_round *round);

#endif
