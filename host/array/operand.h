/* What the engines need to know of an hk_operand. */
#ifndef HK_ARRAY_OPERAND_H
#define HK_ARRAY_OPERAND_H

#include <hotkiln/operand.h>

static inline bool hk_is_scalar(const hk_operand *operand) {
    return operand->kind != HK_OPERAND_ARRAY;
}

/* A weak bool promotes as a typed one does, so it does not count. */
static inline bool hk_is_weak(const hk_operand *operand) {
    return operand->kind > HK_OPERAND_BOOL && operand->dtype == HK_VOID;
}

/* For a weak scalar, the dtype that it has alone: int64, float64 or complex128. */
hk_dtype hk_operand_dtype(const hk_operand *operand);

/* A well-formed scalar, or an array of numbers on the stream's device. */
hk_status hk_require_operand(const hk_stream *stream, const hk_operand *operand, const char *what);

/* -1 if the operand is an integer below the range of the integer `dtype`, 1 if above, else 0. */
int hk_compare_with_range(const hk_operand *operand, hk_dtype dtype);

/* One element of any dtype. */
typedef struct hk_element {
    _Alignas(16) uint8_t bytes[16];
} hk_element;

/* Anything converts to bool, and floats round or overflow to infinity. It is an error if an integer
 * is out of range, or the scalar is of a higher kind than `dtype`. */
hk_status hk_scalar_convert(const hk_operand *scalar, hk_dtype dtype, hk_element *element);

/* For a kernel's parameter of that dtype. It points into `element`. */
static inline hk_arg hk_arg_element(const hk_element *element, hk_dtype dtype) {
    return hk_arg_struct(element->bytes, hk_dtype_size(dtype), NULL);
}

#endif
