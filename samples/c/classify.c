/* Launches a kernel of its own and two array operations, then classifies images by k-NN.
 *
 * usage: hotkiln_sample FOLDER, which holds Fashion-MNIST's four IDX files, uncompressed. */
#include <hotkiln/hotkiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { K = 5, MAX_CLASSES = 256, THREADS = 128 };

static const char source[] =
    "__global__ void sum_pixels(const unsigned char *pixels, long long count,\n"
    "                           unsigned long long *total) {\n"
    "    unsigned long long sum = 0;\n"
    "    long long first = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    for (long long i = first; i < count; i += gridDim.x * blockDim.x) sum += pixels[i];\n"
    "    atomicAdd(total, sum);\n"
    "}\n";

/* A matrix of bytes: an image or a label in each row. */
typedef struct table {
    int64_t shape[2];
    uint8_t *values;
} table;

static void require(bool condition, const char *subject, const char *problem) {
    if (condition) return;
    (void)fprintf(stderr, "%s: %s\n", subject, problem);
    exit(EXIT_FAILURE);
}

static void check(hk_status status) { require(status == HK_OK, "hotkiln", hk_last_error()); }

static double milliseconds(void) {
    struct timespec now;
    (void)timespec_get(&now, TIME_UTC);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static int64_t read_big_endian(FILE *file, const char *path) {
    uint8_t bytes[4];
    require(fread(bytes, sizeof bytes, 1, file) == 1, path, "is cut short");
    return (int64_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

static table read_idx(const char *folder, const char *name, int dimensions) {
    enum { MAGIC_OF_BYTES = 0x800, MAX_ROW = 1 << 20 };
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/%s-idx%d-ubyte", folder, name, dimensions);
    FILE *file = fopen(path, "rb");
    require(file, path, "cannot be opened");
    require(read_big_endian(file, path) == MAGIC_OF_BYTES + dimensions, path,
            "is no IDX file of bytes");
    table result = {.shape = {read_big_endian(file, path), 1}};
    for (int axis = 1; axis < dimensions && result.shape[1] <= MAX_ROW; axis++)
        result.shape[1] *= read_big_endian(file, path);
    require(result.shape[1] <= MAX_ROW, path, "has images of over a million pixels");
    size_t size = (size_t)(result.shape[0] * result.shape[1]);
    require(size > 0, path, "is empty");
    result.values = malloc(size);
    require(result.values && fread(result.values, size, 1, file) == 1, path, "is cut short");
    (void)fclose(file);
    return result;
}

static hk_array *upload(hk_stream *stream, const table *images) {
    hk_array *array = NULL;
    check(hk_array_from_host(stream, images->values, HK_UINT8, 2, images->shape, NULL, &array));
    return array;
}

static double mean_pixel(hk_stream *stream, const table *images) {
    hk_device *device = hk_stream_device(stream);
    hk_module *module = NULL;
    hk_kernel *sum_pixels = NULL;
    check(hk_module_compile(device, source, NULL, &module));
    check(hk_module_kernel(module, "sum_pixels", &sum_pixels));

    hk_launch_options launch;
    hk_launch_options_init(&launch);
    launch.grid[0] = 8 * (int64_t)hk_device_get_properties(device)->multiprocessors;
    launch.block[0] = THREADS;

    /* Each argument is checked against the kernel's signature. Host memory is copied in and back.
     */
    hk_array *pixels = upload(stream, images);
    int64_t count = hk_array_get_info(pixels)->size;
    uint64_t total = 0;
    const hk_arg args[] = {hk_arg_array(pixels), hk_arg_int(count),
                           hk_arg_host(&total, HK_UINT64, 1)};
    check(hk_kernel_launch(sum_pixels, stream, &launch, args, 3));

    hk_array_release(pixels);
    hk_kernel_release(sum_pixels);
    hk_module_release(module);
    return (double)total / (double)count;
}

/* In Python: (pixels > 0).mean() */
static double share_of_ink(hk_stream *stream, const table *images) {
    hk_array *pixels = upload(stream, images);
    hk_array *inked = NULL;
    hk_array *mean = NULL;
    double share = 0;
    const hk_operand operands[] = {hk_operand_array(pixels), hk_operand_int(0)};
    check(hk_pointwise(stream, hk_operator_named("greater"), operands, 2, NULL, &inked));
    check(hk_reduce(stream, HK_REDUCE_MEAN, inked, NULL, 0, false, HK_FLOAT64, NULL, &mean));
    check(hk_array_to_host(stream, mean, sizeof share, &share));
    hk_array_release(mean);
    hk_array_release(inked);
    hk_array_release(pixels);
    return share;
}

/* Fills `neighbours` with K rows of `train` for each row of `test`. */
static void find_neighbours(hk_stream *stream, const table *train, const table *test,
                            int64_t *neighbours) {
    hk_array *data = upload(stream, train);
    hk_array *queries = upload(stream, test);
    hk_array *distances = NULL;
    hk_array *indices = NULL;
    check(hk_knn(stream, data, queries, K, NULL, &distances, &indices));
    check(hk_array_to_host(stream, indices, test->shape[0] * K * sizeof *neighbours, neighbours));
    hk_array_release(indices);
    hk_array_release(distances);
    hk_array_release(queries);
    hk_array_release(data);
}

/* A tie goes to the lowest class. */
static int vote(const int64_t *neighbours, const uint8_t *labels) {
    int votes[MAX_CLASSES] = {0};
    int winner = 0;
    for (int i = 0; i < K; i++) votes[labels[neighbours[i]]]++;
    for (int label = 1; label < MAX_CLASSES; label++)
        if (votes[label] > votes[winner]) winner = label;
    return winner;
}

static void classify(hk_stream *stream, const table *train, const table *labels, const table *test,
                     const table *answers) {
    int64_t *neighbours = calloc(test->shape[0] * K, sizeof *neighbours);
    require(neighbours, "neighbours", "out of memory");
    double start = milliseconds();
    find_neighbours(stream, train, test, neighbours);
    double first_done = milliseconds();
    find_neighbours(stream, train, test, neighbours);
    double second_done = milliseconds();

    int64_t right = 0;
    for (int64_t row = 0; row < test->shape[0]; row++)
        right += vote(neighbours + row * K, labels->values) == answers->values[row];
    printf("k-NN, %lld queries x %lld rows x %lld features, k=%d: accuracy %.4f\n",
           (long long)test->shape[0], (long long)train->shape[0], (long long)train->shape[1], K,
           (double)right / (double)test->shape[0]);
    printf("  %.1f ms the first time, %.1f ms the second, copies included\n", first_done - start,
           second_done - first_done);
    free(neighbours);
}

int main(int argc, char **argv) {
    require(argc == 2, "usage", "hotkiln_sample FOLDER");
    table train = read_idx(argv[1], "train-images", 3);
    table labels = read_idx(argv[1], "train-labels", 1);
    table test = read_idx(argv[1], "t10k-images", 3);
    table answers = read_idx(argv[1], "t10k-labels", 1);
    require(labels.shape[0] == train.shape[0] && answers.shape[0] == test.shape[0], argv[1],
            "does not have one label for each image");

    hk_device *device = NULL;
    hk_stream *stream = NULL;
    check(hk_device_open_default(true, &device)); /* true: with no GPU, use the CPU device */
    check(hk_stream_create(device, &stream));
    const hk_device_properties *properties = hk_device_get_properties(device);
    printf("%s: %s\n", properties->id, properties->name);

    double start = milliseconds();
    double mean = mean_pixel(stream, &train);
    printf("sum_pixels: the mean pixel is %.3f (%.1f ms, compile included)\n", mean,
           milliseconds() - start);
    printf("array operations: %.1f%% of the pixels are not 0\n",
           100 * share_of_ink(stream, &train));
    classify(stream, &train, &labels, &test, &answers);

    hk_stream_release(stream);
    hk_device_release(device);
    free(train.values);
    free(labels.values);
    free(test.values);
    free(answers.values);
    return EXIT_SUCCESS;
}
