/* Checked mode through the C API. */
#include "array/kernels.h"
#include "core/fixture.h"

static const char source[] =
    "__device__ long long label_of(const long long *labels, int row) {\n"
    "    return labels[row];\n"
    "}\n"
    "__global__ void gather(long long *out, int rows, const long long *labels) {\n"
    "    out[threadIdx.x] = rows + label_of(labels, threadIdx.x);\n"
    "}\n"
    "__global__ void put(int *out, int index) { out[index] = 7; }\n"
    "__global__ void put_through(int **table, int index) { table[0][index] = 7; }\n";

static int warning_count;

static void count_warning(hk_log_level level, const char *line, void *user) {
    (void)user;
    warning_count += level == HK_LOG_WARNING && strstr(line, "unchecked in kernel");
}

static void test_the_fault_is_a_struct(void) {
    hk_buffer *out = new_zeros(stream, HK_MEMORY_DEVICE, 32 * sizeof(int64_t));
    hk_buffer *labels = new_zeros(stream, HK_MEMORY_DEVICE, 10 * sizeof(int64_t));
    const hk_launch_options options = geometry(1, 32);
    CHECK_FAILS(hk_kernel_launch(kernel_named("gather"), stream, &options,
                                 HK_ARGS(hk_arg_buffer(out, HK_INT64), hk_arg_int(10),
                                         hk_arg_buffer(labels, HK_INT64))),
                HK_ERROR_KERNEL_FAULT, "8 bytes past the end of labels (argument 3, 80 bytes)");
    const hk_fault *fault = hk_last_fault();
    CHECK(fault->kind == HK_FAULT_OUT_OF_BOUNDS && fault->access == HK_FAULT_READ);
    CHECK(fault->space == HK_SPACE_GLOBAL && fault->size == 8 && fault->count == 22);
    CHECK(strcmp(fault->kernel, "gather") == 0 && fault->thread[0] == 10 && fault->block[0] == 0);
    CHECK(strcmp(fault->variable, "labels") == 0 && fault->argument == 3);
    CHECK(fault->extent == 80 && fault->offset == 80 && !fault->other);
    CHECK(fault->line == 2 && strcmp(fault->source->text, "return labels[row];") == 0);
    CHECK(fault->source->inlined_at->line == 5 && !fault->source->inlined_at->inlined_at);
    CHECK(first_int(stream, out) == 10);
    hk_buffer_release(out);
    hk_buffer_release(labels);
}

static void test_an_extent_without_a_buffer_is_checked(void) {
    hk_buffer *buffer = new_zeros(stream, HK_MEMORY_DEVICE, 64);
    const hk_arg part = hk_arg_pointer(hk_buffer_address(buffer), HK_INT32, 2);
    CHECK_OK(LAUNCH("put", part, hk_arg_int(1)));
    CHECK_FAILS(LAUNCH("put", part, hk_arg_int(2)), HK_ERROR_KERNEL_FAULT, "(argument 1, 8 bytes)");
    hk_buffer_release(buffer);
    CHECK_FAILS(LAUNCH("put", part, hk_arg_int(1)), HK_ERROR_KERNEL_FAULT, "use after free");
}

/* The kernel has to ask the host about this memory while it runs. */
static void test_memory_of_others_is_let_through(void) {
    uint64_t address = 0;
    hk_buffer *theirs = NULL;
    CHECK_OK(hk_memory_allocate(device, 64, &address));

    hk_buffer *on_device = new_zeros(stream, HK_MEMORY_DEVICE, sizeof address);
    CHECK_OK(hk_buffer_upload(stream, on_device, 0, &address, sizeof address));
    for (int i = 0; i < 2; i++)
        CHECK_OK(LAUNCH("put_through", hk_arg_buffer(on_device, HK_UINT64), hk_arg_int(0)));
    CHECK(warning_count == 1);
    CHECK_OK(hk_buffer_wrap(stream, HK_MEMORY_DEVICE, address, 64, NULL, NULL, &theirs));
    CHECK(first_int(stream, theirs) == 7);
    hk_buffer_release(theirs);
    hk_memory_free(device, address);
    CHECK(LAUNCH("put_through", hk_arg_buffer(on_device, HK_UINT64), hk_arg_int(0)) ==
          HK_ERROR_KERNEL_FAULT);
    CHECK(hk_last_fault()->kind == HK_FAULT_INVALID_ADDRESS);
    hk_buffer_release(on_device);
}

static void test_the_variable_checks_built_in_kernels(void) {
    CHECK(setenv("HOTKILN_CHECKED", "1", 1) == 0);
    set_up(NULL);
    const uint8_t pattern[16] = {1};
    hk_buffer *buffer = new_zeros(stream, HK_MEMORY_DEVICE, 32);
    CHECK_FAILS(hk_builtin_launch(stream, &hk_fill_family, (hk_variant){0}, (hk_geometry){1, 32, 0},
                                  HK_ARGS(hk_arg_buffer(buffer, HK_VOID), hk_arg_uint(48),
                                          hk_arg_struct(pattern, sizeof pattern, NULL))),
                HK_ERROR_KERNEL_FAULT, "fill.cu");
    hk_buffer_release(buffer);
}

int main(void) {
    RUN_IN_CHILD(test_the_variable_checks_built_in_kernels);
    set_up(NULL);
    hk_set_log_callback(count_warning, NULL);
    hk_compile_options options;
    hk_compile_options_init(&options);
    options.checked = true;
    CHECK_OK(hk_module_compile(device, source, &options, &module));
    CHECK(hk_kernel_get_properties(kernel_named("put"))->checked);
    RUN(test_the_fault_is_a_struct);
    RUN(test_an_extent_without_a_buffer_is_checked);
    RUN(test_memory_of_others_is_let_through);
    hk_module_release(module);
    return 0;
}
