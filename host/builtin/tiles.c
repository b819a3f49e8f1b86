#include "builtin/tiles.h"

hk_tile_device hk_tile_device_of(hk_stream *stream) {
    const hk_device *device = hk_stream_device(stream);
    return (hk_tile_device){hk_device_get_properties(device),
                            hk_builtin_has_sm_90a(hk_device_target(device))};
}

uint64_t hk_tile_shared(hk_tile_shape shape, int64_t pitch) {
    int64_t ring = (int64_t)shape.stages * shape.slab;
    return (uint64_t)(hk_tile_rows_b(shape) * ring +
                      hk_tile_rows_a(shape) * (shape.mode & TILE_RESIDENT ? pitch : ring));
}

hk_tile_shape hk_tile_narrowed(hk_tile_shape shape, int64_t pitch) {
    while (pitch % shape.slab) {
        shape.slab /= 2;
        if (hk_tile_is_by_groups(shape)) shape.stages *= 2;
    }
    return shape;
}

bool hk_tile_fits(hk_tile_device device, hk_tile_shape shape, uint64_t shared, int blocks) {
    if (hk_tile_is_by_groups(shape)) {
        if (!device.has_groups) return false;
        /* Each stage has its biases and two barriers. The slabs follow at their alignment. */
        shared += (uint64_t)hk_round_up(shape.stages * (4 * hk_tile_rows_b(shape) + 16), 1024);
    }
    return hk_shared_fits(device.properties, shared, blocks);
}

hk_status hk_tile_map(hk_tile_shape shape, const hk_buffer *buffer, int64_t pitch,
                      int64_t tile_rows, hk_tensor_map *map) {
    *map = (hk_tensor_map){{0}};
    if (!hk_tile_is_by_groups(shape)) return HK_OK;
    const hk_tensor_map_options options = {
        .struct_size = sizeof options,
        .dtype = HK_UINT8,
        .ndim = 2,
        .shape = {(int64_t)hk_buffer_size(buffer) / pitch, pitch},
        .strides = {pitch},
        .tile = {tile_rows, shape.slab},
        .swizzle = shape.slab};
    return hk_buffer_tensor_map(buffer, &options, map);
}
