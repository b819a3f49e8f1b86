#include "sweep/sweep.h"

#include <string.h>

#include "array/kernels.h"
#include "array/view.h"
#include "sweep/plan.h"

enum { MAX_PARAMETER_BYTES = 4096, FIXED_PARAMETERS = 4, MAX_KERNEL_NAME = 80 };

typedef struct planned_sweep {
    const hk_sweep *sweep;
    const hk_sweep_plan *plan;
    const hk_sweep_body *body;
} planned_sweep;

static void write_source(const void *context, hk_text *text) {
    const planned_sweep *planned = context;
    hk_sweep_write_source(planned->sweep, planned->plan, planned->body, text);
}

static uint8_t *append(uint8_t *end, const void *bytes, size_t size) {
    if (size) memcpy(end, bytes, size);
    return end + size;
}

static hk_status find_kernel(hk_device *device, const planned_sweep *planned, hk_kernel **kernel) {
    static const char prefix[] = "hotkiln::";
    const hk_sweep_variant *variant = &planned->plan->variant;
    const hk_scalars *scalars = &planned->sweep->scalars;
    const hk_sweep_body *body = planned->body;
    uint8_t key[sizeof *variant + HK_MAX_BODY_KEY + HK_MAX_SCALARS];
    _Static_assert(sizeof key <= HK_MAX_KEY_SIZE, "the key must fit in a cache's");
    uint8_t *end =
        append(key, variant,
               offsetof(hk_sweep_variant, operands) + variant->count * sizeof variant->operands[0]);
    end = append(end, body->key, body->key_size);
    end = append(end, scalars->dtypes, scalars->count);

    uint8_t name[MAX_KERNEL_NAME];
    append(append(name, prefix, strlen(prefix)), body->source.kernel,
           strlen(body->source.kernel) + 1);
    hk_source_generator generator = body->source;
    generator.file = "sweep/sweep.cu";
    generator.kernel = (const char *)name;
    generator.write = write_source;
    generator.context = planned;
    return hk_generated_kernel(body->cache, device, &generator, key, (size_t)(end - key), kernel);
}

static hk_arg pointer_arg(const hk_sweep_operand *operand) {
    const hk_array_info *array = operand->array;
    hk_arg arg = hk_arg_buffer(array->buffer, HK_VOID);
    if (hk_is_raw(operand->role)) {
        arg.value.u = array->address;
        arg.size = hk_byte_count(array->dtype, array->size);
    }
    return arg;
}

static hk_status launch(hk_stream *stream, const hk_sweep *sweep, const hk_sweep_body *body) {
    hk_status status = HK_OK;
    hk_kernel *kernel = NULL;
    hk_sweep_plan plan;
    hk_packed_walk walk;
    hk_arg args[FIXED_PARAMETERS + HK_MAX_WALKED];
    HK_TRY(hk_sweep_make_plan(sweep, body->length, &plan));
    args[0] = hk_arg_int(plan.size);
    args[1] = hk_arg_walk(&plan.walk, plan.variant.max_rank, plan.variant.wide_index, &walk);
    args[2] = hk_arg_struct(plan.starts, (size_t)plan.walk.operand_count * sizeof(int64_t), NULL);
    args[3] = hk_arg_struct(sweep->scalars.bytes, hk_scalars_size(&sweep->scalars), NULL);
    size_t count = FIXED_PARAMETERS;
    for (int32_t i = 0; i < sweep->count; i++)
        if (sweep->operands[i].array) args[count++] = pointer_arg(&sweep->operands[i]);
    HK_REQUIRE(args[1].size + args[2].size + args[3].size + count * sizeof(uint64_t) <=
                   MAX_PARAMETER_BYTES,
               HK_ERROR_VALUE,
               "%d operands over %d axes that do not merge are too many for one kernel: pass "
               "contiguous copies",
               sweep->count, plan.walk.rank);
    HK_TRY(find_kernel(hk_stream_device(stream), &(planned_sweep){sweep, &plan, body}, &kernel));
    HK_TRY(hk_launch_with_geometry(
        stream, kernel, (hk_geometry){.blocks = plan.blocks, .threads = HK_SWEEP_THREADS}, args,
        count));
done:
    return status;
}

/* Whether each element of `input` is read only by the thread that writes over it. */
static bool coincide(const hk_array_info *input, const hk_array_info *output) {
    if (input->address != output->address || input->size != output->size ||
        hk_dtype_size(input->dtype) != hk_dtype_size(output->dtype))
        return false;
    for (int32_t back = 1; back <= input->ndim; back++)
        if (input->shape[input->ndim - back] > 1 &&
            input->strides[input->ndim - back] != output->strides[output->ndim - back])
            return false;
    return true;
}

static bool needs_snapshot(const hk_sweep *sweep, const hk_sweep_operand *input) {
    if (!input->array || hk_is_written(input->role)) return false;
    for (int32_t i = 0; i < sweep->count; i++) {
        const hk_sweep_operand *output = &sweep->operands[i];
        if (!hk_is_written(output->role) || !hk_may_overlap(input->array, output->array)) continue;
        if (hk_is_raw(input->role) || hk_is_raw(output->role) ||
            !coincide(input->array, output->array))
            return true;
    }
    return false;
}

hk_status hk_sweep_run(hk_stream *stream, hk_sweep *sweep, const hk_sweep_body *body) {
    hk_status status = HK_OK;
    hk_array *snapshots[HK_MAX_WALKED];
    size_t snapshot_count = 0;
    for (int32_t axis = 0; axis < sweep->shape.ndim; axis++)
        if (!sweep->shape.extents[axis]) return HK_OK;
    for (int32_t i = 0; i < sweep->count; i++) {
        const hk_array_info *input = sweep->operands[i].array;
        if (!needs_snapshot(sweep, &sweep->operands[i])) continue;
        hk_array **snapshot = &snapshots[snapshot_count++];
        HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, input->dtype, input->ndim, input->shape,
                              snapshot));
        sweep->operands[i].array = hk_array_get_info(*snapshot);
        HK_TRY(hk_copy_elements(stream, sweep->operands[i].array, input));
    }
    HK_TRY(launch(stream, sweep, body));
done:
    while (snapshot_count) hk_array_release(snapshots[--snapshot_count]);
    return status;
}
