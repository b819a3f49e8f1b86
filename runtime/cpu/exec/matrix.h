/* Matrices in a warp's registers. A register of A or B is a tile of 8 rows, each a chunk of k that
 * is spread over 4 lanes; B's rows are its columns. A's registers run down m first, then along k.
 * An 8 x 8 tile of C or D is one register of f16 pairs, or else two: even columns, then odd ones.
 */
#ifndef HK_CPU_EXEC_MATRIX_H
#define HK_CPU_EXEC_MATRIX_H

#include "cpu/exec/decoder.h"

enum { HK_TILE = 8, HK_ROW_WORDS = 4, HK_MOST_FRAGMENT = 8 };

typedef struct hk_shape {
    uint32_t m, n, k;
} hk_shape;

typedef struct hk_product {
    hk_shape shape;
    hk_ptx_type a, b, c, d;
    bool saturate;
    bool count_differences; /* .xor.popc */
    hk_rounding rounding;
} hk_product;

/* A shape that an instruction has, for which types of A, and since which target. */
typedef struct hk_matrix_form {
    const char *name;
    hk_shape shape;
    uint32_t types;
    uint32_t target;
} hk_matrix_form;

enum {
    HK_MATRIX_BYTES = HK_TYPE(S8) | HK_TYPE(U8),
    HK_MATRIX_NIBBLES = HK_TYPE(S4) | HK_TYPE(U4),
    HK_ACCUMULATORS = HK_TYPE(F16) | HK_TYPE(S32) | HK_FLOATS
};

static inline uint32_t hk_chunk_elements(hk_ptx_type type) {
    return type == HK_PTX_F64 ? 4 : 128 / hk_ptx_type_bits(type);
}

static inline uint32_t hk_tile_registers(hk_ptx_type accumulator) {
    return accumulator == HK_PTX_F16 ? 1 : 2;
}

static inline hk_ptx_type hk_fragment_type(hk_ptx_type type) {
    return hk_type_in(type, HK_FLOATS) ? type : HK_PTX_B32;
}

/* The forms end with one that has no name. This refuses if none fits. */
hk_shape hk_take_shape(hk_decoder *decoder, const hk_matrix_form *forms, hk_ptx_type type);

/* Finishes mma or wmma.mma, given the shape and types. wmma keeps f16 operands in 8 registers. */
void hk_decode_product(hk_decoder *decoder, hk_product product, bool padded);
void hk_decode_quad_pairs(hk_decoder *decoder, hk_product product);

/* To the vector that is operand 0. */
void hk_write_fragment(hk_decoder *decoder, const hk_slot *slots, uint32_t count);

#endif
