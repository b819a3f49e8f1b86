/* Linear systems and inverses, from LU factors. */
#include <hotkiln/linalg.h>
#include <hotkiln/pointwise.h>
#include <hotkiln/promotion.h>
#include <hotkiln/views.h>
#include <inttypes.h>

#include "array/kinds.h"
#include "base/error.h"
#include "ops/linalg/elimination.h"
#include "ops/linalg/kernels.h"
#include "ops/linalg/lu.h"
#include "ops/linalg/plan.h"

typedef struct linear_system {
    hk_dtype dtype, pivot_dtype;
    hk_shape batch, shape; /* the second is the solution's */
    int64_t rows, columns;
    bool is_vector, is_transposed;
    hk_buffer *bad_pivot; /* NULL if the pivots need no check */
} linear_system;

/* A uint64 that kernels lower from UINT64_MAX. The caller releases it. */
static hk_status create_report(hk_stream *stream, hk_buffer **report) {
    hk_status status = hk_buffer_create(stream, HK_MEMORY_DEVICE, sizeof(uint64_t), report);
    return status == HK_OK ? hk_buffer_fill(stream, *report, 0, 0xFF, sizeof(uint64_t)) : status;
}

static hk_matrix_stack sides_of(const linear_system *system, const hk_array *array) {
    if (!array) return (hk_matrix_stack){0};
    return system->is_vector ? hk_stack_of_columns(array) : hk_stack_of_matrices(array);
}

/* No b stands for the identity. */
static hk_status describe_system(const hk_array *a, const hk_array *b, linear_system *system) {
    hk_status status = HK_OK;
    const hk_array_info *left = hk_array_get_info(a);
    const hk_array_info *right = b ? hk_array_get_info(b) : left;
    system->dtype = hk_promote_types(hk_factoring_dtype(a), hk_factoring_dtype(b ? b : a));
    system->rows = left->shape[left->ndim - 1];
    system->is_vector = right->ndim == 1;
    HK_REQUIRE(
        right->ndim && right->shape[hk_max(0, right->ndim - 2)] == system->rows, HK_ERROR_VALUE,
        "matrices of the shape %s need a b of the shape (%" PRId64 ",) or (..., %" PRId64
        ", k), not %s: give a stack of vectors a last axis of 1",
        hk_shape_text_of(left).text, system->rows, system->rows, hk_shape_text_of(right).text);
    system->columns = system->is_vector ? 1 : right->shape[right->ndim - 1];
    const hk_matrix_stack stacks[] = {hk_stack_of_matrices(a), sides_of(system, b ? b : a)};
    HK_TRY(hk_batch_shape(&stacks[0], &stacks[1], &system->batch));
    system->shape = system->batch;
    system->shape.extents[system->shape.ndim++] = system->rows;
    if (!system->is_vector) system->shape.extents[system->shape.ndim++] = system->columns;
done:
    return status;
}

static hk_status permute(const hk_elimination *work, const linear_system *system, hk_matrix target,
                         hk_matrix source, hk_matrix pivots) {
    const linalg_team team = {hk_team_size(system->columns, 32), false};
    return hk_builtin_launch(work->stream, &hk_permute_rows_family,
                             (hk_variant){{work->dtype, system->pivot_dtype}},
                             hk_over_teams(work->batch.count * system->rows, team),
                             HK_ARGS(HK_BY_VALUE(work->batch), HK_MATRIX(target), HK_MATRIX(source),
                                     HK_MATRIX(pivots), hk_arg_int(system->rows),
                                     hk_arg_int(system->columns), hk_arg_int(system->is_transposed),
                                     hk_arg_buffer(system->bad_pivot, HK_VOID), HK_BY_VALUE(team)));
}

/* P a = L U. For the transpose the steps go in reverse, and b is a copy to work in. */
static hk_status solve_batch(hk_stream *stream, const linalg_batch *batch,
                             const hk_matrix *matrices, const void *context) {
    hk_status status = HK_OK;
    const linear_system *system = context;
    const hk_elimination work = {stream, system->dtype, *batch};
    const bool is_plain = !system->is_transposed;
    const hk_matrix lu = is_plain ? matrices[0] : hk_matrix_transposed(matrices[0]);
    const hk_matrix pivots = matrices[1], b = matrices[2], x = matrices[3];
    if (is_plain) HK_TRY(permute(&work, system, x, b, pivots));
    HK_TRY(hk_solve_lower(&work, lu, is_plain, is_plain ? x : b, system->rows, system->columns));
    HK_TRY(hk_solve_upper(&work, lu, !is_plain, is_plain ? x : b, system->rows, system->columns));
    if (!is_plain) HK_TRY(permute(&work, system, x, b, pivots));
done:
    return status;
}

static hk_status copy_to_shape(hk_stream *stream, const linear_system *system, const hk_array *b,
                               hk_array **copy) {
    hk_array *spread = NULL;
    hk_status status = hk_broadcast_to(b, system->shape.ndim, system->shape.extents, &spread);
    if (status == HK_OK) status = hk_array_astype(stream, spread, system->dtype, true, copy);
    hk_array_release(spread);
    return status;
}

/* The caller releases x, even after a failure. */
static hk_status solve_factored(hk_stream *stream, linear_system *system, const hk_array *lu,
                                const hk_array *pivots, const hk_array *b, hk_array **x) {
    hk_status status = HK_OK;
    hk_array *sides = NULL;
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, system->dtype, system->shape.ndim,
                          system->shape.extents, x));
    if (!hk_array_get_info(*x)->size) goto done;
    if (b)
        HK_TRY(system->is_transposed ? copy_to_shape(stream, system, b, &sides)
                                     : hk_with_dtype(stream, b, system->dtype, &sides));
    system->pivot_dtype = hk_array_get_info(pivots)->dtype;
    const hk_matrix_stack stacks[] = {hk_stack_of_matrices(lu), hk_stack_of_columns(pivots),
                                      sides_of(system, sides), sides_of(system, *x)};
    HK_TRY(hk_over_batch(stream, &system->batch, stacks, HK_COUNT(stacks), solve_batch, system));
done:
    hk_array_release(sides);
    return status;
}

static hk_status refuse_singular(const hk_array_info *a, uint64_t index) {
    const char *cause = "is singular: its rows depend on each other, so it has no inverse";
    if (a->ndim == 2) return hk_fail(HK_ERROR_LINALG, "the matrix %s", cause);
    int64_t place[HK_MAX_DIMS];
    for (int32_t axis = a->ndim - 3; axis >= 0; index /= (uint64_t)a->shape[axis--])
        place[axis] = (int64_t)(index % (uint64_t)a->shape[axis]);
    return hk_fail(HK_ERROR_LINALG, "the matrix at %s %s", hk_format_shape(a->ndim - 2, place).text,
                   cause);
}

static hk_status factor_and_solve(hk_stream *stream, const hk_array *a, const hk_array *b,
                                  hk_array **result) {
    hk_status status = HK_OK;
    hk_buffer *report = NULL;
    hk_array *lu = NULL;
    hk_array *pivots = NULL;
    hk_array *x = NULL;
    linear_system system = {0};
    uint64_t first_singular = 0;
    HK_TRY(hk_require_square(stream, a, "a"));
    HK_TRY(describe_system(a, b, &system));
    HK_TRY(create_report(stream, &report));
    HK_TRY(hk_factor(stream, a, system.dtype, report, &lu, &pivots));
    HK_TRY(solve_factored(stream, &system, lu, pivots, b, &x));
    HK_TRY(hk_buffer_download(stream, report, 0, sizeof first_singular, &first_singular));
    if (first_singular != UINT64_MAX) HK_TRY(refuse_singular(hk_array_get_info(a), first_singular));
    *result = hk_array_retain(x);
done:
    hk_buffer_release(report);
    hk_array_release(lu);
    hk_array_release(pivots);
    hk_array_release(x);
    return status;
}

hk_status hk_solve(hk_stream *stream, const hk_array *a, const hk_array *b, hk_array **result) {
    hk_status status = hk_begin_pair(stream, a, b, result);
    return status == HK_OK ? factor_and_solve(stream, a, b, result) : status;
}

hk_status hk_inv(hk_stream *stream, const hk_array *a, hk_array **result) {
    hk_status status = hk_begin_pair(stream, a, a, result);
    return status == HK_OK ? factor_and_solve(stream, a, NULL, result) : status;
}

static hk_status check_pivots(const hk_stream *stream, const hk_array *lu, const hk_array *pivots) {
    hk_status status = HK_OK;
    HK_TRY(hk_require_numbers(stream, pivots, "the array of pivots"));
    const hk_array_info *info = hk_array_get_info(pivots);
    hk_shape shape = hk_shape_of(hk_array_get_info(lu));
    shape.ndim--;
    HK_REQUIRE(hk_is_integer(info->dtype), HK_ERROR_TYPE, "the pivots must be integers, not %s",
               hk_dtype_name(info->dtype));
    HK_REQUIRE(hk_has_shape(info, &shape), HK_ERROR_VALUE,
               "the pivots have the shape %s, and the factors need %s", hk_shape_text_of(info).text,
               hk_format_shape(shape.ndim, shape.extents).text);
done:
    return status;
}

hk_status hk_lu_solve(hk_stream *stream, const hk_array *lu, const hk_array *pivots,
                      const hk_array *b, hk_transposition transposition, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *factors = NULL;
    hk_array *conjugates = NULL;
    hk_array *x = NULL;
    linear_system system = {.is_transposed = transposition != HK_NO_TRANSPOSE};
    uint64_t bad_pivot = 0;
    HK_TRY(hk_begin_pair(stream, lu, b, result));
    HK_REQUIRE((unsigned)transposition <= HK_CONJUGATE_TRANSPOSE, HK_ERROR_VALUE,
               "the transposition must be 0, 1 or 2, not %d", transposition);
    HK_TRY(hk_require_square(stream, lu, "lu"));
    HK_TRY(check_pivots(stream, lu, pivots));
    HK_TRY(describe_system(lu, b, &system));
    HK_TRY(hk_with_dtype(stream, lu, system.dtype, &factors));
    if (transposition == HK_CONJUGATE_TRANSPOSE && hk_is_complex(system.dtype)) {
        const hk_operand operand = hk_operand_array(factors);
        HK_TRY(hk_pointwise(stream, hk_operator_named("conj"), &operand, 1, NULL, &conjugates));
    }
    HK_TRY(create_report(stream, &system.bad_pivot));
    HK_TRY(solve_factored(stream, &system, conjugates ? conjugates : factors, pivots, b, &x));
    HK_TRY(hk_buffer_download(stream, system.bad_pivot, 0, sizeof bad_pivot, &bad_pivot));
    HK_REQUIRE(bad_pivot == UINT64_MAX, HK_ERROR_INDEX,
               "a pivot is out of range: they count the %" PRId64 " rows from 0", system.rows);
    *result = hk_array_retain(x);
done:
    hk_buffer_release(system.bad_pivot);
    hk_array_release(factors);
    hk_array_release(conjugates);
    hk_array_release(x);
    return status;
}
