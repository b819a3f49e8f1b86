/* Modules, kernels, and the shape of a launch. */
#include "base/text.h"
#include "core/fixture.h"

static const char source[] =
    "__device__ int counter = 100;\n"
    "__global__ void count(int *total) { atomicAdd(total, 1); }\n"
    "__global__ void tick() { atomicAdd(&counter, 1); }\n"
    "__global__ void __launch_bounds__(64) narrow(int *total) { atomicAdd(total, 1); }\n"
    "__global__ void use_shared(int *out, int size) {\n"
    "    __shared__ volatile int fixed[256];\n"
    "    extern __shared__ volatile char dynamic[];\n"
    "    fixed[size % 256] = 3;\n"
    "    dynamic[size - 1] = 4;\n"
    "    *out = fixed[size % 256] + dynamic[size - 1];\n"
    "}\n"
    "__global__ void rendezvous(int *arrived) {\n"
    "    atomicAdd(arrived, 1);\n"
    "    while (*(volatile int *)arrived < gridDim.x) {}\n"
    "}\n";

static int32_t result;

static hk_status run(const char *kernel, hk_launch_options options) {
    result = 0;
    return hk_kernel_launch(kernel_named(kernel), stream, &options,
                            HK_ARGS(hk_arg_host(&result, HK_INT32, 1)));
}

static void test_geometry(void) {
    hk_launch_options options = {sizeof options, .grid = {2, 3, 4}, .block = {5, 2, 3}};
    CHECK(run("count", options) == HK_OK && result == 720);
    CHECK(run("count", geometry(0, 32)) == HK_OK && result == 0);
    CHECK(run("narrow", geometry(1, 64)) == HK_OK && result == 64);
    CHECK_FAILS(run("narrow", geometry(1, 65)), HK_ERROR_VALUE, "kernel's limit of 64");
    CHECK_FAILS(run("count", geometry(1, 2048)), HK_ERROR_VALUE, "1 to 1024");
    CHECK_FAILS(run("count", geometry(1, 0)), HK_ERROR_VALUE, "block of 0 in x");
    CHECK_FAILS(run("count", geometry(-1, 1)), HK_ERROR_VALUE, "grid of -1 in x");
    CHECK_FAILS(run("count", geometry(INT64_C(1) << 32, 1)), HK_ERROR_VALUE, "2147483647");
    options.grid[1] = 65536;
    CHECK_FAILS(run("count", options), HK_ERROR_VALUE, "65536 in y");
    options = (hk_launch_options){sizeof options, .grid = {1, 1, 1}, .block = {64, 32, 1}};
    CHECK_FAILS(run("count", options), HK_ERROR_VALUE, "2048 threads is over the limit of 1024");
}

static void test_options_of_another_size(void) {
    hk_launch_options options = geometry(2, 3);
    options.shared = UINT64_MAX;
    options.struct_size = offsetof(hk_launch_options, shared);
    CHECK(run("count", options) == HK_OK && result == 6);
    options.struct_size = 0;
    CHECK_FAILS(run("count", options), HK_ERROR_VALUE, "hk_launch_options_init");
}

static hk_status run_with_shared(uint64_t shared) {
    hk_launch_options options = geometry(1, 1);
    options.shared = shared;
    result = 0;
    return hk_kernel_launch(kernel_named("use_shared"), stream, &options,
                            HK_ARGS(hk_arg_host(&result, HK_INT32, 1), hk_arg_uint(shared)));
}

static void test_shared_memory_up_to_the_limit(void) {
    enum { MAX_DYNAMIC_SHARED = 8 };
    hk_kernel *kernel = kernel_named("use_shared");
    const hk_kernel_properties *attributes = hk_kernel_get_properties(kernel);
    uint64_t most = attributes->max_dynamic_shared;
    CHECK(attributes->static_shared == 1024);
    CHECK(most + 1024 == hk_device_get_properties(device)->max_shared_per_block);
    CHECK(run_with_shared(most) == HK_OK && result == 7);
    CHECK_FAILS(run_with_shared(most + 1), HK_ERROR_VALUE, "over the limit");
    CHECK_OK(hk_kernel_set_attribute(kernel, MAX_DYNAMIC_SHARED, 16));
    CHECK(run_with_shared(32) == HK_OK && result == 7);
}

static void test_unknown_attributes(void) {
    static const int32_t unknown[] = {-1, INT32_MIN, 1000, INT32_MAX};
    int32_t value = 0;
    for (size_t i = 0; i < HK_COUNT(unknown); i++) {
        CHECK_FAILS(hk_kernel_set_attribute(kernel_named("count"), unknown[i], 0), HK_ERROR_VALUE,
                    "cannot be set");
        CHECK_FAILS(hk_device_attribute(device, unknown[i], &value), HK_ERROR_VALUE,
                    "no attribute");
    }
}

static void test_occupancy_and_cooperative_launch(void) {
    const hk_device_properties *properties = hk_device_get_properties(device);
    int32_t each = 0;
    int32_t best = 0;
    CHECK(hk_kernel_best_block_size(kernel_named("narrow"), 0, &best) == HK_OK && best == 64);
    CHECK_OK(hk_kernel_occupancy(kernel_named("count"), 256, 0, &each));
    CHECK(each == properties->max_threads_per_multiprocessor / 256);
    CHECK_FAILS(hk_kernel_occupancy(kernel_named("count"), 0, 0, &each), HK_ERROR_VALUE, "limits");

    CHECK_OK(hk_kernel_occupancy(kernel_named("rendezvous"), 1, 0, &each));
    hk_launch_options options = geometry((int64_t)each * properties->multiprocessors, 1);
    options.cooperative = true;
    CHECK(run("rendezvous", options) == HK_OK && result == options.grid[0]);
    options.grid[0]++;
    CHECK_FAILS(run("rendezvous", options), HK_ERROR_VALUE, "at once");
}

static void test_children_keep_their_module(void) {
    hk_module *second = NULL;
    hk_kernel *tick = NULL;
    hk_buffer *counters[2] = {NULL};
    CHECK_OK(hk_module_compile(device, source, NULL, &second));
    CHECK_FAILS(hk_module_kernel(second, "tock", &tick), HK_ERROR_NOT_FOUND, "tick");
    CHECK_OK(hk_module_kernel(second, "tick", &tick));
    CHECK_OK(hk_module_global(module, "counter", &counters[0]));
    CHECK_OK(hk_module_global(second, "counter", &counters[1]));
    hk_module_release(second);
    CHECK_OK(hk_kernel_launch(tick, stream, NULL, NULL, 0));
    hk_kernel_release(tick);
    CHECK(first_int(stream, counters[0]) == 100 && first_int(stream, counters[1]) == 101);
    hk_buffer_release(counters[0]);
    hk_buffer_release(counters[1]);
}

static void test_a_module_outlasts_its_running_kernel(void) {
    hk_module *kept = module;
    hk_buffer *total = new_zeros(stream, HK_MEMORY_DEVICE, sizeof(int));
    CHECK_OK(hk_module_compile(device, source, NULL, &module));
    CHECK_OK(LAUNCH("count", ints(total)));
    hk_module_release(module);
    module = kept;
    CHECK(first_int(stream, total) == 1);
    hk_buffer_release(total);
}

static void test_many_arguments(void) {
    enum { COUNT = 100 };
    hk_module *kept = module;
    hk_arg args[COUNT] = {hk_arg_host(&result, HK_INT32, 1)};
    hk_text text = {0};
    hk_text_append(&text, "__global__ void many(int *out");
    for (int i = 1; i < COUNT; i++) {
        hk_text_appendf(&text, ", short a%d", i);
        args[i] = hk_arg_int(i);
    }
    hk_text_append(&text, ") { *out = a1 + a64 + a99; }");
    CHECK_OK(hk_module_compile(device, hk_text_string(&text), NULL, &module));
    CHECK(hk_kernel_launch(kernel_named("many"), stream, NULL, args, COUNT) == HK_OK &&
          result == 164);
    hk_text_free(&text);
    hk_module_release(module);
    module = kept;
}

static void test_linking(void) {
    static const char *const parts[] = {"__device__ int twice(int x) { return 2 * x; }",
                                        "extern __device__ int twice(int);\n__global__ void "
                                        "caller(int *out) { *out = twice(21); }"};
    hk_module *kept = module;
    hk_program *programs[2] = {NULL};
    hk_kernel *never = NULL;
    hk_compile_options options;
    hk_compile_options_init(&options);
    options.relocatable = true;
    for (int i = 0; i < 2; i++)
        CHECK_OK(hk_program_compile(parts[i], &options, hk_device_target(device), &programs[i]));
    CHECK_FAILS(hk_module_link(device, programs + 1, 1, &module), HK_ERROR_COMPILE, "twice");
    CHECK_OK(hk_module_link(device, programs, 2, &module));
    CHECK(hk_module_program_count(module) == 2 && hk_module_program(module, 1) == programs[1]);
    CHECK(run("caller", geometry(1, 1)) == HK_OK && result == 42);
    CHECK_FAILS(hk_module_kernel(module, "callee", &never), HK_ERROR_NOT_FOUND, "has: caller");
    for (int i = 0; i < 2; i++) hk_program_release(programs[i]);
    hk_module_release(module);
    module = kept;
}

static void test_bad_ptx_is_a_compile_error(void) {
    static const char ptx[] = ".version 7.0\n.target sm_50\n.address_size 64\n"
                              ".visible .entry broken() { frobnicate; ret; }\n";
    hk_program *program = NULL;
    hk_module *never = NULL;
    CHECK_OK(hk_program_from_image(ptx, strlen(ptx), NULL, &program));
    CHECK_FAILS(hk_module_load(device, program, &never), HK_ERROR_COMPILE, "frobnicate");
    hk_program_release(program);
}

static void test_kept_kernels(void) {
    static const char family = 0;
    hk_kernel *kept = NULL;
    CHECK(!hk_device_kept_kernel(device, &family, 1));
    CHECK_OK(hk_device_keep_kernel(device, &family, 1, kernel_named("count"), &kept));
    CHECK_OK(hk_device_keep_kernel(device, &family, 1, kernel_named("tick"), &kept));
    CHECK(kept == kernel_named("count") && kept == hk_device_kept_kernel(device, &family, 1));
    CHECK(!hk_device_kept_kernel(device, &family, 2));
}

int main(void) {
    set_up(source);
    RUN(test_geometry);
    RUN(test_options_of_another_size);
    RUN(test_shared_memory_up_to_the_limit);
    RUN(test_occupancy_and_cooperative_launch);
    RUN(test_children_keep_their_module);
    RUN(test_a_module_outlasts_its_running_kernel);
    RUN(test_many_arguments);
    RUN(test_linking);
    RUN(test_bad_ptx_is_a_compile_error);
    RUN(test_kept_kernels);
    RUN(test_unknown_attributes);
    hk_module_release(module);
    return 0;
}
