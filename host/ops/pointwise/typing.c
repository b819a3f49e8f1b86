#include "ops/pointwise/typing.h"

#include <hotkiln/promotion.h>
#include <math.h>
#include <string.h>

#include "array/kinds.h"
#include "array/operand.h"
#include "base/error.h"
#include "base/number.h"

hk_status hk_check_arity(const hk_operator *op, const void *operands, size_t count) {
    hk_status status = HK_OK;
    HK_REQUIRE(op, HK_ERROR_VALUE, "the operator is NULL, as hk_operator_named gives for no name");
    HK_REQUIRE(count == op->info.operand_count, HK_ERROR_TYPE,
               "%s takes %zu operands, and was given %zu", op->info.name, op->info.operand_count,
               count);
    HK_REQUIRE(operands, HK_ERROR_VALUE, "the operands of %s are NULL", op->info.name);
done:
    return status;
}

static char kind_of(hk_dtype dtype) {
    return "bifc"[dtype == HK_BOOL ? 0 : hk_is_integer(dtype) ? 1 : hk_is_float(dtype) ? 2 : 3];
}

/* Each operand goes up alone, so int8 with uint8 gives float16. */
static hk_dtype smallest_float(const hk_operand *operands, size_t count) {
    hk_dtype smallest = HK_FLOAT16;
    bool has_typed_integer = false;
    bool has_weak = false;
    for (size_t i = 0; i < count; i++) {
        hk_dtype dtype = hk_operand_dtype(&operands[i]);
        has_weak |= hk_is_weak(&operands[i]);
        if (hk_is_weak(&operands[i])) continue;
        has_typed_integer |= dtype != HK_BOOL;
        smallest = hk_promote_types(smallest, dtype);
    }
    return has_weak && !has_typed_integer ? HK_FLOAT64 : smallest;
}

/* An integer beyond even float64 stands for no bound at all, so it promotes nothing. */
static bool is_absent_bound(const hk_operator *op, const hk_operand *operands, size_t place) {
    return (op->flags & HK_TAKES_BOUNDS) && place && operands[place].kind == HK_OPERAND_HUGE_INT &&
           isinf(operands[place].real);
}

static hk_status find_common(const hk_operator *op, const hk_operand *operands, hk_dtype *common) {
    hk_operand promoted[HK_MAX_ARITY];
    size_t count = 0;
    for (size_t i = 0; i < op->info.operand_count; i++)
        if (op->types[i] == 'T' && !is_absent_bound(op, operands, i))
            promoted[count++] = operands[i];
    *common = count ? hk_result_type(promoted, count) : HK_BOOL;
    if (strchr(op->kinds, kind_of(*common))) return HK_OK;
    if (*common == HK_BOOL && (op->flags & HK_REFUSES_BOOL))
        return hk_fail(HK_ERROR_TYPE,
                       "%s does not take bools: use the logical operators, or convert with astype",
                       op->info.name);
    if (*common == HK_BOOL && strchr(op->kinds, 'i'))
        *common = HK_INT8;
    else if (!hk_is_inexact(*common) && strchr(op->kinds, 'f'))
        *common = op->flags & HK_INTEGERS_AS_DOUBLE ? HK_FLOAT64 : smallest_float(promoted, count);
    else
        return hk_fail(HK_ERROR_TYPE,
                       "%s does not take %s, which its operands promote to: convert with astype",
                       op->info.name, hk_dtype_name(*common));
    return HK_OK;
}

/* An integer beyond the other operand's range compares as an infinity does. */
static hk_dtype compare_exactly(hk_operand *operands, hk_dtype common) {
    const hk_dtype dtypes[] = {hk_operand_dtype(&operands[0]), hk_operand_dtype(&operands[1])};
    if (hk_is_inexact(dtypes[0]) || hk_is_inexact(dtypes[1])) return common;
    if (!hk_is_integer(common)) return common == HK_BOOL ? HK_BOOL : HK_VOID;
    for (int i = 0; i < 2; i++) {
        if (!hk_is_weak(&operands[i]) || hk_is_weak(&operands[!i])) continue;
        int side = hk_compare_with_range(&operands[i], common);
        if (!side) continue;
        operands[i] = hk_operand_real(side < 0 ? -INFINITY : INFINITY);
        return HK_FLOAT32;
    }
    return common;
}

static void narrow_bounds(hk_operand bounds[2], hk_dtype common) {
    int64_t lowest = 0;
    uint64_t highest = 0;
    if (hk_is_inexact(common)) return;
    hk_integer_range(common, &lowest, &highest);
    if (hk_is_weak(&bounds[0]) && hk_compare_with_range(&bounds[0], common) < 0)
        bounds[0] = hk_operand_int(lowest);
    if (hk_is_weak(&bounds[1]) && hk_compare_with_range(&bounds[1], common) > 0)
        bounds[1] = hk_operand_uint(highest);
}

static hk_dtype dtype_of_letter(char letter, hk_dtype common) {
    switch (letter) {
    case 'b': return HK_BOOL;
    case 'd': return HK_FLOAT64;
    case 'r': return hk_real_dtype(common);
    default: return common;
    }
}

hk_status hk_operator_typing(const hk_operator *op, hk_operand *operands, hk_typing *typing) {
    hk_dtype common = HK_VOID;
    size_t count = op->info.operand_count;
    hk_status status = find_common(op, operands, &common);
    if (status != HK_OK) return status;
    if (op->flags & HK_COMPARES_EXACTLY) common = compare_exactly(operands, common);
    if (op->flags & HK_TAKES_BOUNDS) narrow_bounds(operands + 1, common);
    typing->common = common;
    typing->result = dtype_of_letter(op->types[count + strlen("->")], common);
    for (size_t i = 0; i < count; i++)
        typing->operands[i] =
            common ? dtype_of_letter(op->types[i], common) : hk_operand_dtype(&operands[i]);
    return HK_OK;
}
