#include "base/embedded.h"
#include "core/fixture.h"

enum { ROWS = 5, COLUMNS = 12, PITCH = 16, TILE_ROWS = 3, TILE_COLUMNS = 8 };

static const char SOURCE[] =
    "#include \"lib/copy_engine.cuh\"\n"
    "__global__ void fetch(const __grid_constant__ hk::TensorMap map, const int *, int *tile) {\n"
    "    __shared__ __align__(128) int landed[24];\n"
    "    __shared__ hk::u64 word;\n"
    "    const hk::Barrier barrier{hk::u32(__cvta_generic_to_shared(&word))};\n"
    "    barrier.start(1);\n"
    "    asm volatile(\"fence.proxy.async.shared::cta;\" ::: \"memory\");\n"
    "    barrier.arrive_announcing(sizeof landed);\n"
    "    copy_tile({hk::u32(__cvta_generic_to_shared(landed)), barrier}, map, 8, 3);\n"
    "    barrier.await(0);\n"
    "    for (int i = 0; i < 24; i++) tile[i] = landed[i];\n"
    "}\n";

static hk_buffer *matrix;

/* It leaves out the first row of the buffer. */
static hk_tensor_map_options usual(void) {
    hk_tensor_map_options options;
    hk_tensor_map_options_init(&options);
    options.dtype = HK_INT32;
    options.ndim = 2;
    options.offset = options.strides[0] = PITCH * sizeof(int32_t);
    options.shape[0] = ROWS;
    options.shape[1] = COLUMNS;
    options.tile[0] = TILE_ROWS;
    options.tile[1] = TILE_COLUMNS;
    return options;
}

#define CHECK_REFUSED(change, status, words)                                                       \
    do {                                                                                           \
        hk_tensor_map map;                                                                         \
        hk_tensor_map_options options = usual();                                                   \
        options.change;                                                                            \
        CHECK_FAILS(hk_buffer_tensor_map(matrix, &options, &map), status, words);                  \
    } while (0)

static void test_bad_options_are_refused(void) {
    CHECK_REFUSED(dtype = HK_COMPLEX64, HK_ERROR_TYPE, "dtype");
    CHECK_REFUSED(ndim = 6, HK_ERROR_VALUE, "from 1 to 5 dimensions");
    CHECK_REFUSED(shape[1] = 0, HK_ERROR_VALUE, "axis 1");
    CHECK_REFUSED(tile[0] = 257, HK_ERROR_VALUE, "a tile of 257");
    CHECK_REFUSED(strides[0] = 56, HK_ERROR_VALUE, "multiple of 16");
    CHECK_REFUSED(strides[0] = -64, HK_ERROR_VALUE, "a stride of -64");
    CHECK_REFUSED(shape[0] = ROWS + 1, HK_ERROR_VALUE, "past its buffer");
    CHECK_REFUSED(offset = UINT64_MAX - 15, HK_ERROR_VALUE, "past its buffer");
    CHECK_REFUSED(offset = 4, HK_ERROR_VALUE, "aligned to 16");
    CHECK_REFUSED(tile[1] = 3, HK_ERROR_VALUE, "has 12 bytes");
    CHECK_REFUSED(swizzle = 16, HK_ERROR_VALUE, "swizzle is 16");
}

static void test_a_tile_over_two_edges(void) {
    const hk_tensor_map_options options = usual();
    hk_tensor_map map;
    if (hk_device_get_properties(device)->sm < 90) {
        CHECK_FAILS(hk_buffer_tensor_map(matrix, &options, &map), HK_ERROR_DEVICE, "need sm_90");
        return;
    }
    CHECK_OK(hk_buffer_tensor_map(matrix, &options, &map));
    if (!launches_are_unchecked()) return;
    hk_compile_options compiling;
    hk_compile_options_init(&compiling);
    compiling.headers = hk_kernel_sources;
    compiling.header_count = hk_kernel_sources_count;
    CHECK_OK(hk_module_compile(device, SOURCE, &compiling, &module));

    int32_t tile[TILE_ROWS][TILE_COLUMNS];
    hk_buffer *result = new_zeros(stream, HK_MEMORY_DEVICE, sizeof tile);
    CHECK_OK(LAUNCH("fetch", HK_BY_VALUE(map), ints(matrix), ints(result)));
    CHECK_OK(hk_buffer_download(stream, result, 0, sizeof tile, tile));
    for (int row = 3; row < 3 + TILE_ROWS; row++)
        for (int column = 8; column < 8 + TILE_COLUMNS; column++)
            CHECK(tile[row - 3][column - 8] ==
                  (row < ROWS && column < COLUMNS ? (row + 1) * PITCH + column : 0));
    hk_buffer_release(result);
}

int main(void) {
    int32_t values[(ROWS + 1) * PITCH];
    for (size_t i = 0; i < HK_COUNT(values); i++) values[i] = (int32_t)i;
    set_up(NULL);
    matrix = new_zeros(stream, HK_MEMORY_DEVICE, sizeof values);
    CHECK_OK(hk_buffer_upload(stream, matrix, 0, values, sizeof values));
    RUN(test_bad_options_are_refused);
    RUN(test_a_tile_over_two_edges);
    return 0;
}
