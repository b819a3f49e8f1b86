/* Every kind of handle is counted alike. ASan sees a reference too few or too many. */
#include "core/fixture.h"

#define CHECK_COUNTED(kind, handle)                                                                \
    do {                                                                                           \
        CHECK(hk_##kind##_retain(handle) == (handle));                                             \
        hk_##kind##_release(handle);                                                               \
        hk_##kind##_release(handle);                                                               \
        CHECK(!hk_##kind##_retain(NULL));                                                          \
        hk_##kind##_release(NULL);                                                                 \
    } while (0)

static void the_runtimes_handles(void) {
    hk_stream *own = new_stream();
    hk_buffer *buffer = new_zeros(own, HK_MEMORY_DEVICE, 4);
    hk_event *event = NULL;
    hk_graph *graph = NULL;
    hk_kernel *kernel = NULL;
    enter_scratch();
    write_file("idle.cu", "__global__ void idle() {}");
    CHECK_OK(hk_module_compile_file(device, "idle.cu", NULL, &module));
    leave_scratch();
    CHECK_OK(hk_module_kernel(module, "idle", &kernel));
    CHECK_OK(hk_event_create(device, false, &event));
    CHECK_OK(hk_stream_begin_capture(own));
    CHECK_OK(hk_stream_end_capture(own, &graph));
    CHECK(hk_module_device(module) == device && hk_buffer_device(buffer) == device);

    hk_program *program = hk_program_retain(hk_module_program(module, 0));
    CHECK_COUNTED(stream, own);
    CHECK_COUNTED(module, module);
    CHECK_COUNTED(program, program);
    CHECK_COUNTED(kernel, kernel);
    CHECK_COUNTED(buffer, buffer);
    CHECK_COUNTED(event, event);
    CHECK_COUNTED(graph, graph);
}

static void the_handles_of_array_operations(void) {
    hk_elementwise *elementwise = NULL;
    hk_reduction *reduction = NULL;
    hk_scan *scan = NULL;
    hk_fusion *fusion = NULL;
    hk_generator *generator = NULL;
    CHECK_OK(hk_elementwise_create("T x", "T y", "x", NULL, &elementwise));
    CHECK_OK(hk_reduction_create("T x", "T", "x", "a + b", "0", NULL, &reduction));
    CHECK_OK(hk_scan_create("T x", "T", "x", "a + b", "0", NULL, &scan));
    CHECK_OK(hk_fusion_create(1, &fusion));
    CHECK_OK(hk_generator_create(0, &generator));
    CHECK_COUNTED(elementwise, elementwise);
    CHECK_COUNTED(reduction, reduction);
    CHECK_COUNTED(scan, scan);
    CHECK_COUNTED(fusion, fusion);
    CHECK_COUNTED(generator, generator);
}

static void the_algorithms_handles(void) {
    const float values[] = {0, 1};
    const hk_host_array rows = {values, HK_FLOAT32, 2, (int64_t[]){2, 1}, NULL};
    hk_array *data = NULL;
    hk_array *labels = NULL;
    hk_index *index = NULL;
    hk_kmeans_shard *clusters = NULL;
    hk_logistic_shard *classes = NULL;
    hk_logistic_solver *solver = NULL;
    hk_dataset *dataset = NULL;
    hk_message *request = NULL;
    hk_logistic_options options;
    hk_logistic_options_init(&options);
    options.n_classes = 2;
    CHECK_OK(hk_array_from_host(stream, values, HK_FLOAT32, 2, rows.shape, NULL, &data));
    CHECK_OK(hk_array_from_host(stream, values, HK_FLOAT32, 1, rows.shape, NULL, &labels));
    CHECK_OK(hk_index_create(stream, data, NULL, &index));
    CHECK_OK(hk_kmeans_shard_create(stream, data, NULL, &clusters));
    CHECK_OK(hk_logistic_shard_create(stream, data, labels, &options, &classes));
    CHECK_OK(hk_logistic_solver_create(stream, 1, &options, &solver));
    CHECK_OK(hk_dataset_create(&device, 1, NULL, &dataset));
    CHECK_OK(hk_knn_request(&rows, 0, false, 1, NULL, &request));
    CHECK_COUNTED(array, data);
    CHECK_COUNTED(array, labels);
    CHECK_COUNTED(index, index);
    CHECK_COUNTED(kmeans_shard, clusters);
    CHECK_COUNTED(logistic_shard, classes);
    CHECK_COUNTED(logistic_solver, solver);
    CHECK_COUNTED(dataset, dataset);
    CHECK_COUNTED(message, request);
}

int main(void) {
    set_up(NULL);
    RUN(the_runtimes_handles);
    RUN(the_handles_of_array_operations);
    RUN(the_algorithms_handles);
    CHECK_OK(hk_device_synchronize(device));
    CHECK(memory_stats().pool_used == 0);
    return 0;
}
