#include "core/fixture.h"
#include "jit/signature.h"

enum { SIZE = 256, PITCH = 16 };

static const char source[] = "struct Pair { char tag; double weight; };\n"
                             "__global__ void mark(int *x, Pair pair, float4 v) { *x = pair.tag; }";

static void test_rows_are_filled_and_copied(void) {
    hk_stream *blocking = NULL;
    uint16_t packed[2][3] = {0};
    hk_buffer *buffer = new_zeros(stream, HK_MEMORY_DEVICE, SIZE);
    const uint64_t address = hk_buffer_address(buffer);
    CHECK_OK(hk_stream_create_blocking(device, &blocking));
    CHECK_OK(hk_address_fill(blocking, address + 2, PITCH, 0x1234, 2, 2, 2));
    const hk_rows target = {(uintptr_t)packed, sizeof *packed, .on_host = true};
    CHECK_OK(hk_address_copy_rows(stream, &target, &(hk_rows){.address = address, .pitch = PITCH},
                                  sizeof *packed, 2, 1));
    const uint16_t expected[2][3] = {{0, 0x1234, 0x1234}, {0, 0x1234, 0x1234}};
    CHECK(memcmp(packed, expected, sizeof packed) == 0);

    CHECK_FAILS(hk_address_copy_rows(stream, &target, &target, 7, 2, 1), HK_ERROR_VALUE, "pitch");
    CHECK_FAILS(hk_address_copy_rows(stream, &target, &target, 6, 2, 2), HK_ERROR_VALUE, "slices");
    CHECK_FAILS(hk_address_fill(stream, address + 1, 0, 0, 4, 1, 1), HK_ERROR_VALUE, "multiples");
    CHECK_FAILS(hk_address_fill(stream, address, 0, 0, 8, 1, 1), HK_ERROR_VALUE, "1, 2 or 4");
    CHECK_FAILS(hk_address_fill(stream, address, 0, 0, 4, (UINT64_MAX >> 2) + 1, 1), HK_ERROR_VALUE,
                "cannot be");
    CHECK_FAILS(hk_address_copy(stream, (uintptr_t)packed, address, 2), HK_ERROR_VALUE,
                "no allocation");
    hk_stream_release(blocking);
    hk_buffer_release(buffer);
}

static void test_a_kernel_writes_to_pinned_memory_by_a_raw_argument(void) {
    static int32_t host[SIZE];
    const char pair[16] = {7};
    uint64_t address = 0;
    int32_t copied = 0;
    CHECK_OK(hk_address_pin(device, host, sizeof host, &address));
    CHECK_FAILS(hk_address_pin(device, host, sizeof host, &(uint64_t){0}), HK_ERROR_VALUE,
                "pinned already");
    hk_arg pointer = hk_arg_struct(&address, sizeof address, NULL);
    const hk_arg record = hk_arg_struct(pair, sizeof pair, NULL);
    CHECK_FAILS(LAUNCH("mark", pointer, record, record), HK_ERROR_TYPE, "takes an array");
    pointer.flags = HK_ARG_RAW;
    CHECK_OK(LAUNCH("mark", pointer, record, record));
    CHECK_OK(hk_address_download(stream, address, sizeof copied, &copied));
    CHECK_OK(hk_address_unpin(device, host));
    CHECK(host[0] == 7 && copied == 7);
    CHECK_FAILS(hk_address_unpin(device, host), HK_ERROR_VALUE, "no memory was pinned");
}

static void test_a_kernel_describes_its_parameters(void) {
    hk_kernel *mark = kernel_named("mark");
    hk_kernel_parameter each = {.struct_size = sizeof each};
    CHECK_OK(hk_kernel_get_parameter(mark, 0, &each));
    CHECK(each.is_pointer && each.dtype == HK_INT32 && each.alignment == 8);
    CHECK_OK(hk_kernel_get_parameter(mark, 1, &each));
    CHECK(strcmp(each.type, "Pair") == 0 && each.size == 16 && each.alignment == 8);
    CHECK_OK(hk_kernel_get_parameter(mark, 2, &each));
    CHECK(!each.is_pointer && each.lanes == 4 && each.alignment == 16);
    CHECK_FAILS(hk_kernel_get_parameter(mark, 3, &each), HK_ERROR_INDEX, "no parameter");
    CHECK_FAILS(hk_kernel_attribute(mark, 99, &(int32_t){0}), HK_ERROR_VALUE, "no attribute");
    CHECK_FAILS(hk_device_set_limit(device, 99, 0), HK_ERROR_VALUE, "no CUlimit");
}

static void test_the_device_runtime_is_found_or_named(void) {
    hk_text archive = {0};
    if (hk_device_runtime_read(hk_device_target(device), &archive) == HK_OK)
        CHECK(hk_starts_with(archive.data, "!<arch>"));
    else
        CHECK(error_has("libcudadevrt.a, which is not installed"));
    printf("  %zu bytes\n", archive.size);
    hk_text_free(&archive);
}

int main(void) {
    set_up(source);
    RUN(test_rows_are_filled_and_copied);
    RUN(test_a_kernel_writes_to_pinned_memory_by_a_raw_argument);
    RUN(test_a_kernel_describes_its_parameters);
    RUN(test_the_device_runtime_is_found_or_named);
    hk_module_release(module);
    return 0;
}
