/* The host's side of the tensor-core main loop in kernel_src/lib/tile_loop.cuh. */
#ifndef HK_BUILTIN_TILES_H
#define HK_BUILTIN_TILES_H

#include <hotkiln/tensor_map.h>

#include "builtin/builtin.h"
#include "lib/tile_layout.cuh"

/* As TileShape. */
typedef struct hk_tile_shape {
    uint8_t warps_a;
    uint8_t warps_b;
    uint8_t fragments_a;
    uint8_t fragments_b;
    uint8_t slab;
    uint8_t stages;
    uint8_t mode;
} hk_tile_shape;

static inline int64_t hk_tile_rows_a(hk_tile_shape shape) {
    return (int64_t)shape.warps_a * shape.fragments_a * 16;
}

static inline int64_t hk_tile_rows_b(hk_tile_shape shape) {
    return (int64_t)shape.warps_b * shape.fragments_b * 8;
}

static inline bool hk_tile_is_by_groups(hk_tile_shape shape) { return shape.mode & TILE_BY_GROUPS; }

static inline int64_t hk_tile_threads(hk_tile_shape shape) {
    return 32L * shape.warps_a * shape.warps_b +
           (hk_tile_is_by_groups(shape) ? TILE_GROUP_THREADS : 0);
}

/* What the choice of a tile depends on. */
typedef struct hk_tile_device {
    const hk_device_properties *properties;
    bool has_groups;
} hk_tile_device;

hk_tile_device hk_tile_device_of(hk_stream *stream);

/* With slabs that divide the pitch. */
hk_tile_shape hk_tile_narrowed(hk_tile_shape shape, int64_t pitch);

/* The dynamic shared memory of the main loop. */
uint64_t hk_tile_shared(hk_tile_shape shape, int64_t pitch);

/* Whether the device has the shape's loop, and room on a multiprocessor for `blocks` that each use
 * `shared` bytes beside the loop's static ones. */
bool hk_tile_fits(hk_tile_device device, hk_tile_shape shape, uint64_t shared, int blocks);

/* The map by which the shape's loop copies `tile_rows` rows of a packed matrix that fills `buffer`.
 * The warp loop reads none, and gets zeros. */
hk_status hk_tile_map(hk_tile_shape shape, const hk_buffer *buffer, int64_t pitch,
                      int64_t tile_rows, hk_tensor_map *map);

#endif
