/* The conversion table of a launch. */
#include <math.h>

#include "core/fixture.h"

static const char source[] =
    "struct Point { float x, y, z; };\n"
    "struct Body { Point at; short tag; double mass; };\n"
    "__global__ void take_float(double *out, float scale) { *out = scale; }\n"
    "__global__ void take_int(double *out, int count) { *out = count; }\n"
    "__global__ void take_size(unsigned long long *out, size_t size) { *out = size; }\n"
    "__global__ void take_bool(double *out, bool flag) { *out = flag; }\n"
    "__global__ void take_char(double *out, char c) { *out = (unsigned char)c; }\n"
    "enum Mask : unsigned { ALL = ~0U };\n"
    "__global__ void take_enum(double *out, Mask mask) { *out = mask == ALL; }\n"
    "struct Flags { Mask mask; int count; };\n"
    "__global__ void take_flags(double *out, Flags flags) { *out = flags.mask == ALL; }\n"
    "__global__ void take_pair(double *out, float2 z) { *out = z.x - z.y; }\n"
    "__global__ void take_body(double *out, Body body) { *out = body.at.z + body.tag + body.mass; "
    "}\n"
    "__global__ void read_floats(double *out, const float *values) { *out = values ? *values : -1; "
    "}\n"
    "__global__ void read_quads(double *out, const float4 *quads) { *out = quads->w; }\n"
    "__global__ void read_text(double *out, const char *text) { *out = *text; }\n"
    "__global__ void read_any(double *out, const void *any) { *out = *(const char *)any; }\n"
    "__global__ void read_points(double *out, const Point *points) { *out = points[1].x; }\n"
    "__global__ void read_bodies(double *out, const Body *bodies) { *out = bodies->mass; }\n"
    "__global__ void bump_both(int *a, int *b) { *a += 1; __threadfence(); *b += 10; }\n"
    "__global__ void scribble(const int *a) { *const_cast<int *>(a) = -1; }\n";

typedef struct body {
    float at[3];
    int16_t tag;
    double mass;
} body;

static const body sample = {{1, 2, 3}, 40, 0.5};
static const hk_field body_fields[] = {{"at", offsetof(body, at), 3, HK_FLOAT32},
                                       {"tag", offsetof(body, tag), 1, HK_INT16},
                                       {"mass", offsetof(body, mass), 1, HK_FLOAT64}};
static const hk_layout body_layout = {sizeof(body), HK_COUNT(body_fields), body_fields};
static const float floats[] = {1, 2, 3, 4, 5, 6, 7, 8};

static double seen;

static hk_status give(const char *kernel, hk_arg arg) {
    seen = NAN;
    return LAUNCH(kernel, hk_arg_host(&seen, HK_FLOAT64, 1), arg);
}

#define CHECK_SEES(kernel, arg, value) CHECK(give(kernel, arg) == HK_OK && seen == (value))

static hk_arg scalar(hk_dtype dtype, const void *value) {
    hk_arg arg = {.kind = HK_ARG_SCALAR, .dtype = (uint16_t)dtype};
    memcpy(&arg.value, value, hk_dtype_size(dtype));
    return arg;
}

static hk_arg typed_bytes(hk_dtype dtype, const void *data, uint64_t size) {
    hk_arg arg = hk_arg_struct(data, size, NULL);
    arg.dtype = (uint16_t)dtype;
    return arg;
}

static hk_arg records(const void *data, uint64_t count, const hk_layout *layout) {
    hk_arg arg = hk_arg_const_host(data, HK_VOID, count * layout->size);
    arg.layout = layout;
    return arg;
}

static void test_numbers(void) {
    uint64_t size = 0;
    CHECK_SEES("take_float", hk_arg_real(0.1), 0.1F);
    CHECK_SEES("take_float", hk_arg_int(-3), -3);
    CHECK_SEES("take_float", hk_arg_real(-INFINITY), -INFINITY);
    CHECK_FAILS(give("take_float", hk_arg_real(1e39)), HK_ERROR_VALUE, "overflows float32");
    CHECK_SEES("take_int", hk_arg_int(INT32_MIN), INT32_MIN);
    CHECK_FAILS(give("take_int", hk_arg_uint(1U << 31)), HK_ERROR_VALUE,
                "take_int: parameter 2, `count` (int) cannot take the integer 2147483648");
    CHECK_FAILS(give("take_int", hk_arg_real(2)), HK_ERROR_TYPE, "the float 2");
    CHECK_FAILS(give("take_int", hk_arg_const_host(floats, HK_INT32, 1)), HK_ERROR_TYPE, "array");
    CHECK_OK(LAUNCH("take_size", hk_arg_host(&size, HK_UINT64, 1), hk_arg_uint(UINT64_MAX)));
    CHECK(size == UINT64_MAX);
    CHECK_FAILS(LAUNCH("take_size", hk_arg_int(0), hk_arg_int(-1)), HK_ERROR_VALUE, "range");
    CHECK_SEES("take_bool", hk_arg_int(1), 1);
    CHECK_FAILS(give("take_bool", hk_arg_int(2)), HK_ERROR_VALUE, "0 to 1");
    CHECK_SEES("take_char", hk_arg_int(-1), 255);
    CHECK_SEES("take_char", hk_arg_int(200), 200);
    CHECK_SEES("take_enum", hk_arg_uint(UINT32_MAX), 1);
    CHECK_FAILS(give("take_enum", hk_arg_real(1)), HK_ERROR_TYPE, "Mask");
}

static void test_typed_scalars(void) {
    const double pair[] = {5, 2};
    CHECK_SEES("take_int", scalar(HK_INT64, &(int64_t){-7}), -7);
    CHECK_SEES("take_int", scalar(HK_INT8, &(int8_t){-7}), -7);
    CHECK_SEES("take_int", scalar(HK_BOOL, &(bool){true}), 1);
    CHECK_SEES("take_float", scalar(HK_FLOAT64, &(double){2.5}), 2.5);
    CHECK_SEES("take_float", scalar(HK_FLOAT16, &(uint16_t){0xC100}), -2.5);
    CHECK_FAILS(give("take_int", scalar(HK_UINT32, &(uint32_t){UINT32_MAX})), HK_ERROR_VALUE,
                "the uint32 4294967295");
    CHECK_FAILS(give("take_int", scalar(HK_FLOAT32, &(float){1})), HK_ERROR_TYPE, "the float32 1");
    CHECK_SEES("take_pair", typed_bytes(HK_COMPLEX128, pair, sizeof pair), 3);
    CHECK_SEES("take_pair", scalar(HK_COMPLEX64, floats), -1);
    CHECK_FAILS(give("take_float", scalar(HK_COMPLEX64, floats)), HK_ERROR_TYPE, "imaginary");
}

static void test_the_count(void) {
    CHECK_FAILS(LAUNCH("take_int", hk_arg_int(0)), HK_ERROR_TYPE, "takes 2 arguments but got 1");
    CHECK(error_has("take_int(double *, int)") && error_has("`count`"));
    CHECK_FAILS(LAUNCH("scribble", hk_arg_int(0), hk_arg_int(0)), HK_ERROR_TYPE, "1 argument but");
}

static void test_pointee_types(void) {
    CHECK_SEES("read_floats", hk_arg_const_host(floats, HK_FLOAT32, 8), 1);
    CHECK_SEES("read_floats", hk_arg_const_host(floats, HK_VOID, 4), 1);
    CHECK_FAILS(give("read_floats", hk_arg_const_host(floats, HK_FLOAT64, 4)), HK_ERROR_TYPE,
                "`values` (const float *) cannot take an array of float64");
    CHECK_FAILS(LAUNCH("scribble", hk_arg_const_host(floats, HK_UINT32, 1)), HK_ERROR_TYPE,
                "int32");
    CHECK_SEES("read_text", hk_arg_const_host("A", HK_UINT8, 1), 'A');
    CHECK_SEES("read_text", hk_arg_const_host("B", HK_INT8, 1), 'B');
    CHECK_SEES("read_any", hk_arg_const_host("CDE", HK_FLOAT16, 2), 'C');
    CHECK_SEES("read_any", records(&sample, 1, &body_layout), 0);
    CHECK_SEES("read_quads", hk_arg_const_host(floats + 1, HK_FLOAT32, 4), 5);
    CHECK_FAILS(give("read_quads", hk_arg_const_host(floats, HK_INT32, 4)), HK_ERROR_TYPE,
                "float4");
    CHECK_FAILS(give("read_floats", records(&sample, 1, &body_layout)), HK_ERROR_TYPE, "records");
}

static void test_addresses(void) {
    hk_buffer *buffer = new_zeros(stream, HK_MEMORY_DEVICE, sizeof floats);
    uint64_t address = hk_buffer_address(buffer);
    CHECK_OK(hk_buffer_upload(stream, buffer, 0, floats, sizeof floats));
    CHECK_SEES("read_floats", hk_arg_buffer(NULL, HK_FLOAT64), -1);
    CHECK_SEES("read_floats", hk_arg_uint(address + 8), 3);
    CHECK_SEES("read_quads", hk_arg_pointer(address + 16, HK_FLOAT32, 4), 8);
    CHECK_FAILS(give("read_quads", hk_arg_pointer(address + 4, HK_FLOAT32, 4)), HK_ERROR_VALUE,
                "aligned to 16");
    CHECK_FAILS(give("read_bodies", hk_arg_pointer(address + 4, HK_VOID, 24)), HK_ERROR_VALUE,
                "aligned to 8");
    CHECK_FAILS(give("read_floats", hk_arg_uint(address + 1)), HK_ERROR_VALUE, "aligned to 4");
    CHECK_FAILS(give("read_floats", hk_arg_int(-4)), HK_ERROR_VALUE, "negative");
    CHECK_FAILS(give("read_floats", hk_arg_real(0)), HK_ERROR_TYPE, "takes an array");

    hk_arg arg = hk_arg_buffer(buffer, HK_FLOAT32);
    arg.value.u += 4;
    CHECK_FAILS(give("read_floats", arg), HK_ERROR_VALUE, "inside its buffer");
    arg = ints(buffer);
    arg.flags = HK_ARG_STRIDED;
    CHECK_FAILS(LAUNCH("scribble", arg), HK_ERROR_VALUE, "not contiguous");
    arg.flags = HK_ARG_READ_ONLY;
    CHECK_FAILS(LAUNCH("bump_both", ints(buffer), arg), HK_ERROR_VALUE, "read-only");
    hk_buffer_release(buffer);
}

static void test_structs(void) {
    hk_field fields[3];
    hk_layout changed = {sizeof(body), 3, memcpy(fields, body_fields, sizeof fields)};
    CHECK_SEES("take_body", hk_arg_struct(&sample, sizeof sample, &body_layout), 43.5);
    CHECK_SEES("take_body", hk_arg_struct(&sample, sizeof sample, NULL), 43.5);
    CHECK_SEES("read_bodies", records(&sample, 1, &body_layout), 0.5);
    CHECK_FAILS(give("take_body", hk_arg_struct(&sample, 16, NULL)), HK_ERROR_TYPE, "24 bytes");
    CHECK_FAILS(give("take_body", hk_arg_int(1)), HK_ERROR_TYPE, "by value");

    fields[2].dtype = HK_INT64;
    CHECK_FAILS(give("take_body", hk_arg_struct(&sample, sizeof sample, &changed)), HK_ERROR_TYPE,
                "float64 `mass` at offset 16, the argument has int64 `mass` at offset 16");
    fields[2] = (hk_field){"mass", 14, 1, HK_FLOAT64};
    CHECK_FAILS(give("read_bodies", records(&sample, 1, &changed)), HK_ERROR_TYPE, "offset 14");
    changed.field_count = 2;
    CHECK_FAILS(give("read_bodies", records(&sample, 1, &changed)), HK_ERROR_TYPE,
                "no more fields");
    changed = (hk_layout){16, 1, body_fields};
    CHECK_FAILS(give("read_points", records(floats, 2, &changed)), HK_ERROR_TYPE, "has 12 bytes");
}

static void test_only_enums_and_chars_take_either_sign(void) {
    const uint32_t flags[] = {UINT32_MAX, 1};
    hk_field fields[] = {{"mask", 0, 1, HK_UINT32}, {"count", 4, 1, HK_INT32}};
    const hk_layout layout = {sizeof flags, HK_COUNT(fields), fields};
    CHECK_SEES("take_flags", hk_arg_struct(flags, sizeof flags, &layout), 1);
    fields[1].dtype = HK_UINT32;
    CHECK_FAILS(give("take_flags", hk_arg_struct(flags, sizeof flags, &layout)), HK_ERROR_TYPE,
                "`count`");
}

static void test_plain_arrays_for_structs(void) {
    CHECK_SEES("read_points", hk_arg_const_host(floats, HK_FLOAT32, 6), 4);
    CHECK_SEES("read_bodies", hk_arg_const_host(&sample, HK_UINT8, sizeof sample), 0.5);
    CHECK_SEES("take_pair", hk_arg_const_host(floats, HK_FLOAT32, 2), -1);
    CHECK_FAILS(give("read_points", hk_arg_const_host(floats, HK_INT32, 6)), HK_ERROR_TYPE,
                "Point");
    CHECK_FAILS(give("read_bodies", hk_arg_const_host(floats, HK_FLOAT32, 6)), HK_ERROR_TYPE,
                "Body");
}

static hk_status bump(int32_t *a, uint64_t a_count, int32_t *b, uint64_t b_count) {
    return LAUNCH("bump_both", hk_arg_host(a, HK_INT32, a_count),
                  hk_arg_host(b, HK_INT32, b_count));
}

static void test_host_arrays(void) {
    int32_t values[4] = {0};
    CHECK(bump(values, 4, values, 4) == HK_OK && values[0] == 11);
    CHECK(bump(values + 1, 3, values, 2) == HK_OK && values[0] == 21 && values[1] == 1);
    CHECK(bump(values, 2, values + 2, 2) == HK_OK && values[0] == 22 && values[2] == 10);
    CHECK(bump(values, 4, values + 3, 1) == HK_OK && values[0] == 23 && values[3] == 10);
    CHECK(LAUNCH("scribble", hk_arg_host(values, HK_INT32, 4)) == HK_OK && values[0] == 23);
    CHECK_SEES("read_floats", hk_arg_const_host(NULL, HK_FLOAT32, 0), -1);
    CHECK(memory_stats().pool_used == 0);
}

static void test_malformed_descriptors(void) {
    CHECK_FAILS(give("take_int", (hk_arg){0}), HK_ERROR_VALUE, "kind 0");
    CHECK_FAILS(give("read_any", hk_arg_const_host(floats, (hk_dtype)99, 1)), HK_ERROR_VALUE,
                "dtype");
    CHECK_FAILS(give("read_any", hk_arg_const_host(NULL, HK_INT8, 1)), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(give("read_any", hk_arg_const_host(floats, HK_INT32, UINT64_C(1) << 62)),
                HK_ERROR_VALUE, "overflows");
}

static void test_a_loaded_image_is_checked_by_size(void) {
    hk_module *compiled = module;
    hk_program *bare = NULL;
    size_t size = 0;
    const void *image = hk_program_image(hk_module_program(compiled, 0), &size);
    CHECK_OK(hk_program_from_image(image, size, NULL, &bare));
    CHECK_OK(hk_module_load(device, bare, &module));
    CHECK_SEES("_Z10take_floatPdf", hk_arg_real(1.5), 1.5);
    CHECK_SEES("_Z8take_intPdi", hk_arg_int(-9), -9);
    CHECK_SEES("_Z11read_floatsPdPKf", hk_arg_const_host(floats, HK_INT64, 4), 1);
    CHECK_FAILS(give("_Z8take_intPdi", hk_arg_int(INT64_C(1) << 32)), HK_ERROR_VALUE, "range");
    CHECK_FAILS(give("_Z8take_intPdi", scalar(HK_INT64, &size)), HK_ERROR_TYPE, "4 bytes, not 8");
    CHECK_FAILS(give("_Z8take_intPdi", hk_arg_buffer(NULL, HK_VOID)), HK_ERROR_TYPE, "8 bytes");
    hk_program_release(bare);
    hk_module_release(module);
    module = compiled;
}

int main(void) {
    set_up(source);
    RUN(test_numbers);
    RUN(test_typed_scalars);
    RUN(test_the_count);
    RUN(test_pointee_types);
    RUN(test_addresses);
    RUN(test_structs);
    RUN(test_only_enums_and_chars_take_either_sign);
    RUN(test_plain_arrays_for_structs);
    RUN(test_host_arrays);
    RUN(test_malformed_descriptors);
    RUN(test_a_loaded_image_is_checked_by_size);
    hk_module_release(module);
    return 0;
}
