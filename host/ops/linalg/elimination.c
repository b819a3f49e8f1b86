#include "ops/linalg/elimination.h"

#include "base/error.h"
#include "ops/linalg/kernels.h"
#include "ops/linalg/plan.h"

static int64_t element_size(const hk_elimination *work) {
    return (int64_t)hk_dtype_size(work->dtype);
}

/* c -= a b */
static hk_status subtract_product(const hk_elimination *work, hk_matrix c, hk_matrix a, hk_matrix b,
                                  int64_t rows, int64_t columns, int64_t depth) {
    hk_status status = HK_OK;
    hk_product product = {.dtype = work->dtype,
                          .batch = work->batch,
                          .rows = rows,
                          .columns = columns,
                          .depth = depth,
                          .a = a,
                          .b = hk_matrix_transposed(b),
                          .c = c,
                          .addend = c,
                          .is_scaled = true};
    const hk_operand scales[] = {hk_operand_real(-1), hk_operand_real(1)};
    HK_TRY(hk_scale_from(&scales[0], work->dtype, &product.alpha));
    HK_TRY(hk_scale_from(&scales[1], work->dtype, &product.beta));
    HK_TRY(hk_run_product(work->stream, product));
done:
    return status;
}

/* About half, in whole `unit`s. The count is more than one of them. */
static int64_t first_half(int64_t count, int64_t unit) { return hk_round_up(count / 2, unit); }

static hk_status substitute(const hk_elimination *work, hk_matrix matrix, bool is_unit, hk_matrix x,
                            int64_t rows, int64_t columns) {
    const int64_t width = hk_team_size(columns, LINALG_TRIANGLE);
    const linalg_team team = {hk_team_size(rows * width, LINALG_THREADS), false};
    return hk_builtin_launch(
        work->stream, &hk_substitute_family, (hk_variant){{work->dtype}},
        hk_over_shared_teams(work->batch.count * hk_ceil_div(columns, width), team,
                             rows * ((rows | 1) + width) * element_size(work)),
        HK_ARGS(HK_BY_VALUE(work->batch), HK_MATRIX(matrix), HK_MATRIX(x), hk_arg_int(rows),
                hk_arg_int(columns), hk_arg_int(__builtin_ctzll((uint64_t)width)),
                hk_arg_int(is_unit), HK_BY_VALUE(team)));
}

hk_status hk_solve_lower(const hk_elimination *work, hk_matrix matrix, bool is_unit, hk_matrix x,
                         int64_t rows, int64_t columns) {
    if (rows <= LINALG_TRIANGLE) return substitute(work, matrix, is_unit, x, rows, columns);
    hk_status status = HK_OK;
    const int64_t half = first_half(rows, LINALG_TRIANGLE);
    const hk_matrix rest = hk_matrix_from(x, half, 0);
    HK_TRY(hk_solve_lower(work, matrix, is_unit, x, half, columns));
    HK_TRY(subtract_product(work, rest, hk_matrix_from(matrix, half, 0), x, rows - half, columns,
                            half));
    HK_TRY(hk_solve_lower(work, hk_matrix_from(matrix, half, half), is_unit, rest, rows - half,
                          columns));
done:
    return status;
}

/* Read backwards, an upper triangle is a lower one. */
hk_status hk_solve_upper(const hk_elimination *work, hk_matrix matrix, bool is_unit, hk_matrix x,
                         int64_t rows, int64_t columns) {
    matrix = hk_matrix_from(matrix, rows - 1, rows - 1);
    matrix.layout.row_step *= -1;
    matrix.layout.column_step *= -1;
    x = hk_matrix_from(x, rows - 1, 0);
    x.layout.row_step *= -1;
    return hk_solve_lower(work, matrix, is_unit, x, rows, columns);
}

typedef struct factoring {
    const hk_elimination *work;
    hk_matrix matrix, pivots;
    int64_t rows, columns;
    hk_buffer *first_singular;
} factoring;

/* Factors `width` columns from (first, first) down, and swaps whole rows to match. */
static hk_status factor_panel(const factoring *f, int64_t first, int64_t width, bool is_in_shared) {
    hk_status status = HK_OK;
    hk_buffer *scratch = NULL;
    const hk_elimination *work = f->work;
    const int64_t rows = f->rows - first, others = f->columns - width;
    const int64_t bytes = (rows | 1) * width * element_size(work);
    const linalg_team team = {hk_team_size(is_in_shared ? rows : 1024, 1024), false};
    if (!is_in_shared)
        HK_TRY(hk_buffer_create(work->stream, HK_MEMORY_DEVICE,
                                (uint64_t)(work->batch.count * bytes), &scratch));
    HK_TRY(hk_builtin_launch(
        work->stream, &hk_factor_panel_family, (hk_variant){{work->dtype, is_in_shared}},
        hk_over_shared_teams(work->batch.count, team, is_in_shared ? bytes : 0),
        HK_ARGS(HK_BY_VALUE(work->batch), HK_MATRIX(f->matrix), HK_MATRIX(f->pivots),
                hk_arg_int(first), hk_arg_int(rows), hk_arg_int(width),
                hk_arg_buffer(scratch, HK_VOID), hk_arg_buffer(f->first_singular, HK_VOID),
                HK_BY_VALUE(team))));
    if (!others) goto done;
    HK_TRY(hk_builtin_launch(work->stream, &hk_swap_rows_family, (hk_variant){{work->dtype}},
                             hk_over_teams(work->batch.count * others, (linalg_team){1, false}),
                             HK_ARGS(HK_BY_VALUE(work->batch), HK_MATRIX(f->matrix),
                                     HK_MATRIX(f->pivots), hk_arg_int(first), hk_arg_int(width),
                                     hk_arg_int(others))));
done:
    hk_buffer_release(scratch);
    return status;
}

/* Brings the `count` columns that follow `width` factored ones up to date with them. */
static hk_status update_right(const factoring *f, int64_t first, int64_t width, int64_t count) {
    const int64_t next = first + width;
    const hk_matrix upper = hk_matrix_from(f->matrix, first, next);
    hk_status status =
        hk_solve_lower(f->work, hk_matrix_from(f->matrix, first, first), true, upper, width, count);
    if (status != HK_OK || next == f->rows) return status;
    return subtract_product(f->work, hk_matrix_from(f->matrix, next, next),
                            hk_matrix_from(f->matrix, next, first), upper, f->rows - next, count,
                            width);
}

static hk_status factor_columns(const factoring *f, int64_t first, int64_t count) {
    bool is_in_shared = false;
    const int64_t width =
        hk_plan_panel_width(hk_device_get_properties(hk_stream_device(f->work->stream)),
                            f->rows - first, count, element_size(f->work), &is_in_shared);
    if (count <= width) return factor_panel(f, first, count, is_in_shared);
    hk_status status = HK_OK;
    const int64_t half = first_half(count, width);
    HK_TRY(factor_columns(f, first, half));
    HK_TRY(update_right(f, first, half, count - half));
    HK_TRY(factor_columns(f, first + half, count - half));
done:
    return status;
}

hk_status hk_eliminate(const hk_elimination *work, hk_matrix matrix, int64_t rows, int64_t columns,
                       hk_matrix pivots, hk_buffer *first_singular) {
    const factoring f = {work, matrix, pivots, rows, columns, first_singular};
    hk_status status = factor_columns(&f, 0, hk_min(rows, columns));
    return status == HK_OK && columns > rows ? update_right(&f, 0, rows, columns - rows) : status;
}
