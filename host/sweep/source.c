/* The kernel of a sweep. Operand k is `basek`, and its pack p is `xk_p`, at the place `stepp`. */
#include "sweep/plan.h"

/* A run of packs that a thread loads, computes and stores. */
typedef struct batch {
    const hk_sweep_variant *variant;
    int lanes;
    int packs;
    int gap; /* between its packs: elements, or a tile's lines */
    hk_text *text;
} batch;

static const char *constness(hk_sweep_role role) { return hk_is_written(role) ? "" : "const "; }

static int lanes_of(const batch *run, const struct hk_sweep_form *form) {
    return form->access == HK_REPEATED ? 1 : run->lanes;
}

/* In bytes, or for the index in elements. */
static void write_offset(const batch *run, int slot, int pack, int lane) {
    hk_text *text = run->text;
    if (run->variant->tile_side)
        hk_text_appendf(text,
                        "tile.corner.of[%d] + (tile.x + tile.along) * walk.axes[0].strides[%d] + "
                        "(tile.y + step%d) * walk.axes[1].strides[%d]",
                        slot, slot, pack, slot);
    else if (run->variant->max_rank == 1)
        hk_text_appendf(text, "(i64(step%d) + %d) * walk.axes[0].strides[%d]", pack, lane, slot);
    else if (run->variant->ragged && lane) /* the lane may be in the next row */
        hk_text_appendf(text, "walk.offsets(step%d + %d).of[%d]", pack, lane, slot);
    else
        hk_text_appendf(text, "place%d.of[%d] + %d * walk.axes[0].strides[%d]", pack, slot, lane,
                        slot);
}

static void write_whole(const batch *run, int operand, int pack) {
    const struct hk_sweep_form *form = &run->variant->operands[operand];
    hk_text_appendf(run->text, "*(%sdecltype(x%d_%d.whole) *)(base%d + ", constness(form->role),
                    operand, pack, operand);
    write_offset(run, form->slot, pack, 0);
    hk_text_append(run->text, ")");
}

static void write_load(const batch *run, int operand, int pack) {
    const struct hk_sweep_form *form = &run->variant->operands[operand];
    hk_text *text = run->text;
    if (form->access == HK_STAGED) {
        hk_text_appendf(text, "        x%d_%d.lanes[0] = cells%d[tile.along][step%d];\n", operand,
                        pack, operand, pack);
    } else if (form->role != HK_SWEEP_INDEX &&
               (form->access == HK_VECTOR || lanes_of(run, form) == 1)) {
        hk_text_appendf(text, "        x%d_%d.whole = ", operand, pack);
        write_whole(run, operand, pack);
        hk_text_append(text, ";\n");
    } else {
        for (int lane = 0; lane < run->lanes; lane++) {
            hk_text_appendf(text, "        x%d_%d.lanes[%d] = ", operand, pack, lane);
            if (form->role != HK_SWEEP_INDEX)
                hk_text_appendf(text, "*(const %s *)(base%d + ", hk_device_type_name(form->dtype),
                                operand);
            write_offset(run, form->slot, pack, lane);
            hk_text_append(text, form->role == HK_SWEEP_INDEX ? ";\n" : ");\n");
        }
    }
}

static void open_guard(int pack, hk_text *text) {
    if (pack) hk_text_appendf(text, "    if (step%d < end)", pack);
    hk_text_append(text, "    {\n");
}

static void write_loads(const batch *run, int pack) {
    const hk_sweep_variant *variant = run->variant;
    hk_text *text = run->text;
    hk_text_appendf(text, "    const auto step%d = first + %d;\n", pack, pack * run->gap);
    if (!variant->tile_side && variant->max_rank > 1)
        hk_text_appendf(text, "    const auto place%d = walk.offsets(step%d);\n", pack, pack);
    for (int i = 0; i < variant->count; i++) {
        const struct hk_sweep_form *form = &variant->operands[i];
        if (form->role == HK_SWEEP_INDEX)
            hk_text_appendf(text, "    struct { i64 lanes[%d]; } x%d_%d;\n", run->lanes, i, pack);
        else if (!hk_is_raw(form->role))
            hk_text_appendf(text, "    Pack<%s, %d> x%d_%d;\n", hk_device_type_name(form->dtype),
                            lanes_of(run, form), i, pack);
    }
    open_guard(pack, text);
    for (int i = 0; i < variant->count; i++)
        if (variant->operands[i].role != HK_SWEEP_OUTPUT && !hk_is_raw(variant->operands[i].role))
            write_load(run, i, pack);
    hk_text_append(text, "    }\n");
}

static void write_work(const batch *run, int pack) {
    const hk_sweep_variant *variant = run->variant;
    hk_text *text = run->text;
    open_guard(pack, text);
    for (int lane = 0; lane < run->lanes; lane++) {
        hk_text_append(text, "        hk_body::apply(scalars");
        for (int i = 0; i < variant->count; i++)
            if (hk_is_raw(variant->operands[i].role))
                hk_text_appendf(text, ", array%d", i);
            else
                hk_text_appendf(text, ", x%d_%d.lanes[%d]", i, pack,
                                lane % lanes_of(run, &variant->operands[i]));
        hk_text_append(text, ");\n");
    }
    /* The plan gives several lanes only if every output takes vectors. */
    for (int i = 0; i < variant->count; i++) {
        if (!hk_is_written(variant->operands[i].role) || hk_is_raw(variant->operands[i].role))
            continue;
        hk_text_append(text, "        ");
        write_whole(run, i, pack);
        hk_text_appendf(text, " = x%d_%d.whole;\n", i, pack);
    }
    hk_text_append(text, "    }\n");
}

/* Ends the block in which `first` is known to be less than `end`. */
static void write_batch(batch run) {
    for (int pack = 0; pack < run.packs; pack++) write_loads(&run, pack);
    for (int pack = 0; pack < run.packs; pack++) write_work(&run, pack);
    hk_text_append(run.text, "    }\n");
}

static void write_rows(const hk_sweep_variant *variant, hk_text *text) {
    int gap = HK_SWEEP_THREADS * variant->lanes;
    hk_text_appendf(
        text,
        "    const auto end = size / %d * %d;\n"
        "    if (const auto first = decltype(size)(blockIdx.x) * %d + threadIdx.x * %d; "
        "first < end) {\n",
        variant->lanes, variant->lanes, gap * variant->packs, variant->lanes);
    write_batch((batch){variant, variant->lanes, variant->packs, gap, text});
    bool has_tail = variant->lanes > 1 && (variant->max_rank == 1 || variant->ragged);
    if (!has_tail) return;
    hk_text_append(
        text, "    if (const auto first = end + threadIdx.x; !blockIdx.x && first < size) {\n");
    write_batch((batch){variant, 1, 1, 0, text});
}

static void write_tiles(const hk_sweep_variant *variant, int slots, hk_text *text) {
    int gap = HK_SWEEP_THREADS / variant->tile_side;
    hk_text_appendf(text,
                    "    using Square = hk::Tile<%d, %d, %d>;\n    const Square tile(walk);\n",
                    variant->tile_side, HK_SWEEP_THREADS, slots);
    for (int i = 0; i < variant->count; i++) {
        const struct hk_sweep_form *form = &variant->operands[i];
        if (form->access != HK_STAGED) continue;
        hk_text_appendf(text,
                        "    __shared__ Square::Cells<%s> cells%d;\n"
                        "    tile.stage<%s>(cells%d, base%d + tile.corner.of[%d], "
                        "walk.axes[0].strides[%d], walk.axes[1].strides[%d]);\n",
                        hk_device_type_name(form->dtype), i, hk_device_type_name(form->dtype), i, i,
                        form->slot, form->slot, form->slot);
    }
    hk_text_appendf(text,
                    "    __syncthreads();\n"
                    "    const int end = tile.along < tile.width ? tile.height : 0;\n"
                    "#pragma unroll 1\n"
                    "    for (int first = tile.first_line; first < end; first += %d) {\n",
                    gap * variant->packs);
    write_batch((batch){variant, 1, variant->packs, gap, text});
}

static void write_head(const hk_sweep_variant *variant, int slots, const char *name,
                       hk_text *text) {
    const char *index = variant->wide_index ? "hk::u64" : "hk::u32";
    hk_text_appendf(
        text,
        "__global__ void __launch_bounds__(%d) %s(\n"
        "    %s size, hk::Walk<%s, %d, %d> walk, hk::Offsets<%d> starts, hk_scalars scalars",
        HK_SWEEP_THREADS, name, index, index, variant->max_rank, slots, slots);
    for (int i = 0; i < variant->count; i++)
        if (variant->operands[i].role != HK_SWEEP_INDEX)
            hk_text_appendf(text, ", %svoid *array%d", constness(variant->operands[i].role), i);
    hk_text_append(text, ") {\n    using hk::i64, hk::Pack;\n");
    for (int i = 0; i < variant->count; i++) {
        const struct hk_sweep_form *form = &variant->operands[i];
        if (form->role < HK_SWEEP_INDEX)
            hk_text_appendf(text, "    const auto base%d = (%schar *)array%d + starts.of[%d];\n", i,
                            constness(form->role), i, form->slot);
    }
}

/* The kernel comes before the body, so that a user's macros cannot reach into it. */
void hk_sweep_write_source(const hk_sweep *sweep, const hk_sweep_plan *plan,
                           const hk_sweep_body *body, hk_text *text) {
    const hk_sweep_variant *variant = &plan->variant;
    if (variant->tile_side) hk_text_append(text, "#include \"sweep/tiles.cuh\"\n");
    hk_scalars_write_struct(&sweep->scalars, text);
    hk_text_append(
        text, "struct hk_body {\n"
              "    template <class... T> static __device__ __forceinline__ void apply(T &...);\n"
              "};\nnamespace hotkiln {\n");
    write_head(variant, plan->walk.operand_count, body->source.kernel, text);
    if (variant->tile_side)
        write_tiles(variant, plan->walk.operand_count, text);
    else
        write_rows(variant, text);
    hk_text_append(text, "}\n}\n");
    body->source.write(body->source.context, text);
    hk_text_append(text,
                   "template <class... hk_types>\n"
                   "__device__ __forceinline__ void hk_body::apply(hk_types &...hk_values) {\n"
                   "    hk_apply(hk_values...);\n}\n");
}
