/* An operand is an array, or a scalar that goes to the kernel by value. */
#ifndef HOTKILN_OPERAND_H
#define HOTKILN_OPERAND_H

#include <hotkiln/array.h>

typedef enum hk_operand_kind {
    HK_OPERAND_ARRAY = 0,
    HK_OPERAND_BOOL = 1,     /* in `integer` */
    HK_OPERAND_INT = 2,      /* in `integer` */
    HK_OPERAND_UINT = 3,     /* in `integer`, as the bits of a uint64_t */
    HK_OPERAND_HUGE_INT = 4, /* an integer that 64 bits do not hold, rounded to `real` */
    HK_OPERAND_REAL = 5,
    HK_OPERAND_COMPLEX = 6
} hk_operand_kind;

typedef struct hk_operand {
    hk_operand_kind kind;
    /* A scalar of HK_VOID is weak, as Python's are in NumPy 2: it takes the dtype of the other
     * operands if that is of its kind or a higher one. An array's is not read. */
    hk_dtype dtype;
    const hk_array *array; /* borrowed */
    int64_t integer;
    double real;
    double imag;
} hk_operand;

HK_API hk_operand hk_operand_array(const hk_array *array);

/* Weak scalars. Set `dtype` afterwards for a typed one. */
HK_API hk_operand hk_operand_bool(bool value);
HK_API hk_operand hk_operand_int(int64_t value);
HK_API hk_operand hk_operand_uint(uint64_t value);
HK_API hk_operand hk_operand_real(double value);
HK_API hk_operand hk_operand_complex(double real, double imag);

/* The dtype that the operands promote to. HK_VOID if there are none, or one is no number. */
HK_API hk_dtype hk_result_type(const hk_operand *operands, size_t count);

#endif
