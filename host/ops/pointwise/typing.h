/* The dtypes that an operator works in, for given operands. */
#ifndef HK_OPS_POINTWISE_TYPING_H
#define HK_OPS_POINTWISE_TYPING_H

#include "ops/pointwise/table.h"

typedef struct hk_typing {
    uint8_t common;                 /* the row's T; HK_VOID to compare int64 with uint64 */
    uint8_t operands[HK_MAX_ARITY]; /* what each is converted to */
    uint8_t result;
} hk_typing;

/* `op` and `operands` are not NULL, and the count is the operator's. */
hk_status hk_check_arity(const hk_operator *op, const void *operands, size_t count);

/* Only the dtypes of operands are read, and the values of weak integers. It replaces one of those
 * that is out of range, where the operator has a meaning for it. */
hk_status hk_operator_typing(const hk_operator *op, hk_operand *operands, hk_typing *typing);

/* What stands for a value of that dtype which is not at hand. */
static inline hk_operand hk_operand_of_dtype(hk_dtype dtype) {
    return (hk_operand){.kind = HK_OPERAND_BOOL, .dtype = dtype};
}

#endif
