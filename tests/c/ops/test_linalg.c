#include "ops/small_arrays.h"

static void products(void) {
    hk_array *a = MATRIX(1, 2, 3, 4);
    hk_array *v = VECTOR(1, -1);
    hk_array *x = VECTOR(1, 0, 0);
    hk_array *y = VECTOR(0, 1, 0);
    const hk_operand two = hk_operand_int(2);
    CHECK_GIVES(hk_matmul(stream, a, a, NULL, next()), 7, 10, 15, 22);
    CHECK_GIVES(hk_dot(stream, v, a, NULL, next()), -2, -2);
    CHECK_GIVES(hk_inner(stream, v, a, next()), -1, -1);
    CHECK_GIVES(hk_outer(stream, v, v, NULL, next()), 1, -1, -1, 1);
    CHECK_GIVES(hk_tensordot(stream, a, a, NULL, NULL, 2, next()), 30);
    CHECK_GIVES(hk_cross(stream, x, y, -1, next()), 0, 0, 1);
    CHECK_GIVES(hk_addr(stream, a, v, v, NULL, &two, NULL, next()), 3, 0, 1, 6);
    CHECK_GIVES(hk_addmm(stream, v, a, v, &two, NULL, v, next()), 1, -3);
    CHECK(last() == v);
    release_all();
}

static void systems(void) {
    hk_array *a = MATRIX(1, 1, 2, 4);
    hk_array *b = VECTOR(3, 10);
    hk_array **pivots = next();
    CHECK_GIVES(hk_lu_factor(stream, a, next(), pivots), 2, 4, 0.5F, -1);
    hk_array *lu = last();
    CHECK_GIVES(hk_lu_solve(stream, lu, *pivots, b, HK_TRANSPOSE, next()), -4, 3.5F);
    CHECK_GIVES(hk_solve(stream, a, b, next()), 1, 2);
    CHECK_GIVES(hk_inv(stream, a, next()), 2, -0.5F, -1, 0.5F);
    CHECK_GIVES(hk_det(stream, a, next()), 2);
    CHECK_GIVES(hk_matrix_power(stream, a, 3, next()), 13, 23, 46, 82);
    CHECK_GIVES(hk_matrix_power(stream, a, 0, next()), 1, 0, 0, 1);
    CHECK_GIVES(hk_matrix_power(stream, a, -2, next()), 4.5F, -1.25F, -2.5F, 0.75F);
    CHECK_FAILS(hk_cross(stream, a, a, 2, next()), HK_ERROR_AXIS, "axis 2");
    hk_array **logarithm = next();
    CHECK_GIVES(hk_slogdet(stream, a, next(), logarithm), 1);
    CHECK(holds(*logarithm, (const float[]){0.69314718F}, 1));
    CHECK_FAILS(hk_lu_solve(stream, lu, *pivots, b, 3, next()), HK_ERROR_VALUE, "transposition");
    release_all();
}

static void failures_leave_no_result(void) {
    hk_array *a = MATRIX(1, 2, 2, 4);
    hk_array *v = VECTOR(1, 2, 3);
    const hk_operand array = hk_operand_array(a);
    hk_array *result = a;
    CHECK_FAILS(hk_inv(stream, a, &result), HK_ERROR_LINALG, "singular");
    CHECK(result == NULL);
    result = a;
    CHECK_FAILS(hk_lu_factor(stream, a, &result, NULL), HK_ERROR_VALUE, "NULL");
    CHECK(result == NULL);
    CHECK_FAILS(hk_matmul(stream, a, v, NULL, &result), HK_ERROR_VALUE, "(2, 2) and (3,)");
    CHECK_FAILS(hk_matmul(stream, a, a, v, &result), HK_ERROR_VALUE, "out has the shape");
    CHECK_FAILS(hk_matmul(stream, a, NULL, NULL, &result), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_matmul(NULL, a, a, NULL, &result), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_matmul(stream, a, a, NULL, NULL), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_addmm(stream, NULL, a, a, NULL, NULL, NULL, &result), HK_ERROR_VALUE, "addend");
    CHECK_FAILS(hk_addmm(stream, a, a, a, &array, NULL, NULL, &result), HK_ERROR_TYPE, "numbers");
    CHECK_FAILS(hk_tensordot(stream, a, a, NULL, NULL, -1, &result), HK_ERROR_VALUE, "-1 axes");
    CHECK_FAILS(hk_det(stream, v, &result), HK_ERROR_LINALG, "2 dimensions");
    CHECK(result == NULL);
    release_all();
}

int main(void) {
    hk_device *device = NULL;
    CHECK_OK(hk_device_open_default(true, &device));
    CHECK_OK(hk_stream_create(device, &stream));
    RUN(products);
    RUN(systems);
    RUN(failures_leave_no_result);
    hk_stream_release(stream);
    return 0;
}
