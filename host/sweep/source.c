/* The kernel comes before the body, so that a user's macros cannot reach into it. */
#include "sweep/plan.h"

static const char *pointer_type(hk_sweep_role role) {
    return hk_is_written(role) ? "void *" : "const void *";
}

static void write_operands(const hk_sweep_variant *variant, int lanes, int packs, hk_text *text) {
    static const char *const accesses[] = {"vector", "repeated", "by_lane", "staged"};
    hk_text_append(text, "walk, starts,\n        Uniform<hk_scalars>{scalars}");
    for (int i = 0; i < variant->count; i++) {
        const struct hk_sweep_form *form = &variant->operands[i];
        hk_text_append(text, ",\n        ");
        if (hk_is_raw(form->role))
            hk_text_appendf(text, "Uniform<%s>{array%d}", pointer_type(form->role), i);
        else if (form->role == HK_SWEEP_INDEX)
            hk_text_appendf(text, "FlatIndex<%d, %d, %d>{}", form->slot, lanes, packs);
        else
            hk_text_appendf(text, "Elements<%s, %d, Access::%s, %d, %d, %s, %d, %d>(array%d)",
                            hk_device_type_name(form->dtype), form->slot, accesses[form->access],
                            form->role != HK_SWEEP_OUTPUT, hk_is_written(form->role),
                            pointer_type(form->role), lanes, packs, i);
    }
    hk_text_append(text, ");\n");
}

static void write_rows(const hk_sweep_variant *variant, hk_text *text) {
    int gap = HK_SWEEP_THREADS * variant->lanes;
    hk_text_appendf(text,
                    "    const Index whole = size / %d * %d;\n"
                    "    sweep_rows<hk_body, %d, %d, %d, %d>(\n"
                    "        Index(blockIdx.x) * %d + threadIdx.x * %d, whole, ",
                    variant->lanes, variant->lanes, variant->ragged, variant->lanes, variant->packs,
                    gap, gap * variant->packs, variant->lanes);
    write_operands(variant, variant->lanes, variant->packs, text);
    bool has_tail = variant->lanes > 1 && (variant->max_rank == 1 || variant->ragged);
    if (!has_tail) return;
    hk_text_append(text, "    if (blockIdx.x == 0) sweep_rows<hk_body, 0, 1, 1, 0>(\n"
                         "        whole + threadIdx.x, size, ");
    write_operands(variant, 1, 1, text);
}

void hk_sweep_write_source(const hk_sweep *sweep, const hk_sweep_plan *plan,
                           const hk_sweep_body *body, hk_text *text) {
    const hk_sweep_variant *variant = &plan->variant;
    hk_text_appendf(text, "#include \"sweep/%s.cuh\"\n", variant->tile_side ? "tiles" : "rows");
    hk_scalars_write_struct(&sweep->scalars, text);
    hk_text_appendf(
        text,
        "struct hk_body {\n"
        "    template <class... hk_types> static __device__ void apply(hk_types &...);\n"
        "};\n"
        "namespace hk {\nusing Index = index_type<%d>;\n}\n"
        "namespace hotkiln {\n"
        "__global__ void __launch_bounds__(%d) %s(\n"
        "    hk::Index size, hk::Walk<hk::Index, %d, %d> walk, hk::Offsets<%d> starts,\n"
        "    hk_scalars scalars",
        variant->wide_index, HK_SWEEP_THREADS, body->source.kernel, variant->max_rank,
        plan->walk.operand_count, plan->walk.operand_count);
    for (int i = 0; i < variant->count; i++)
        if (variant->operands[i].role != HK_SWEEP_INDEX)
            hk_text_appendf(text, ", %sarray%d", pointer_type(variant->operands[i].role), i);
    hk_text_append(text, ") {\n    using namespace hk;\n    using hk::Index;\n");
    if (variant->tile_side) {
        hk_text_appendf(text, "    sweep_tiles<hk_body, %d, %d, %d>(", variant->tile_side,
                        variant->packs, HK_SWEEP_THREADS);
        write_operands(variant, 1, variant->packs, text);
    } else {
        write_rows(variant, text);
    }
    hk_text_append(text, "}\n}\n");
    body->source.write(body->source.context, text);
    hk_text_append(text, "template <class... hk_types>\n"
                         "__device__ void hk_body::apply(hk_types &...hk_values) {\n"
                         "    hk_apply(hk_values...);\n}\n");
}
