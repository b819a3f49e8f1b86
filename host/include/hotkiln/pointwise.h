/* Operators that work element by element, with NumPy 2's broadcasting, promotion and results. */
#ifndef HOTKILN_POINTWISE_H
#define HOTKILN_POINTWISE_H

#include <hotkiln/operand.h>

/* A row of the library's table. It lasts as long as the process. */
typedef struct hk_operator hk_operator;

/* By its name in Python, or an alias: "add", "less", "where", "arcsin". NULL if there is none. */
HK_API const hk_operator *hk_operator_named(const char *name);

/* The rows in turn; NULL past the last. */
HK_API const hk_operator *hk_operator_at(size_t index);

/* Only ever grows. */
typedef struct hk_operator_info {
    const char *name;
    size_t operand_count;
    const char *summary;
    const char *aliases; /* separated by spaces; NULL if it has none */
} hk_operator_info;

HK_API const hk_operator_info *hk_operator_get_info(const hk_operator *op);

/* `out` may be NULL. If given, the operands broadcast to it, it takes the result by a cast of the
 * same kind, and it may overlap them. `result` is a new reference, to `out` or a contiguous array.
 *
 * Only "pow" ever blocks: when an array of signed integers is the exponent of integers, to refuse
 * negative ones. */
HK_API hk_status hk_pointwise(hk_stream *stream, const hk_operator *op, const hk_operand *operands,
                              size_t operand_count, hk_array *out, hk_array **result);

#endif
