/* x[...], x[...] = values, and NumPy's add.at. */
#include <hotkiln/manipulation.h>
#include <hotkiln/pointwise.h>

#include "ops/index/mask.h"
#include "ops/index/subscripts.h"
#include "ops/index/values.h"

hk_status hk_getitem(hk_stream *stream, const hk_array *x, const hk_subscript *subscripts,
                     int32_t count, hk_array **result) {
    hk_status status = HK_OK;
    hk_selection selection = {0};
    hk_array *view = NULL;
    hk_subscripts read;
    HK_BEGIN_RESULT(x, result);
    HK_TRY(hk_subscripts_read(stream, x, subscripts, count, &read));
    const hk_array *mask = hk_subscripts_element_mask(&read);
    if (mask) {
        HK_TRY(hk_subscripts_masked_view(&read, &view));
        HK_TRY(hk_mask_select(stream, view, mask, result));
    } else if (read.array_count) {
        HK_TRY(hk_subscripts_select(stream, &read, &selection));
        HK_TRY(hk_gather(stream, &selection, result));
    } else if (read.is_one_element) {
        /* NumPy gives a scalar, which later writes to the array do not change. */
        HK_TRY(hk_axes_view(&read.view, x, &view));
        HK_TRY(hk_array_astype(stream, view, hk_array_get_info(x)->dtype, true, result));
    } else {
        HK_TRY(hk_axes_view(&read.view, x, result));
    }
done:
    hk_array_release(view);
    hk_selection_free(&selection);
    return status;
}

/* One value needs no count of the mask, so this does not wait. */
static hk_status fill_masked(hk_stream *stream, const hk_subscripts *read, const hk_array *value) {
    hk_status status = HK_OK;
    hk_array *view = NULL;
    hk_array *fitted = NULL;
    hk_array *filled = NULL;
    HK_TRY(hk_subscripts_masked_view(read, &view));
    HK_TRY(hk_fit_values(stream, value, view, &(hk_shape){0}, &fitted));
    const hk_operand operands[] = {hk_operand_array(hk_subscripts_element_mask(read)),
                                   hk_operand_array(fitted), hk_operand_array(view)};
    HK_TRY(hk_pointwise(stream, hk_operator_named("where"), operands, 3, view, &filled));
done:
    hk_array_release(filled);
    hk_array_release(fitted);
    hk_array_release(view);
    return status;
}

hk_status hk_setitem(hk_stream *stream, hk_array *x, const hk_subscript *subscripts, int32_t count,
                     const hk_array *values) {
    hk_status status = HK_OK;
    hk_selection selection = {0};
    hk_array *view = NULL;
    hk_subscripts read;
    HK_REQUIRE_ARG(values);
    HK_TRY(hk_subscripts_read(stream, x, subscripts, count, &read));
    const hk_array_info *given = hk_array_get_info(values);
    if (!read.array_count) {
        HK_TRY(hk_axes_view(&read.view, x, &view));
        HK_TRY(hk_copyto(stream, view, values));
    } else if (hk_subscripts_element_mask(&read) && given->size == 1 && given->dtype != HK_VOID) {
        HK_TRY(hk_require_writable(stream, x, "the target array"));
        HK_TRY(fill_masked(stream, &read, values));
    } else {
        HK_TRY(hk_subscripts_select(stream, &read, &selection));
        HK_TRY(hk_scatter(stream, &selection, values));
    }
done:
    hk_array_release(view);
    hk_selection_free(&selection);
    return status;
}

static hk_status add_to_view(hk_stream *stream, const hk_subscripts *read, const hk_array *values) {
    hk_status status = HK_OK;
    hk_array *view = NULL;
    hk_array *fitted = NULL;
    hk_array *sum = NULL;
    HK_TRY(hk_require_writable(stream, read->x, "the target array"));
    HK_TRY(hk_require_addable(stream, values, read->x));
    HK_TRY(hk_axes_view(&read->view, read->x, &view));
    const hk_shape shape = hk_shape_of(hk_array_get_info(view));
    HK_TRY(hk_fit_values(stream, values, view, &shape, &fitted));
    const hk_operand operands[] = {hk_operand_array(view), hk_operand_array(fitted)};
    HK_TRY(hk_pointwise(stream, hk_operator_named("add"), operands, 2, view, &sum));
done:
    hk_array_release(sum);
    hk_array_release(fitted);
    hk_array_release(view);
    return status;
}

hk_status hk_add_at(hk_stream *stream, hk_array *x, const hk_subscript *subscripts, int32_t count,
                    const hk_array *values) {
    hk_status status = HK_OK;
    hk_selection selection = {0};
    hk_subscripts read;
    HK_TRY(hk_subscripts_read(stream, x, subscripts, count, &read));
    if (!read.array_count) return add_to_view(stream, &read, values);
    HK_TRY(hk_subscripts_select(stream, &read, &selection));
    HK_TRY(hk_scatter_add(stream, &selection, values));
done:
    hk_selection_free(&selection);
    return status;
}
