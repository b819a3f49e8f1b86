/* Every allocation, driver call and file operation of compiling and launching fails in turn. */
#include <glob.h>

#include "faults/sweep.h"
#include "jit/signature.h"

static const char source[] = "__device__ int offset = 5;\n"
                             "__global__ void add(const int *x, int *y, int count) {\n"
                             "    __shared__ int tile[4];\n"
                             "    tile[threadIdx.x] = x[threadIdx.x];\n"
                             "    __syncthreads();\n"
                             "    y[threadIdx.x] += tile[count - 1 - threadIdx.x] + offset;\n"
                             "}\n";
static const int32_t inputs[] = {1, 2, 3, 4};

static hk_program *program;

static hk_status compile_as(const char *define, uint64_t *digest) {
    hk_status status = HK_OK;
    hk_program *compiled = NULL;
    const hk_signature *signature = NULL;
    hk_compile_options options;
    hk_compile_options_init(&options);
    options.options = &define;
    options.option_count = 1;
    HK_TRY(hk_program_compile_file("set.cu", &options, hk_device_target(device), &compiled));
    size_t size = 0;
    const char *image = hk_program_image(compiled, &size);
    add_to_digest(digest, image, size);
    HK_TRY(hk_program_find_kernel(compiled, "set", &signature));
    add_to_digest(digest, signature->parameters[0].type, strlen(signature->parameters[0].type));
done:
    hk_program_release(compiled);
    return status;
}

static hk_status compile(uint64_t *digest) {
    static unsigned runs;
    char unseen[32];
    (void)snprintf(unseen, sizeof unseen, "-DRUN=%u", runs++);
    return compile_as(unseen, digest);
}

static hk_status launch_from(hk_program *loaded, uint64_t *digest) {
    hk_status status = HK_OK;
    hk_module *own = NULL;
    hk_kernel *add = NULL;
    hk_stream *other = NULL;
    hk_buffer *y = NULL;
    hk_buffer *pinned = NULL;
    hk_graph *graph = NULL;
    int32_t results[4];
    const hk_launch_options shape = geometry(1, 4);
    HK_TRY(hk_module_load(device, loaded, &own));
    HK_TRY(hk_module_kernel(own, "add", &add));
    HK_TRY(hk_stream_create(device, &other));
    HK_TRY(hk_buffer_create(stream, HK_MEMORY_DEVICE, sizeof inputs, &y));
    HK_TRY(hk_buffer_create(stream, HK_MEMORY_PINNED, sizeof inputs, &pinned));
    HK_TRY(hk_buffer_upload(stream, y, 0, inputs, sizeof inputs));
    HK_TRY(
        hk_kernel_launch(add, other, &shape,
                         HK_ARGS(hk_arg_const_host(inputs, HK_INT32, 4), ints(y), hk_arg_int(4))));
    HK_TRY(hk_stream_begin_capture(other));
    HK_TRY(hk_buffer_fill(other, pinned, 0, 1, sizeof inputs));
    HK_TRY(hk_kernel_launch(add, other, &shape, HK_ARGS(ints(pinned), ints(y), hk_arg_int(4))));
    HK_TRY(hk_buffer_copy(other, pinned, 0, y, 0, sizeof inputs));
    HK_TRY(hk_stream_end_capture(other, &graph));
    HK_TRY(hk_graph_replay(graph, stream));
    HK_TRY(hk_buffer_download(other, pinned, 0, sizeof results, results));
    add_to_digest(digest, results, sizeof results);
done:
    hk_graph_release(graph);
    hk_buffer_release(pinned);
    hk_buffer_release(y);
    hk_stream_release(other);
    hk_kernel_release(add);
    hk_module_release(own);
    return status;
}

static hk_status launch(uint64_t *digest) { return launch_from(program, digest); }

static hk_program *program_of(bool checked) {
    hk_program *compiled = NULL;
    hk_compile_options options;
    hk_compile_options_init(&options);
    options.checked = checked;
    CHECK_OK(hk_program_compile(source, &options, hk_device_target(device), &compiled));
    return compiled;
}

int main(int argc, char **argv) {
    set_up_faults(argc, argv);
    enter_scratch();
    setenv("HOTKILN_CACHE_DIR", scratch, 1);
    write_file("value.h", "#define VALUE 7\n");
    write_file("set.cu",
               "#include \"value.h\"\nextern \"C\" __global__ void set(int *x) { *x = VALUE; }");
    SWEEP(compile, HOST_ALLOCATION, FILE_OPERATION);
    for (int checked = 0; checked < 2; checked++) {
        program = program_of(checked);
        SWEEP(launch, HOST_ALLOCATION, DRIVER_ALLOCATION, DEVICE_ALLOCATION, DRIVER_CALL);
        hk_program_release(program);
    }
    glob_t half_written;
    CHECK(glob("*.hk.*", 0, NULL, &half_written) == GLOB_NOMATCH);
    leave_scratch();
    return 0;
}
