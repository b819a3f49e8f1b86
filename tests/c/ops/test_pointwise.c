/* Pointwise operators, fusion and users' kernels through the C API: results, errors and leaks. */
#include "small_arrays.h"

#define OPERANDS(...)                                                                              \
    (const hk_operand[]){__VA_ARGS__}, HK_COUNT(((const hk_operand[]){__VA_ARGS__}))

static hk_status apply(const char *name, const hk_operand *operands, size_t count, hk_array *out) {
    return hk_pointwise(stream, hk_operator_named(name), operands, count, out, next());
}

static void test_operators(void) {
    hk_array *array = VECTOR(1, -2, 3);
    const hk_operand x = hk_operand_array(array);
    CHECK_GIVES(apply("multiply", OPERANDS(x, hk_operand_real(0.5)), NULL), 0.5F, -1, 1.5F);
    CHECK_GIVES(apply("absolute", OPERANDS(x), array), 1, 2, 3);
    CHECK(last() == array);
    CHECK_FAILS(apply("plus", OPERANDS(x, x), NULL), HK_ERROR_VALUE, "operator is NULL");
    CHECK_FAILS(apply("add", OPERANDS(x), NULL), HK_ERROR_TYPE, "takes 2 operands");
    CHECK_FAILS(apply("add", OPERANDS(x, hk_operand_array(NULL)), NULL), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(apply("add", OPERANDS(x, {.kind = HK_OPERAND_INT, .dtype = 99}), NULL),
                HK_ERROR_VALUE, "dtype 99");
    CHECK_FAILS(apply("add", OPERANDS(x, hk_operand_complex(0, 1)), array), HK_ERROR_TYPE,
                "cannot hold");
    CHECK(!last());
    release_all();
}

static void test_weak_and_typed_scalars(void) {
    const hk_operand x = hk_operand_array(VECTOR(0));
    hk_operand typed = hk_operand_real(0.1);
    CHECK(hk_result_type(OPERANDS(x, typed)) == HK_FLOAT32);
    CHECK(hk_result_type(OPERANDS(x, hk_operand_complex(0, 1))) == HK_COMPLEX64);
    CHECK(hk_result_type(OPERANDS(hk_operand_bool(true), hk_operand_uint(1))) == HK_INT64);
    typed.dtype = HK_FLOAT16;
    CHECK_GIVES(apply("add", OPERANDS(x, typed), NULL), 0.0999755859375F);
    typed = hk_operand_int(300);
    typed.dtype = HK_INT8;
    CHECK_FAILS(apply("add", OPERANDS(x, typed), NULL), HK_ERROR_OVERFLOW, "300");
    release_all();
}

static void test_fusion(void) {
    hk_fusion *fusion = NULL;
    hk_fusion_value one = 0;
    hk_fusion_value product = 0;
    hk_fusion_value sum = 0;
    const hk_operand constant = hk_operand_int(1);
    const hk_operator *add = hk_operator_named("add");
    const hk_operand inputs[] = {hk_operand_array(MATRIX(1, 2, 3, 4)),
                                 hk_operand_array(VECTOR(10, 100))};
    CHECK_FAILS(hk_fusion_create(HK_MAX_FUSED_INPUTS + 1, &fusion), HK_ERROR_VALUE, "128 inputs");
    CHECK_OK(hk_fusion_create(2, &fusion));
    CHECK_OK(hk_fusion_constant(fusion, &constant, &one));
    CHECK_OK(hk_fusion_pointwise(fusion, hk_operator_named("multiply"), (hk_fusion_value[]){0, 1},
                                 2, &product));
    CHECK_OK(hk_fusion_pointwise(fusion, add, (hk_fusion_value[]){product, one}, 2, &sum));
    CHECK_FAILS(hk_fusion_pointwise(fusion, add, (hk_fusion_value[]){0, 9}, 2, &sum),
                HK_ERROR_VALUE, "9 is no value");
    CHECK_FAILS(hk_fusion_constant(fusion, inputs, &one), HK_ERROR_VALUE, "must be a scalar");

    CHECK_GIVES(hk_fusion_run(stream, fusion, inputs, 2, &sum, 1, NULL, next()), 11, 201, 31, 401);
    CHECK_GIVES(hk_fusion_run(stream, fusion, inputs, 2, &product, 1, NULL, next()), 10, 200, 30,
                400);
    CHECK_GIVES(hk_fusion_reduce(stream, fusion, inputs, 2, sum, HK_REDUCE_SUM, (int32_t[]){1}, 1,
                                 false, HK_VOID, next()),
                212, 432);
    CHECK_FAILS(hk_fusion_run(stream, fusion, inputs, 2, &one, 1, NULL, next()), HK_ERROR_VALUE,
                "computes");
    CHECK_FAILS(hk_fusion_run(stream, fusion, inputs, 1, &sum, 1, NULL, next()), HK_ERROR_TYPE,
                "takes 2 inputs");
    CHECK_FAILS(hk_fusion_astype(fusion, sum, HK_INT8, &sum), HK_ERROR_VALUE, "once it has run");
    hk_fusion_release(fusion);
    release_all();
}

static void test_elementwise(void) {
    hk_elementwise *kernel = NULL;
    hk_array *results[2] = {NULL};
    const hk_operand inputs[] = {hk_operand_array(VECTOR(1, 2)), hk_operand_int(3)};
    CHECK_FAILS(hk_elementwise_create("T", "T y", "1", NULL, &kernel), HK_ERROR_VALUE,
                "declaration");
    CHECK_OK(hk_elementwise_create("T x, T s", "T y, T z", "y = x * s; z = i", NULL, &kernel));
    hk_array *outs[] = {NULL, VECTOR(0, 0)};
    CHECK_OK(hk_elementwise_apply(stream, kernel, inputs, 2, -1, outs, results));
    *next() = results[0];
    *next() = results[1];
    CHECK(holds(results[0], (float[]){3, 6}, 2) && holds(outs[1], (float[]){0, 1}, 2));

    outs[1] = VECTOR(0); /* refused after the first output has been allocated */
    CHECK_FAILS(hk_elementwise_apply(stream, kernel, inputs, 2, -1, outs, results), HK_ERROR_VALUE,
                "out has the shape");
    CHECK(!results[0] && !results[1]);
    hk_elementwise_release(kernel);
    release_all();
}

int main(void) {
    hk_device *device = NULL;
    CHECK_OK(hk_device_open_default(true, &device));
    CHECK_OK(hk_stream_default(device, &stream));
    RUN(test_operators);
    RUN(test_weak_and_typed_scalars);
    RUN(test_fusion);
    RUN(test_elementwise);
    return 0;
}
