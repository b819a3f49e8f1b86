/* A row of the table of pointwise operators. */
#ifndef HK_OPS_POINTWISE_TABLE_H
#define HK_OPS_POINTWISE_TABLE_H

#include <hotkiln/pointwise.h>

enum { HK_MAX_ARITY = 5 };

typedef enum hk_operator_flags {
    HK_REFUSES_BOOL = 1,       /* where bools would become int8 */
    HK_INTEGERS_AS_DOUBLE = 2, /* and not as the smallest float that holds them */
    HK_COMPARES_EXACTLY = 4,   /* any two integers, even if no dtype holds both */
    HK_TAKES_BOUNDS = 8,       /* an integer bound beyond the dtype's range is no bound */
    HK_TAKES_EXPONENT = 16,    /* of integers, it must not be negative */
    HK_IS_LONG = 32            /* its code is long, so a kernel calls one copy of it */
} hk_operator_flags;

struct hk_operator {
    hk_operator_info info;

    /* As in "bTT->T". T is the dtype that those operands promote to, r its real part, b is bool
     * and d is float64. */
    const char *types;

    /* What T may be: b for bool, i for integers, f for floats and c for complex numbers. Bools
     * and integers go up to the next kind that is there. */
    const char *kinds;

    /* C++, of the operands a, b, c, d and e, with the functions of kernel_src/ops/pointwise/.
     * There T is float for the 16-bit floats, and Stored is the dtype itself. x0, x1 and so on
     * are the operands before any conversion. */
    const char *expression;
    const char *for_bool; /* these replace it if given, and for_integer serves bools too */
    const char *for_integer;
    const char *for_complex;

    uint32_t flags;
};

#endif
