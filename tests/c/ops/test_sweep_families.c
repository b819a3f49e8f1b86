/* Each way through memory compiles for every generation of GPU, and is chosen where it should be.
 */
#include "families.h"
#include "sweep/plan.h"

typedef struct planned {
    hk_sweep sweep;
    hk_sweep_plan plan;
} planned;

static void write_body(const void *context, hk_text *text) {
    (void)context;
    hk_text_append(text, "#include \"array/convert.cuh\"\ntemplate <class T>\n"
                         "__device__ void hk_apply(const hk_scalars &, T &z, T x) {\n"
                         "    z = hk::convert<T>(float(x) + 1);\n}\n");
}

static void write_source(const void *context, hk_text *text) {
    static const hk_sweep_body body = {.source = {.kernel = "step", .write = write_body}};
    const planned *each = context;
    hk_sweep_write_source(&each->sweep, &each->plan, &body, text);
}

/* Planning reads no memory, so the arrays need none. The input's strides are in elements. */
static hk_sweep_variant variant_for(hk_dtype dtype, int64_t rows, int64_t columns, int64_t down,
                                    int64_t across) {
    int64_t size = (int64_t)hk_dtype_size(dtype);
    const hk_array_info output = {.dtype = dtype,
                                  .ndim = 2,
                                  .shape = (int64_t[]){rows, columns},
                                  .strides = (int64_t[]){columns * size, size}};
    hk_array_info input = output;
    input.strides = (int64_t[]){down * size, across * size};
    planned each;
    hk_sweep_init(&each.sweep);
    each.sweep.shape = hk_shape_of(&output);
    hk_sweep_add(&each.sweep, HK_SWEEP_OUTPUT, &output);
    hk_sweep_add(&each.sweep, HK_SWEEP_INPUT, &input);
    CHECK_OK(hk_sweep_make_plan(&each.sweep, HK_BODY_SHORT, &each.plan));

    const hk_source_generator generator = {.file = "sweep/sweep.cu",
                                           .write = write_source,
                                           .context = &each,
                                           .compiles_quickly = dtype == HK_FLOAT64};
    for (size_t i = 0; i < HK_COUNT(GENERATIONS); i++) {
        const hk_target target = announced_target("step", GENERATIONS[i]);
        hk_program *program = NULL;
        CHECK_OK(hk_generated_compile(&generator, &target, &program));
        check_program_has(program, "step");
    }
    return each.plan.variant;
}

int main(void) {
    enum { SIDE = 1 << 17 };
    hk_sweep_variant variant = variant_for(HK_BFLOAT16, SIDE, SIDE, SIDE, 1);
    CHECK(variant.lanes == 8 && variant.max_rank == 1 && variant.wide_index);
    CHECK(variant.operands[1].access == HK_VECTOR);
    variant = variant_for(HK_FLOAT32, 100, 64, 0, 1);
    CHECK(variant.lanes == 4 && !variant.wide_index && variant.operands[1].access == HK_VECTOR);
    variant = variant_for(HK_FLOAT16, 100, 63, 1, 0);
    CHECK(variant.ragged && variant.operands[0].access == HK_VECTOR);
    variant = variant_for(HK_FLOAT64, SIDE, SIDE, 1, SIDE);
    CHECK(variant.tile_side == 64 && variant.operands[1].access == HK_STAGED);
    return 0;
}
