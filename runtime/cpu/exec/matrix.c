/* Matrix products. Products are summed in f32 and then added to C, which is exact for integers. */
#include "cpu/exec/matrix.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { TILE_ELEMENTS = HK_TILE * HK_TILE, MOST_ROW_TILES = 4 };

typedef float tile_row __attribute__((vector_size(HK_TILE * sizeof(float))));

typedef union sums {
    tile_row rows[HK_TILE];
    float elements[TILE_ELEMENTS];
} sums;

typedef union plane {
    tile_row rows[HK_ROW_WORDS];
    float elements[HK_WARP];
} plane;

/* The element of a register's word that starts at a bit. With .xor.popc, bits are -1 and 1. */
HK_INLINE float element(const hk_product *product, hk_ptx_type type, uint32_t word, uint32_t shift,
                        uint32_t bits) {
    if (bits == 32) return hk_bits_float(word & ~UINT32_C(0x1FFF));
    if (bits == 16)
        return type == HK_PTX_F16 ? hk_half_float(word >> shift)
                                  : hk_bits_float(word >> shift << 16);
    const int32_t value = (int32_t)(word >> shift & ((1U << bits) - 1));
    const int32_t sign = hk_type_is_signed(type) << (bits - 1);
    if (bits == 1)
        return (float)(value * (1 + product->count_differences) - product->count_differences);
    return (float)((value ^ sign) - sign);
}

/* Plane i gets element i of each word. */
HK_INLINE void unpack(const hk_product *product, hk_ptx_type type, const uint32_t *words,
                      plane *restrict planes, uint32_t bits) {
    for (uint32_t i = 0; i < 32 / bits; i++)
        for (size_t lane = 0; lane < HK_WARP; lane++)
            planes[i].elements[lane] = element(product, type, words[lane], i * bits, bits);
}

HK_INLINE void accumulate(sums *total, const plane *a, const plane *b, uint32_t plane_count) {
    tile_row rows[HK_TILE];
    HK_UNROLL(8) for (size_t row = 0; row < HK_TILE; row++) rows[row] = total->rows[row];
    HK_UNROLL(1) for (size_t i = 0; i < plane_count; i++) {
        HK_UNROLL(1) for (size_t word = 0; word < HK_ROW_WORDS; word++) {
            HK_UNROLL(8) for (size_t row = 0; row < HK_TILE; row++) {
                rows[row] += a[i].elements[row * HK_ROW_WORDS + word] * b[i].rows[word];
            }
        }
    }
    HK_UNROLL(8) for (size_t row = 0; row < HK_TILE; row++) total->rows[row] = rows[row];
}

/* B's words are transposed first, so that a vector holds one k of all 8 columns. */
HK_INLINE void sum_products(const hk_warp *warp, const hk_op *op, sums *totals, uint32_t bits,
                            hk_ptx_type a_type, hk_ptx_type b_type) {
    const hk_product *product = op->details;
    const uint32_t row_tiles = product->shape.m / HK_TILE;
    const uint32_t chunks = product->shape.k * bits / (32 * HK_ROW_WORDS);
    plane a[32], b[32];
    for (uint32_t step = 0; step < chunks; step++) {
        const uint32_t *words = hk_input(warp, op, chunks * row_tiles + step)->u32;
        uint32_t transposed[HK_WARP];
        HK_UNROLL(1) for (size_t column = 0; column < HK_TILE; column++) {
            for (size_t word = 0; word < HK_ROW_WORDS; word++)
                transposed[word * HK_TILE + column] = words[column * HK_ROW_WORDS + word];
        }
        unpack(product, b_type, transposed, b, bits);
        for (uint32_t i = 0; i < row_tiles; i++) {
            unpack(product, a_type, hk_input(warp, op, step * row_tiles + i)->u32, a, bits);
            accumulate(&totals[i], a, b, 32 / bits);
        }
    }
}

#ifdef __x86_64__
/* One tile of B as 8 vectors, in the order in which sum_products takes k: even, then odd. */
HK_FOR_AVX2 HK_INLINE void widen_b(const uint32_t *words, __m256 *b) {
    __m128i columns[HK_TILE];
    HK_UNROLL(8)
    for (size_t i = 0; i < HK_TILE; i++) columns[i] = _mm_loadu_si128((const __m128i *)words + i);
    HK_UNROLL(3) for (int round = 0; round < 3; round++) { /* three perfect shuffles transpose */
        __m128i mixed[HK_TILE];
        HK_UNROLL(4) for (size_t i = 0; i < 4; i++) {
            mixed[2 * i] = _mm_unpacklo_epi16(columns[i], columns[i + 4]);
            mixed[2 * i + 1] = _mm_unpackhi_epi16(columns[i], columns[i + 4]);
        }
        HK_UNROLL(8) for (size_t i = 0; i < HK_TILE; i++) columns[i] = mixed[i];
    }
    HK_UNROLL(8)
    for (size_t i = 0; i < HK_TILE; i++) b[i] = _mm256_cvtph_ps(columns[i % 4 * 2 + i / 4]);
}

/* sum_products for f16. A product of halves is exact in f32, so fusing changes no bit. */
HK_FOR_AVX2 static void sum_halves(const hk_warp *warp, const hk_op *op, sums *totals) {
    const hk_product *product = op->details;
    const uint32_t row_tiles = product->shape.m / HK_TILE, chunks = product->shape.k / HK_TILE;
    __m256 b[2][HK_TILE];
    sums a[2];
    for (uint32_t step = 0; step < chunks; step++)
        widen_b(hk_input(warp, op, chunks * row_tiles + step)->u32, b[step]);
    for (uint32_t tile = 0; tile < row_tiles; tile++) {
        __m256 rows[HK_TILE];
        HK_UNROLL(8) for (size_t row = 0; row < HK_TILE; row++) rows[row] = _mm256_setzero_ps();
        for (uint32_t step = 0; step < chunks; step++) {
            const __m128i *halves = (const __m128i *)hk_input(warp, op, step * row_tiles + tile);
            HK_UNROLL(8) for (size_t row = 0; row < HK_TILE; row++) {
                a[step].rows[row] = _mm256_cvtph_ps(_mm_loadu_si128(halves + row));
            }
        }
        HK_UNROLL(1) for (size_t half = 0; half < (size_t)chunks * 2; half++) {
            const float *columns = &a[half / 2].elements[half % 2];
            const __m256 *factors = &b[half / 2][half % 2 * HK_ROW_WORDS];
            HK_UNROLL(32) for (size_t i = 0; i < HK_WARP; i++) {
                const size_t word = i / HK_TILE, row = i % HK_TILE;
                rows[row] = _mm256_fmadd_ps(_mm256_set1_ps(columns[row * HK_TILE + 2 * word]),
                                            factors[word], rows[row]);
            }
        }
        HK_UNROLL(8) for (size_t row = 0; row < HK_TILE; row++) totals[tile].rows[row] = rows[row];
    }
}
#endif

static int32_t integer_total(const hk_product *product, float sum, int32_t c) {
    /* With bits as -1 and 1, the sum is k less twice the differences. */
    const int64_t total =
        (int64_t)c + (product->count_differences ? ((int32_t)product->shape.k - (int32_t)sum) / 2
                                                 : (int32_t)sum);
    return (int32_t)(product->saturate ? HK_MIN(HK_MAX(total, INT32_MIN), INT32_MAX) : total);
}

/* The even and the odd columns of one tile. */
HK_INLINE void add_c(const hk_product *product, const sums *total, const hk_lanes *c_even,
                     const hk_lanes *c_odd, uint32_t *restrict even, uint32_t *restrict odd) {
    const float *sum = total->elements;
    if (product->c == HK_PTX_F32) {
        for (size_t lane = 0; lane < HK_WARP; lane++) {
            even[lane] = hk_result32(c_even->f32[lane] + sum[2 * lane]);
            odd[lane] = hk_result32(c_odd->f32[lane] + sum[2 * lane + 1]);
        }
    } else if (product->c == HK_PTX_F16) {
        for (size_t lane = 0; lane < HK_WARP; lane++) {
            even[lane] = hk_result32(hk_half_float(c_even->u32[lane]) + sum[2 * lane]);
            odd[lane] = hk_result32(hk_half_float(c_even->u32[lane] >> 16) + sum[2 * lane + 1]);
        }
    } else if (!product->saturate && !product->count_differences) {
        for (size_t lane = 0; lane < HK_WARP; lane++) {
            even[lane] = c_even->u32[lane] + (uint32_t)(int32_t)sum[2 * lane];
            odd[lane] = c_odd->u32[lane] + (uint32_t)(int32_t)sum[2 * lane + 1];
        }
    } else {
        for (size_t lane = 0; lane < HK_WARP; lane++) {
            even[lane] = (uint32_t)integer_total(product, sum[2 * lane], c_even->s32[lane]);
            odd[lane] = (uint32_t)integer_total(product, sum[2 * lane + 1], c_odd->s32[lane]);
        }
    }
    for (size_t lane = 0; product->d == HK_PTX_F16 && lane < HK_WARP; lane++)
        even[lane] = hk_float_half(even[lane], HK_NEAREST) | hk_float_half(odd[lane], HK_NEAREST)
                                                                 << 16;
}

HK_INLINE void sum_any_type(const hk_warp *warp, const hk_op *op, sums *totals) {
    const hk_product *product = op->details;
    HK_UNROLL(4) for (size_t i = 0; i < MOST_ROW_TILES; i++) {
        HK_UNROLL(8) for (size_t row = 0; row < HK_TILE; row++) totals[i].rows[row] = (tile_row){0};
    }
    switch (product->a) {
    case HK_PTX_F16: sum_products(warp, op, totals, 16, HK_PTX_F16, HK_PTX_F16); break;
    case HK_PTX_BF16: sum_products(warp, op, totals, 16, HK_PTX_BF16, HK_PTX_BF16); break;
    case HK_PTX_TF32: sum_products(warp, op, totals, 32, HK_PTX_TF32, HK_PTX_TF32); break;
    case HK_PTX_B1: sum_products(warp, op, totals, 1, HK_PTX_B1, HK_PTX_B1); break;
    case HK_PTX_S4:
    case HK_PTX_U4: sum_products(warp, op, totals, 4, product->a, product->b); break;
    default: sum_products(warp, op, totals, 8, product->a, product->b);
    }
}

/* D = A B + C for 8 columns. D is written last, as it may be any of the others. */
HK_INLINE bool write_d(hk_warp *warp, const hk_op *op, const sums *totals) {
    const hk_product *product = op->details;
    const uint32_t row_tiles = product->shape.m / HK_TILE;
    uint32_t d[MOST_ROW_TILES][2][HK_WARP];
    const uint32_t c_count = hk_tile_registers(product->c), d_count = hk_tile_registers(product->d);
    for (uint32_t i = 0; i < row_tiles; i++) {
        const uint32_t c = op->inputs - (row_tiles - i) * c_count;
        add_c(product, &totals[i], hk_input(warp, op, c), hk_input(warp, op, c + c_count - 1),
              d[i][0], d[i][1]);
    }
    for (uint32_t i = 0; i < row_tiles; i++)
        for (uint32_t part = 0; part < d_count; part++) {
            hk_lanes *to = hk_output(warp, op, i * d_count + part);
            for (size_t lane = 0; lane < HK_WARP; lane++) to->u32[lane] = d[i][part][lane];
        }
    return true;
}

static bool multiply_portable(hk_warp *warp, const hk_op *op, HK_UNUSED uint32_t lanes) {
    sums totals[MOST_ROW_TILES];
    sum_any_type(warp, op, totals);
    return write_d(warp, op, totals);
}

HK_FOR_AVX2 static bool multiply_avx2(hk_warp *warp, const hk_op *op, HK_UNUSED uint32_t lanes) {
    sums totals[MOST_ROW_TILES];
#ifdef __x86_64__
    if (((const hk_product *)op->details)->a == HK_PTX_F16) {
        sum_halves(warp, op, totals);
        return write_d(warp, op, totals);
    }
#endif
    sum_any_type(warp, op, totals);
    return write_d(warp, op, totals);
}

/* m8n8k4, as a chain of fused multiply-adds. */
static bool multiply_doubles(hk_warp *warp, const hk_op *op, HK_UNUSED uint32_t lanes) {
    const hk_product *product = op->details;
    const double *a = hk_input(warp, op, 0)->f64, *b = hk_input(warp, op, 1)->f64;
    hk_lanes d[2];
    fesetround(hk_host_rounding(product->rounding));
    for (uint32_t i = 0; i < TILE_ELEMENTS; i++) {
        double sum = hk_input(warp, op, 2 + i % 2)->f64[i / 2];
        for (uint32_t k = 0; k < 4; k++) {
            const double x = a[i / HK_TILE * 4 + k], y = b[i % HK_TILE * 4 + k];
            sum = hk_bits_double(hk_result64(fma(x, y, sum), y, sum, x));
        }
        d[i % 2].f64[i / 2] = sum;
    }
    *hk_output(warp, op, 0) = d[0];
    *hk_output(warp, op, 1) = d[1];
    fesetround(FE_TONEAREST);
    return true;
}

hk_shape hk_take_shape(hk_decoder *decoder, const hk_matrix_form *forms, hk_ptx_type type) {
    for (const hk_matrix_form *form = forms; form->name; form++) {
        if (!hk_type_in(type, form->types) || !hk_take_modifier(decoder, form->name)) continue;
        hk_needs_target(decoder, form->target);
        return form->shape;
    }
    hk_refuse(decoder, "that shape is not supported for its types");
    return forms->shape;
}

static void take_options(hk_decoder *decoder, hk_product *product) {
    const uint32_t family = hk_type_in(product->a, HK_MATRIX_BYTES)     ? HK_MATRIX_BYTES
                            : hk_type_in(product->a, HK_MATRIX_NIBBLES) ? HK_MATRIX_NIBBLES
                                                                        : 1U << product->a;
    uint32_t accumulators = hk_ptx_type_bits(product->a) <= 8 ? HK_TYPE(S32) : HK_TYPE(F32);
    if (product->a == HK_PTX_F16) accumulators |= HK_TYPE(F16);
    if (product->a == HK_PTX_F64) accumulators = HK_TYPE(F64);
    if (!hk_type_in(product->b, family) || !hk_type_in(product->c, accumulators) ||
        !hk_type_in(product->d, accumulators))
        hk_refuse(decoder, "its types do not go together");
    product->saturate = product->d == HK_PTX_S32 && hk_take_modifier(decoder, "satfinite");
    const int rounding = product->a == HK_PTX_F64 ? hk_take_any(decoder, "rn rz rm rp") : -1;
    product->rounding = rounding < 0 ? HK_NEAREST : (hk_rounding)rounding;
    if (product->a != HK_PTX_B1) return;
    hk_take_one(decoder, "popc");
    product->count_differences = hk_take_one(decoder, "and xor");
    if (!product->count_differences) hk_needs_target(decoder, 80);
}

static hk_slot *read_items(hk_decoder *decoder, uint32_t operand, hk_ptx_type type, uint32_t first,
                           uint32_t count, uint32_t length, hk_slot *slots) {
    for (uint32_t i = first; i < first + count; i++)
        *slots++ = hk_read(decoder, hk_item(decoder, hk_operand(decoder, operand), i, length),
                           hk_fragment_type(type));
    return slots;
}

void hk_decode_product(hk_decoder *decoder, hk_product product, bool padded) {
    take_options(decoder, &product);
    hk_product *kept = hk_decoder_alloc(decoder, 1, sizeof *kept);
    if (!kept || decoder->status != HK_OK) return;
    *kept = product;
    const uint32_t row_tiles = product.shape.m / HK_TILE, column_tiles = product.shape.n / HK_TILE;
    const uint32_t chunks = product.shape.k / hk_chunk_elements(product.a);
    const uint32_t c_count = row_tiles * hk_tile_registers(product.c);
    const uint32_t d_count = row_tiles * hk_tile_registers(product.d);
    const bool wide = product.d == HK_PTX_F64;
    hk_action *action = decoder->code->variant == HK_AVX2 ? multiply_avx2 : multiply_portable;
    const hk_ptx_operand *results = hk_operand(decoder, 0);
    hk_slot d[HK_MOST_FRAGMENT] = {0};
    for (uint32_t column = 0; column < column_tiles; column++) {
        hk_slot slots[4 * HK_MOST_FRAGMENT];
        for (uint32_t i = 0; i < d_count; i++)
            d[column * d_count + i] = slots[i] =
                column_tiles == 1
                    ? hk_destination(decoder, hk_item(decoder, results, i, d_count), wide)
                    : hk_temporary(decoder, wide);
        hk_slot *end = read_items(decoder, 1, product.a, 0, row_tiles * chunks,
                                  padded ? HK_MOST_FRAGMENT : row_tiles * chunks, slots + d_count);
        end = read_items(decoder, 2, product.b, column * chunks, chunks,
                         padded ? HK_MOST_FRAGMENT : column_tiles * chunks, end);
        end = read_items(decoder, 3, product.c, column * c_count, c_count, column_tiles * c_count,
                         end);
        hk_op *op = hk_emit_action(decoder, wide ? multiply_doubles : action, slots, d_count,
                                   (uint32_t)(end - slots) - d_count);
        op->kind = HK_OP_WHOLE_WARP;

        op->details = kept;
    }
    hk_write_fragment(decoder, d, column_tiles * d_count);
}

static void decode_mma(hk_decoder *decoder) {
    static const hk_matrix_form forms[] = {
        {"m16n8k8", {16, 8, 8}, HK_TYPE(F16), 75},
        {"m16n8k8", {16, 8, 8}, HK_TYPE(BF16) | HK_TYPE(TF32), 80},
        {"m16n8k4", {16, 8, 4}, HK_TYPE(TF32), 80},
        {"m16n8k16", {16, 8, 16}, HK_TYPE(F16) | HK_TYPE(BF16) | HK_MATRIX_BYTES, 80},
        {"m16n8k32", {16, 8, 32}, HK_MATRIX_BYTES | HK_MATRIX_NIBBLES, 80},
        {"m16n8k64", {16, 8, 64}, HK_MATRIX_NIBBLES, 80},
        {"m16n8k128", {16, 8, 128}, HK_TYPE(B1), 80},
        {"m16n8k256", {16, 8, 256}, HK_TYPE(B1), 80},
        {"m8n8k4", {8, 8, 4}, HK_TYPE(F64), 80},
        {"m8n8k16", {8, 8, 16}, HK_MATRIX_BYTES, 75},
        {"m8n8k32", {8, 8, 32}, HK_MATRIX_NIBBLES, 75},
        {"m8n8k128", {8, 8, 128}, HK_TYPE(B1), 75},
        {0}};
    if (hk_take_modifier(decoder, "sp sp::ordered_metadata"))
        hk_refuse(decoder, "sparse matrices are not supported");
    hk_product product = {.d = decoder->type};
    product.a = hk_take_type(decoder, HK_ANY_TYPE);
    product.b = hk_take_type(decoder, HK_ANY_TYPE);
    product.c = hk_take_type(decoder, HK_ACCUMULATORS);
    hk_take_one(decoder, "sync");
    hk_take_one(decoder, "aligned");
    if (product.a == HK_PTX_F16 && hk_take_modifier(decoder, "m8n8k4")) {
        hk_decode_quad_pairs(decoder, product);
        return;
    }
    product.shape = hk_take_shape(decoder, forms, product.a);
    const bool a_by_rows = hk_take_one(decoder, "row col") == 0;
    if (!a_by_rows || !hk_take_modifier(decoder, "col"))
        hk_refuse(decoder, "the layout must be .row.col");
    hk_decode_product(decoder, product, false);
}

const hk_opcode hk_matrix_opcodes[] = {{"mma", HK_ACCUMULATORS, decode_mma, {0}}, {0}};
