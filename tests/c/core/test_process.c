/* Living in a process: forks, exits, faults, interrupts, contexts and the environment. Each test
 * has a process of its own. */
#include "base/threads.h"
#include "core/device.h"
#include "core/fixture.h"

static const char source[] = "namespace ns { __global__ void store(int *to, int value) {\n"
                             "    *to = value;\n"
                             "} }\n"
                             "__global__ void harmless(int) {}\n";

static hk_buffer *buffer;
static hk_stream *other_stream;
static hk_event *event;

static void use_cpu_with(const char *variable, const char *value) {
    CHECK(setenv("HOTKILN_DEVICE", "cpu", 1) == 0 && setenv(variable, value, 1) == 0);
}

static void make_handles(void) {
    set_up(source);
    other_stream = new_stream();
    buffer = new_zeros(other_stream, HK_MEMORY_DEVICE, sizeof(int));
    CHECK_OK(hk_event_create(device, true, &event));
    CHECK_OK(LAUNCH_ON(other_stream, "ns::store", ints(buffer), hk_arg_int(5)));
}

static void release_handles_silently(void) {
    hk_set_error("untouched");
    hk_stream_release(other_stream);
    hk_module_release(module);
    hk_buffer_release(buffer);
    hk_event_release(event);
    CHECK(strcmp(hk_last_error(), "untouched") == 0);
}

static void be_a_late_child(void) {
    hk_device *again = NULL;
    hk_buffer *never = NULL;
    CHECK_FAILS(hk_device_open_default(true, &again), HK_ERROR_DEVICE, "spawn");
    CHECK_FAILS(hk_buffer_create(stream, HK_MEMORY_DEVICE, 4, &never), HK_ERROR_DEVICE, "spawn");
    CHECK_FAILS(hk_stream_synchronize(other_stream), HK_ERROR_DEVICE, "spawn");
    release_handles_silently();
    _Exit(EXIT_SUCCESS);
}

static void test_fork_then_exit_with_live_handles(void) {
    make_handles();
    in_child(be_a_late_child);
    CHECK(first_int(stream, buffer) == 5);
    CHECK_OK(LAUNCH("ns::store", ints(buffer), hk_arg_int(6)));
}

static void test_releasing_after_the_driver_has_shut_down(void) {
    /* Handlers run in reverse, so this one follows any that the driver registers. */
    CHECK(atexit(release_handles_silently) == 0);
    make_handles();
}

static void test_a_kernel_fault(void) {
    make_handles();
    CHECK_OK(LAUNCH("harmless", hk_arg_int(0)));
    CHECK_OK(LAUNCH("ns::store", hk_arg_buffer(NULL, HK_INT32), hk_arg_int(1)));
    CHECK_FAILS(hk_stream_synchronize(stream), HK_ERROR_KERNEL_FAULT, "ns::store");
    if (on_gpu()) {
        CHECK(error_has("first: ns::store, harmless.") && error_has("restart"));
        CHECK_FAILS(hk_device_synchronize(device), HK_ERROR_KERNEL_FAULT, "ILLEGAL_ADDRESS");
    } else {
        CHECK(strcmp(hk_last_fault()->kernel, "ns::store") == 0 && hk_last_fault()->line == 2);
        CHECK(!error_has("_ZN") && first_int(stream, buffer) == 5);
    }
    release_handles_silently();
}

static void release_nothing(void *owner) { (void)owner; }

static void test_a_release_does_not_swallow_a_fault(void) {
    use_cpu_with("HOTKILN_CPU_DEVICES", "1");
    make_handles();
    CHECK_OK(LAUNCH("ns::store", hk_arg_int(0), hk_arg_int(1)));
    for (int polls = 0; polls < 20; polls++) {
        hk_buffer *wrapped = NULL;
        CHECK_OK(hk_buffer_wrap(stream, HK_MEMORY_DEVICE, 0, 0, release_nothing, NULL, &wrapped));
        hk_buffer_release(wrapped);
    }
    CHECK_FAILS(hk_stream_synchronize(stream), HK_ERROR_KERNEL_FAULT, "ns::store");
    CHECK_OK(hk_stream_synchronize(stream));
}

/* The CPU device's table, made to behave as a GPU's in how it fails and waits. */
static hk_driver *mock_gpu(void) {
    static hk_driver table;
    use_cpu_with("HOTKILN_CPU_DEVICES", "1");
    make_handles();
    table = *device->driver;
    table.explain_failure = NULL;
    device->driver = &table;
    return &table;
}

static cu_result stream_has_faulted(cu_stream *native) {
    (void)native;
    return CU_ERROR_ILLEGAL_ADDRESS;
}

static cu_result stream_is_busy(cu_stream *native) {
    (void)native;
    return CU_ERROR_NOT_READY;
}

static void test_a_sticky_fault(void) {
    hk_driver *table = mock_gpu();
    CHECK_OK(LAUNCH("harmless", hk_arg_int(0)));
    table->stream_query = table->stream_synchronize = stream_has_faulted;
    hk_buffer *never = NULL;
    CHECK_FAILS(hk_stream_synchronize(stream), HK_ERROR_KERNEL_FAULT,
                "first: harmless, ns::store.");
    CHECK(error_has("restart") && error_has("HOTKILN_CHECKED=1") && hk_last_fault()->line == -1);
    char *first = strdup(hk_last_error());
    CHECK(first);
    hk_set_error("something else");
    CHECK_FAILS(hk_buffer_create(stream, HK_MEMORY_DEVICE, 4, &never), HK_ERROR_KERNEL_FAULT,
                first);
    free(first);
    release_handles_silently();
}

static cu_result refusal;

static cu_result refuse_stream(cu_stream *native) {
    (void)native;
    return refusal;
}

static void check_the_gpu_is_lost(void) {
    hk_driver *table = mock_gpu();
    const bool is_fault = refusal == CU_ERROR_TENSOR_MEMORY_LEAK;
    const hk_status expected = is_fault ? HK_ERROR_KERNEL_FAULT : HK_ERROR_DEVICE;
    table->stream_query = table->stream_synchronize = refuse_stream;
    CHECK_FAILS(hk_stream_synchronize(stream), expected, "restart the process");
    CHECK_FAILS(hk_buffer_fill(stream, buffer, 0, 0, 4), expected, "restart the process");
    release_handles_silently();
}

static void test_each_error_that_cuda_does_not_recover_from(void) {
    static const cu_result errors[] = {CU_ERROR_CONTAINED, CU_ERROR_TENSOR_MEMORY_LEAK,
                                       CU_ERROR_MPS_CLIENT_TERMINATED, CU_ERROR_EXTERNAL_DEVICE};
    for (size_t i = 0; i < HK_COUNT(errors); i++) {
        refusal = errors[i];
        in_child(check_the_gpu_is_lost);
    }
}

static cu_result refuse_module(cu_module **loaded, const void *image, unsigned count, int *options,
                               void **values) {
    (void)loaded, (void)image, (void)count, (void)options, (void)values;
    return refusal;
}

static cu_result refuse_context(cu_context **context, int ordinal) {
    (void)context, (void)ordinal;
    return refusal;
}

static void test_a_badly_set_up_driver_gets_a_cure(void) {
    hk_driver *table = mock_gpu();
    hk_module *never = NULL;
    table->module_load = refuse_module;
    refusal = CU_ERROR_JIT_COMPILER_NOT_FOUND;
    CHECK_FAILS(hk_module_compile(device, source, NULL, &never), HK_ERROR_COMPILE,
                "LD_LIBRARY_PATH");
    refusal = CU_ERROR_JIT_COMPILATION_DISABLED;
    CHECK_FAILS(hk_module_compile(device, source, NULL, &never), HK_ERROR_COMPILE,
                "CUDA_DISABLE_JIT");
    table->context_retain = refuse_context;
    device->context = NULL;
    refusal = CU_ERROR_DEVICE_UNAVAILABLE;
    CHECK_FAILS(hk_device_synchronize(device), HK_ERROR_DEVICE, "compute mode");
}

static cu_result refuse_pool(cu_pool **pool, const cu_pool_properties *properties) {
    (void)pool, (void)properties;
    return CU_ERROR_NOT_SUPPORTED;
}

static void test_a_refused_pool_means_plain_allocation(void) {
    static hk_driver table;
    use_cpu_with("HOTKILN_CPU_POOLS", "1");
    set_up(NULL);
    table = *device->driver;
    table.pool_create = refuse_pool;
    device->driver = &table;
    const uint64_t free_before = memory_stats().free;
    make_handles();
    CHECK(first_int(stream, buffer) == 5 && memory_stats().free < free_before);
    release_handles_silently();
    CHECK_OK(hk_pool_trim(device));
    CHECK(memory_stats().pool_used == 0 && memory_stats().free == free_before);
}

static bool stop_at_the_fifth_poll(void *polls) { return ++*(int *)polls % 5 == 0; }

static void test_a_long_wait_can_be_interrupted(void) {
    hk_driver *table = mock_gpu();
    cu_result (*real_query)(cu_stream *) = table->stream_query;
    int polls = 0;
    int32_t value = 0;
    hk_set_interrupt_callback(stop_at_the_fifth_poll, &polls);
    table->stream_query = stream_is_busy;
    double start = hk_seconds();
    CHECK(hk_stream_synchronize(stream) == HK_ERROR_INTERRUPTED && polls == 5);
    CHECK(hk_seconds() - start > 0.1); /* it does not poll in a tight loop */
    CHECK(hk_device_synchronize(device) == HK_ERROR_INTERRUPTED);
    CHECK(hk_buffer_download(stream, buffer, 0, 4, &value) == HK_ERROR_INTERRUPTED);
    hk_set_interrupt_callback(NULL, NULL);
    table->stream_query = real_query;
    CHECK(first_int(stream, buffer) == 5);
}

static cu_context *current_context(void) {
    cu_context *context = NULL;
    CHECK(device->driver->context_get(&context) == CU_SUCCESS);
    return context;
}

static void test_two_devices_and_the_callers_context(void) {
    hk_device *second = NULL;
    hk_stream *far = NULL;
    use_cpu_with("HOTKILN_CPU_DEVICES", "2");
    CHECK_OK(hk_device_open("cpu:1", &second));
    CHECK_OK(hk_stream_create(second, &far));
    set_up(NULL);
    CHECK(current_context() == NULL);

    CHECK_OK(hk_device_make_current(second));
    cu_context *callers = current_context();
    make_handles();
    CHECK(callers && first_int(stream, buffer) == 5 && current_context() == callers);

    hk_buffer *far_buffer = new_zeros(far, HK_MEMORY_DEVICE, sizeof(int));
    CHECK_FAILS(LAUNCH("ns::store", ints(far_buffer), hk_arg_int(1)), HK_ERROR_VALUE, "on cpu:1");
    CHECK_FAILS(LAUNCH_ON(far, "harmless", hk_arg_int(1)), HK_ERROR_VALUE, "kernel is on cpu:0");
    CHECK_FAILS(hk_buffer_copy(stream, buffer, 0, far_buffer, 0, 4), HK_ERROR_VALUE, "on cpu:1");
    CHECK_FAILS(hk_event_record(event, far), HK_ERROR_VALUE, "event is on cpu:0");
    CHECK_OK(hk_stream_wait_stream(stream, far));
    hk_buffer_release(far_buffer);
    hk_stream_release(far);
    release_handles_silently();
    CHECK(current_context() == callers);
}

static void test_device_names(void) {
    static const char *const malformed[] = {"",       "tpu",  "cpu:", "cpu:-1",
                                            "cpu:0x", "cpu0", "CPU",  "cpu:99999999999999999999"};
    hk_device *same = NULL;
    int32_t value = 0;
    use_cpu_with("HOTKILN_CPU_DEVICES", "3");
    CHECK(hk_device_count(HK_DEVICE_CPU, &value) == HK_OK && value == 3);
    set_up(NULL);
    CHECK(hk_device_open("cpu:0", &same) == HK_OK && same == device);
    CHECK(strcmp(hk_device_get_properties(device)->id, "cpu:0") == 0);
    CHECK(hk_device_attribute(device, CU_DEVICE_WARP_SIZE, &value) == HK_OK && value == 32);
    CHECK_FAILS(hk_device_open("cpu:3", &same), HK_ERROR_VALUE, "last one is cpu:2");
    for (size_t i = 0; i < HK_COUNT(malformed); i++)
        CHECK_FAILS(hk_device_open(malformed[i], &same), HK_ERROR_VALUE, "names no device");
    CHECK(setenv("HOTKILN_DEVICE", "fpga", 1) == 0);
    CHECK_FAILS(hk_device_open_default(true, &same), HK_ERROR_VALUE, "HOTKILN_DEVICE=fpga");
    CHECK(!same);
}

static void count_warning(hk_log_level level, const char *line, void *count) {
    *(int *)count += level == HK_LOG_WARNING && strstr(line, "CPU device");
}

static void test_the_fallback_warns_once(void) {
    int warnings = 0;
    CHECK(unsetenv("HOTKILN_DEVICE") == 0 && setenv("CUDA_VISIBLE_DEVICES", "", 1) == 0);
    hk_set_log_callback(count_warning, &warnings);
    CHECK(hk_device_open_default(false, &device) == HK_ERROR_NO_GPU);
    set_up(NULL);
    set_up(NULL);
    CHECK(!on_gpu() && warnings == 1);
}

static void test_acting_as_an_older_gpu(void) {
    static const char *const refused[] = {"35", "51", "sm_", "7.5", "999"};
    for (size_t i = 0; i < HK_COUNT(refused); i++) {
        CHECK(setenv("HOTKILN_ARCH", refused[i], 1) == 0);
        CHECK_FAILS(hk_device_open_default(true, &device), HK_ERROR_VALUE, "one of 50, 52");
    }
    CHECK(setenv("HOTKILN_ARCH", "sm_75", 1) == 0);
    make_handles();
    const hk_device_properties *properties = hk_device_get_properties(device);
    const hk_target *target = hk_device_target(device);
    CHECK(properties->sm == 75 && properties->max_shared_per_block == 65536 && target->sm == 75);
    if (properties->hardware_sm > 75)
        CHECK(target->ptx && target->hardware_sm == properties->hardware_sm);
    CHECK(first_int(stream, buffer) == 5);

    hk_launch_options options = geometry(1, 1);
    hk_kernel *kernel = kernel_named("harmless");
    int32_t blocks = 0;
    options.shared = 65536;
    CHECK_OK(hk_kernel_launch(kernel, stream, &options, HK_ARGS(hk_arg_int(0))));
    CHECK(hk_kernel_occupancy(kernel, 32, options.shared, &blocks) == HK_OK && blocks == 1);
    options.shared++;
    CHECK_FAILS(hk_kernel_launch(kernel, stream, &options, HK_ARGS(hk_arg_int(0))), HK_ERROR_VALUE,
                "limit of 65536");
}

static void check_running_out_of_memory(void) {
    const uint64_t most = 6 << 20;
    hk_buffer *never = NULL;
    use_cpu_with("HOTKILN_CPU_MEMORY", "8388608");
    set_up(NULL);
    hk_buffer *big = new_zeros(stream, HK_MEMORY_DEVICE, most);
    CHECK_FAILS(hk_buffer_create(stream, HK_MEMORY_DEVICE, 3 << 20, &never), HK_ERROR_OUT_OF_MEMORY,
                "allocate 3.0 MiB (3145728 bytes) with 2.0 MiB free of 8.0 MiB");
    CHECK(error_has("live buffers take 6.0 MiB"));
    CHECK(!never && memory_stats().pool_used == most && first_int(stream, big) == 0);

    /* This fits only once the busy buffer is really gone, and the pool has let go of it. */
    CHECK_OK(hk_buffer_fill(stream, big, 0, 1, most));
    hk_buffer_release(big);
    hk_buffer_release(new_zeros(stream, HK_MEMORY_MANAGED, most));
    hk_buffer_release(new_zeros(stream, HK_MEMORY_DEVICE, most));
}

static void test_out_of_memory(void) {
    in_child(check_running_out_of_memory);
    CHECK(setenv("HOTKILN_CPU_POOLS", "0", 1) == 0);
    in_child(check_running_out_of_memory);
}

int main(void) {
    RUN_IN_CHILD(test_fork_then_exit_with_live_handles);
    RUN_IN_CHILD(test_releasing_after_the_driver_has_shut_down);
    if (launches_are_unchecked()) RUN_IN_CHILD(test_a_kernel_fault);
    if (launches_are_unchecked()) RUN_IN_CHILD(test_a_release_does_not_swallow_a_fault);
    RUN_IN_CHILD(test_a_sticky_fault);
    RUN(test_each_error_that_cuda_does_not_recover_from);
    RUN_IN_CHILD(test_a_badly_set_up_driver_gets_a_cure);
    if (launches_are_unchecked()) RUN_IN_CHILD(test_a_refused_pool_means_plain_allocation);
    RUN_IN_CHILD(test_a_long_wait_can_be_interrupted);
    RUN_IN_CHILD(test_two_devices_and_the_callers_context);
    RUN_IN_CHILD(test_device_names);
    RUN_IN_CHILD(test_the_fallback_warns_once);
    RUN_IN_CHILD(test_acting_as_an_older_gpu);
    RUN_IN_CHILD(test_out_of_memory);
    return 0;
}
