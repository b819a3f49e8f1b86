#include "ops/linalg/product.h"

#include <string.h>

#include "array/kernels.h"
#include "array/kinds.h"
#include "array/operand.h"
#include "base/error.h"
#include "ops/linalg/kernels.h"
#include "ops/linalg/plan.h"

hk_status hk_scale_from(const hk_operand *scalar, hk_dtype dtype, linalg_scalar *scale) {
    bool sums_floats = dtype == HK_BOOL || dtype == HK_FLOAT16 || dtype == HK_BFLOAT16;
    hk_element element = {0};
    hk_status status = hk_scalar_convert(scalar, sums_floats ? HK_FLOAT32 : dtype, &element);
    memcpy(scale, element.bytes, sizeof *scale);
    return status;
}

/* Matrices that share b, and follow each other as their rows do, are one taller matrix. */
static void fold_batch_into_rows(hk_product *product) {
    linalg_batch *batch = &product->batch;
    linalg_matrix *layouts[] = {&product->a.layout, &product->c.layout, &product->addend.layout,
                                &product->b.layout};
    if (!batch->rank || product->b.layout.batch_steps[0]) return;
    for (size_t i = 0; i < 3; i++)
        if (product->rows > 1 && layouts[i]->batch_steps[0] != product->rows * layouts[i]->row_step)
            return;
    for (size_t i = 0; i < 3 && product->rows == 1; i++)
        layouts[i]->row_step = layouts[i]->batch_steps[0];
    product->rows *= batch->extents[0];
    batch->count /= batch->extents[0];
    batch->rank--;
    for (int axis = 0; axis < LINALG_BATCH_AXES; axis++) {
        bool stays = axis < batch->rank;
        batch->extents[axis] = stays ? batch->extents[axis + 1] : 0;
        for (size_t i = 0; i < HK_COUNT(layouts); i++)
            layouts[i]->batch_steps[axis] = stays ? layouts[i]->batch_steps[axis + 1] : 0;
    }
}

static void transpose(hk_product *product) {
    const hk_product given = *product;
    product->rows = given.columns;
    product->columns = given.rows;
    product->a = given.b;
    product->b = given.a;
    product->c = hk_matrix_transposed(given.c);
    product->addend = hk_matrix_transposed(given.addend);
}

/* Replaces a factor by a copy, which the caller releases, with rows that are aligned, contiguous
 * and padded with zeros to `depth`. A matrix that the batch repeats is copied once. */
static hk_status pack(hk_stream *stream, const hk_product *product, int64_t rows, int64_t depth,
                      hk_matrix *factor, hk_buffer **packed) {
    enum { AXES = LINALG_BATCH_AXES + 2 };
    hk_status status = HK_OK;
    hk_array *source = NULL;
    hk_array *target = NULL;
    const linalg_matrix from = factor->layout;
    const int64_t size = (int64_t)hk_dtype_size(product->dtype);
    linalg_matrix to = {.row_step = hk_round_up(depth * size, 16), .column_step = size};
    int64_t shape[AXES] = {[AXES - 2] = rows, product->depth};
    int64_t source_strides[AXES] = {[AXES - 2] = from.row_step, from.column_step};
    int64_t target_strides[AXES] = {[AXES - 2] = to.row_step, to.column_step};
    int64_t bytes = 0;
    bool overflows = __builtin_mul_overflow(rows, to.row_step, &bytes);
    for (int axis = 0, place = AXES - 3; axis < LINALG_BATCH_AXES; axis++, place--) {
        shape[place] = from.batch_steps[axis] ? product->batch.extents[axis] : 1;
        source_strides[place] = from.batch_steps[axis];
        target_strides[place] = to.batch_steps[axis] = from.batch_steps[axis] ? bytes : 0;
        overflows |= __builtin_mul_overflow(bytes, shape[place], &bytes);
    }
    HK_REQUIRE(!overflows, HK_ERROR_OUT_OF_MEMORY, "a factor is too large to copy");
    HK_TRY(hk_buffer_create(stream, HK_MEMORY_DEVICE, (uint64_t)bytes, packed));
    if (depth > product->depth) HK_TRY(hk_fill_buffer(stream, *packed, NULL, 0));
    HK_TRY(hk_array_from_buffer(factor->buffer, (uint64_t)from.first, product->dtype, AXES, shape,
                                source_strides, true, &source));
    HK_TRY(hk_array_from_buffer(*packed, 0, product->dtype, AXES, shape, target_strides, false,
                                &target));
    HK_TRY(hk_array_assign(stream, target, source));
    *factor = (hk_matrix){*packed, to};
done:
    hk_array_release(source);
    hk_array_release(target);
    return status;
}

static linalg_product describe(const hk_product *product, int64_t result_size) {
    return (linalg_product){.batch = product->batch,
                            .a = product->a.layout,
                            .b = product->b.layout,
                            .c = product->c.layout,
                            .addend = product->addend.layout,
                            .rows = product->rows,
                            .columns = product->columns,
                            .depth = product->depth,
                            .splits = 1,
                            .split_depth = product->depth,
                            .alpha = product->alpha,
                            .beta = product->beta,
                            .has_aligned_rows = hk_has_aligned_rows(&product->c, result_size, 16)};
}

/* Integers that wrap around multiply alike with and without a sign. */
static uint8_t element_of(const hk_product *product) {
    return hk_is_integer(product->dtype) ? hk_carrier_dtype(product->dtype) : product->dtype;
}

static uint8_t ending_of(const hk_product *product) {
    return product->is_scaled ? LINALG_SCALED : LINALG_PLAIN;
}

/* The map has the batch's axes, slowest first, and then the matrix's. */
static hk_status map_factor(const hk_product *product, hk_matrix factor, int64_t rows,
                            int64_t tile_rows, bool lies_across, hk_tensor_map *map) {
    enum { OUTER = LINALG_MAPPED_BATCH_AXES, INNER };
    const linalg_matrix *layout = &factor.layout;
    hk_tensor_map_options options = {
        .struct_size = sizeof options,
        .dtype = product->dtype,
        .ndim = INNER + 1,
        .offset = (uint64_t)layout->first,
        .shape = {[OUTER] = lies_across ? product->depth : rows,
                  lies_across ? rows : product->depth},
        .strides = {[OUTER] = lies_across ? layout->column_step : layout->row_step},
        .tile = {[OUTER] = lies_across ? TILE_ACROSS_SIDE : tile_rows, TILE_ACROSS_SIDE},
        .swizzle = 2 * TILE_ACROSS_SIDE};
    for (int axis = 0, place = OUTER - 1; place >= 0; axis++, place--) {
        const int64_t step = layout->batch_steps[axis];
        options.shape[place] = step ? product->batch.extents[axis] : 1;
        options.strides[place] = step ? step : options.strides[OUTER];
        options.tile[place] = 1;
    }
    return hk_buffer_tensor_map(factor.buffer, &options, map);
}

static hk_status launch_by_groups(hk_stream *stream, const hk_product *product,
                                  const hk_product_plan *plan, const linalg_product *described,
                                  hk_variant variant) {
    hk_status status = HK_OK;
    const hk_tile_shape shape = plan->shape;
    hk_tensor_map map_of_a, map_of_b;
    HK_TRY(map_factor(product, product->a, product->rows, hk_tile_rows_a(shape),
                      shape.mode & TILE_A_ACROSS, &map_of_a));
    HK_TRY(map_factor(product, product->b, product->columns, hk_tile_rows_b(shape),
                      shape.mode & TILE_B_ACROSS, &map_of_b));
    HK_TRY(hk_builtin_launch(stream, &hk_group_product_family, variant, plan->geometry,
                             HK_ARGS(HK_BY_VALUE(map_of_a), HK_BY_VALUE(map_of_b),
                                     HK_BY_VALUE(*described), hk_arg_int(plan->jobs),
                                     hk_data_of(&product->a), hk_data_of(&product->b),
                                     hk_data_of(&product->addend), hk_data_of(&product->c))));
done:
    return status;
}

static hk_status launch(hk_stream *stream, const hk_product *product, const hk_product_plan *plan,
                        const linalg_product *described, uint8_t ending) {
    hk_variant variant = plan->variant;
    variant.settings[0] = element_of(product);
    variant.settings[1] = ending;
    if (plan->kernel == HK_GROUP_PRODUCT)
        return launch_by_groups(stream, product, plan, described, variant);
    const hk_arg args[] = {HK_BY_VALUE(*described), hk_data_of(&product->a),
                           hk_data_of(&product->b), hk_data_of(&product->addend),
                           hk_data_of(&product->c), HK_BY_VALUE(plan->team)};
    return hk_builtin_launch(stream, hk_product_family(plan->kernel), variant, plan->geometry, args,
                             HK_COUNT(args) - (plan->kernel != HK_THIN_PRODUCT));
}

static hk_status launch_in_splits(hk_stream *stream, const hk_product *product,
                                  const hk_product_plan *plan, const linalg_product *whole) {
    hk_status status = HK_OK;
    hk_buffer *partials = NULL;
    const int64_t sum_size = hk_sum_size(product->dtype), row_step = product->columns * sum_size;
    const int64_t size = product->batch.count * product->rows * product->columns;
    uint64_t bytes = 0;
    HK_REQUIRE(!__builtin_mul_overflow(size * sum_size, plan->splits, &bytes),
               HK_ERROR_OUT_OF_MEMORY, "the product is too large for its partial sums");
    HK_TRY(hk_buffer_create(stream, HK_MEMORY_DEVICE, bytes, &partials));

    hk_product partial = *product;
    partial.c =
        hk_matrix_packed(partials, &product->batch, product->rows * row_step, row_step, sum_size);
    linalg_product described = describe(&partial, sum_size);
    described.splits = plan->splits;
    described.split_depth = plan->split_depth;
    described.split_step = size * sum_size;
    bool widens = sum_size > (int64_t)hk_dtype_size(product->dtype);
    HK_TRY(launch(stream, &partial, plan, &described, widens ? LINALG_PARTIAL : LINALG_PLAIN));

    const linalg_team team =
        hk_plan_join(hk_device_get_properties(hk_stream_device(stream)), size, plan->splits);
    HK_TRY(hk_builtin_launch(
        stream, &hk_join_splits_family, (hk_variant){{element_of(product), ending_of(product)}},
        hk_over_teams(size, team),
        HK_ARGS(HK_BY_VALUE(*whole), hk_data_of(&partial.c), hk_arg_int(plan->splits),
                hk_data_of(&product->addend), hk_data_of(&product->c), HK_BY_VALUE(team))));
done:
    hk_buffer_release(partials);
    return status;
}

hk_status hk_run_product(hk_stream *stream, hk_product product) {
    hk_status status = HK_OK;
    hk_buffer *packed_a = NULL;
    hk_buffer *packed_b = NULL;
    fold_batch_into_rows(&product);
    if (hk_wants_transposing(&product)) transpose(&product);
    /* The step of a single row means nothing, and must not spoil its alignment. */
    if (product.rows == 1) product.a.layout.row_step = 0;
    if (product.columns == 1) product.b.layout.row_step = 0;

    const hk_product_plan plan = hk_plan_product(hk_tile_device_of(stream), &product);
    if (plan.packs_a)
        HK_TRY(pack(stream, &product, product.rows, plan.depth, &product.a, &packed_a));
    if (plan.packs_b)
        HK_TRY(pack(stream, &product, product.columns, plan.depth, &product.b, &packed_b));
    product.depth = plan.depth;
    const linalg_product whole = describe(&product, (int64_t)hk_dtype_size(product.dtype));
    HK_TRY(plan.splits > 1 ? launch_in_splits(stream, &product, &plan, &whole)
                           : launch(stream, &product, &plan, &whole, ending_of(&product)));
done:
    hk_buffer_release(packed_a);
    hk_buffer_release(packed_b);
    return status;
}
