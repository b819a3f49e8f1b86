#include "array/dlpack.h"
#include "core/fixture.h"

_Static_assert(sizeof(dl_tensor) == 48 && offsetof(dl_managed, deleter) == 56 &&
                   offsetof(dl_versioned, tensor) == 32,
               "the sizes that DLPack has on a 64-bit host");

static int16_t values[] = {1, 2, 3, 4, 5, 6};
static int64_t shape[] = {2, 3};
static int deletions;

static void count_deletion(dl_versioned *self) {
    (void)self;
    deletions++;
}

static dl_versioned host_tensor(void) {
    return (dl_versioned){.major = 1,
                          .deleter = count_deletion,
                          .tensor = {.data = values,
                                     .device_type = DL_CPU,
                                     .ndim = 2,
                                     .type_code = DL_INT,
                                     .type_bits = 16,
                                     .type_lanes = 1,
                                     .shape = shape}};
}

static hk_array *new_array(void) {
    hk_array *array = NULL;
    CHECK_OK(hk_array_from_host(stream, values, HK_INT16, 2, shape, NULL, &array));
    return array;
}

static void test_an_export_keeps_its_memory(void) {
    hk_stream *consumer = new_stream();
    hk_array *array = new_array();
    uint64_t address = hk_array_get_info(array)->address;
    void *exported = NULL;
    CHECK_OK(hk_array_to_dlpack(array, (intptr_t)hk_stream_native(consumer), false, &exported));
    hk_array_release(array);

    dl_managed *managed = exported;
    const dl_tensor *tensor = &managed->tensor;
    CHECK((uintptr_t)tensor->data == address &&
          tensor->device_type == (on_gpu() ? DL_CUDA : DL_CPU));
    CHECK(tensor->type_code == DL_INT && tensor->type_bits == 16 && tensor->ndim == 2);
    CHECK(tensor->shape[1] == 3 && tensor->strides[0] == 3 && tensor->strides[1] == 1);
    if (!on_gpu()) CHECK(memcmp(tensor->data, values, sizeof values) == 0);
    hk_stream_release(consumer);
    CHECK(memory_stats().pool_used == sizeof values);
    managed->deleter(managed);
    CHECK(memory_stats().pool_used == 0);
}

static void test_read_only_needs_a_version(void) {
    hk_array *base = new_array();
    hk_array *view = NULL;
    hk_array *back = NULL;
    void *exported = NULL;
    CHECK_OK(hk_array_from_buffer(hk_array_get_info(base)->buffer, 0, HK_INT16, 0, NULL, NULL, true,
                                  &view));
    CHECK_FAILS(hk_array_to_dlpack(view, -1, false, &exported), HK_ERROR_VALUE, "read-only");
    CHECK_OK(hk_array_to_dlpack(view, -1, true, &exported));
    CHECK(((dl_versioned *)exported)->flags == DL_READ_ONLY);
    CHECK(hk_array_from_dlpack(stream, exported, true, &back) == HK_OK && back == view);
    hk_array_release(back);
    hk_array_release(view);
    hk_array_release(base);
    CHECK(memory_stats().pool_used == 0);
}

static void check_transposed_import(dl_versioned *foreign) {
    hk_array *array = NULL;
    int16_t found[4] = {0};
    foreign->tensor.shape = (int64_t[]){2, 2};
    foreign->tensor.strides = (int64_t[]){1, 3};
    foreign->tensor.byte_offset = sizeof(int16_t);
    deletions = 0;
    CHECK_OK(hk_array_from_dlpack(stream, foreign, true, &array));
    CHECK(deletions == (foreign->tensor.device_type == DL_CPU));
    CHECK_OK(hk_array_to_host(stream, array, sizeof found, found));
    CHECK(memcmp(found, (int16_t[]){2, 5, 3, 6}, sizeof found) == 0);
    hk_array_release(array);
    CHECK_OK(hk_stream_synchronize(stream));
    CHECK(deletions == 1);
    foreign->tensor = host_tensor().tensor;
}

static void test_importing(void) {
    dl_versioned foreign = host_tensor();
    check_transposed_import(&foreign);
    if (!on_gpu()) return;
    hk_array *memory = new_array();
    foreign.tensor.data = (void *)(uintptr_t)hk_array_get_info(memory)->address;
    foreign.tensor.device_type = DL_CUDA;
    foreign.tensor.device_id = hk_device_get_properties(device)->ordinal;
    check_transposed_import(&foreign);
    hk_array_release(memory);
}

static void check_refused(dl_versioned *foreign, hk_status status, const char *words) {
    hk_array *never = NULL;
    deletions = 0;
    CHECK_FAILS(hk_array_from_dlpack(stream, foreign, true, &never), status, words);
    CHECK(!never && deletions == 0);
    *foreign = host_tensor();
}

static void test_a_refused_tensor_stays_with_its_owner(void) {
    static int64_t vast[] = {INT64_MAX / 2 + 2, 1};
    dl_versioned foreign = host_tensor();
    foreign.major = 2;
    check_refused(&foreign, HK_ERROR_VALUE, "DLPack 2");
    foreign.tensor.type_lanes = 4;
    check_refused(&foreign, HK_ERROR_TYPE, "4 lanes");
    foreign.tensor.ndim = 1000;
    check_refused(&foreign, HK_ERROR_VALUE, "0 to 32");
    foreign.tensor.strides = vast;
    check_refused(&foreign, HK_ERROR_VALUE, "strides");
    foreign.tensor.device_type = 10;
    check_refused(&foreign, HK_ERROR_VALUE, "device type 10");
    foreign.tensor.device_type = DL_CUDA;
    foreign.tensor.device_id = 99;
    check_refused(&foreign, HK_ERROR_VALUE, "gpu:99");
}

int main(void) {
    set_up(NULL);
    RUN(test_an_export_keeps_its_memory);
    RUN(test_read_only_needs_a_version);
    RUN(test_importing);
    RUN(test_a_refused_tensor_stays_with_its_owner);
    return 0;
}
