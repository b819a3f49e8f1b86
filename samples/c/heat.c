/* Heat spreads along a rod. This is hotkiln inside an application: the kernel is a file that the
 * build embeds, the memory is the application's own, and the time steps replay as a graph. */
#include <hotkiln/hotkiln.h>
#include <stdio.h>

#include "kernels.h"

enum { CELLS = 512, BLOCK = 128, STEPS_IN_GRAPH = 10, REPLAYS = 10 };

static void log_line(hk_log_level level, const char *line, void *file) {
    (void)fprintf(file, "%s: %s\n", level == HK_LOG_WARNING ? "warning" : "note", line);
}

static bool compile(hk_device *device, hk_kernel **diffuse) {
    hk_module *module = NULL;
    hk_compile_options options;
    hk_compile_options_init(&options);
    options.file_name = "heat.cu";
    options.headers = kernels;
    options.header_count = kernels_count;
    bool failed = hk_module_compile(device, kernels_heat_cu, &options, &module) ||
                  hk_module_kernel(module, "diffuse", diffuse);
    hk_module_release(module);
    return !failed;
}

/* An even number of steps, so that the result is in rods[0] again. */
static bool capture(hk_kernel *diffuse, hk_stream *stream, const uint64_t rods[2],
                    hk_graph **graph) {
    hk_launch_options launch;
    hk_launch_options_init(&launch);
    launch.grid[0] = CELLS / BLOCK;
    launch.block[0] = BLOCK;
    bool failed = hk_stream_begin_capture(stream);
    for (int step = 0; step < STEPS_IN_GRAPH && !failed; step++) {
        const hk_arg args[] = {hk_arg_pointer(rods[step % 2], HK_FLOAT32, CELLS),
                               hk_arg_pointer(rods[1 - step % 2], HK_FLOAT32, CELLS),
                               hk_arg_real(0.25), hk_arg_int(CELLS)};
        failed = hk_kernel_launch(diffuse, stream, &launch, args, 4);
    }
    return !failed && !hk_stream_end_capture(stream, graph);
}

int main(void) {
    float heat[CELLS] = {[CELLS / 2] = 1};
    uint64_t rods[2] = {0}; /* as from cudaMalloc */
    hk_device *device = NULL;
    hk_stream *stream = NULL; /* hk_stream_wrap takes a cudaStream_t */
    hk_kernel *diffuse = NULL;
    hk_graph *graph = NULL;

    hk_set_log_callback(log_line, stderr);
    bool failed = hk_device_open_default(true, &device) || hk_stream_create(device, &stream) ||
                  hk_memory_allocate(device, sizeof heat, &rods[0]) ||
                  hk_memory_allocate(device, sizeof heat, &rods[1]) ||
                  hk_address_upload(stream, rods[0], heat, sizeof heat) ||
                  !compile(device, &diffuse) || !capture(diffuse, stream, rods, &graph);
    for (int i = 0; i < REPLAYS && !failed; i++) failed = hk_graph_replay(graph, stream);
    failed = failed || hk_address_download(stream, rods[0], sizeof heat, heat);
    if (failed)
        (void)fprintf(stderr, "%s\n", hk_last_error());
    else
        printf("the peak after %d steps: %.6f\n", STEPS_IN_GRAPH * REPLAYS, heat[CELLS / 2]);

    hk_graph_release(graph);
    hk_kernel_release(diffuse);
    hk_memory_free(device, rods[0]);
    hk_memory_free(device, rods[1]);
    hk_stream_release(stream);
    return failed;
}
