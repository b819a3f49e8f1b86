/* Prints the microseconds that one launch takes the host: through hk_kernel_launch, with its
 * checks, and then through the driver's own cuLaunchKernel. */
#include <hotkiln/hotkiln.h>

#include "base/threads.h"
#include "check.h"
#include "core/device.h"
#include "core/module.h"

/* A batch fits in the driver's queue, so the host never waits for the device. */
enum { COUNT = 32, BATCH = 500, ROUNDS = 101 };

static const char source[] = "__global__ void axpy(float a, const float *x, float *y, int n) {\n"
                             "    if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];\n"
                             "}\n";

typedef struct bench {
    hk_stream *stream;
    hk_kernel *kernel;
    hk_buffer *x;
    hk_buffer *y;
} bench;

static void launch_checked(const bench *b) {
    hk_launch_options options;
    hk_launch_options_init(&options);
    options.block[0] = COUNT;
    const hk_arg args[] = {hk_arg_real(2), hk_arg_buffer(b->x, HK_FLOAT32),
                           hk_arg_buffer(b->y, HK_FLOAT32), hk_arg_int(COUNT)};
    CHECK_OK(hk_kernel_launch(b->kernel, b->stream, &options, args, HK_COUNT(args)));
}

static void launch_bare(const bench *b) {
    float a = 2;
    uint64_t x = hk_buffer_address(b->x);
    uint64_t y = hk_buffer_address(b->y);
    int n = COUNT;
    void *values[] = {&a, &x, &y, &n};
    CHECK(b->stream->device->driver->launch(b->kernel->native, 1, 1, 1, COUNT, 1, 1, 0, NULL,
                                            values, NULL) == CU_SUCCESS);
}

static double time_batch(const bench *b, void (*launch)(const bench *)) {
    double start = hk_seconds();
    for (int i = 0; i < BATCH; i++) launch(b);
    double seconds = hk_seconds() - start;
    CHECK_OK(hk_stream_synchronize(b->stream));
    return 1e6 * seconds / BATCH;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *times) {
    qsort(times, ROUNDS, sizeof *times, ascending);
    return times[ROUNDS / 2];
}

int main(void) {
    hk_device *device = NULL;
    hk_module *module = NULL;
    bench b = {0};
    float values[COUNT];
    for (int i = 0; i < COUNT; i++) values[i] = 1;
    CHECK_OK(hk_device_open_default(true, &device));
    CHECK_OK(hk_device_make_current(device));
    CHECK_OK(hk_stream_default(device, &b.stream));
    CHECK_OK(hk_module_compile(device, source, NULL, &module));
    CHECK_OK(hk_module_kernel(module, "axpy", &b.kernel));
    CHECK_OK(hk_buffer_create(b.stream, HK_MEMORY_DEVICE, sizeof values, &b.x));
    CHECK_OK(hk_buffer_create(b.stream, HK_MEMORY_DEVICE, sizeof values, &b.y));
    CHECK_OK(hk_buffer_upload(b.stream, b.x, 0, values, sizeof values));
    CHECK_OK(hk_buffer_fill(b.stream, b.y, 0, 0, sizeof values));

    double checked[ROUNDS];
    double bare[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        checked[round] = time_batch(&b, launch_checked);
        bare[round] = time_batch(&b, launch_bare);
    }
    CHECK_OK(hk_buffer_download(b.stream, b.y, 0, sizeof values, values));
    for (int i = 0; i < COUNT; i++) CHECK(values[i] == 2.0F * 2 * BATCH * ROUNDS);
    printf("%f %f\n", median(checked), median(bare));

    hk_buffer_release(b.x);
    hk_buffer_release(b.y);
    hk_kernel_release(b.kernel);
    hk_module_release(module);
    return 0;
}
