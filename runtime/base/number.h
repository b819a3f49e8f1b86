/* Converting a number to a dtype, refusing what would change its meaning. */
#ifndef HK_BASE_NUMBER_H
#define HK_BASE_NUMBER_H

#include <hotkiln/dtype.h>

typedef enum hk_number_kind {
    HK_NUMBER_NONE,
    HK_NUMBER_INTEGER,
    HK_NUMBER_REAL,
    HK_NUMBER_COMPLEX
} hk_number_kind;

typedef struct hk_number {
    hk_number_kind kind;
    bool negative; /* an integer is `bits` as an int64_t if so, else as a uint64_t */
    uint64_t bits;
    double real;
    double imaginary;
} hk_number;

static inline hk_number hk_number_from_int(int64_t value) {
    return (hk_number){.kind = HK_NUMBER_INTEGER, .negative = value < 0, .bits = (uint64_t)value};
}

hk_number_kind hk_number_kind_of(hk_dtype dtype);
hk_number hk_number_read(hk_dtype dtype, const void *bytes);

/* Of an integer type or bool. */
void hk_integer_range(hk_dtype dtype, int64_t *lowest, uint64_t *highest);

/* Sets no message. HK_ERROR_TYPE if that kind of number never converts to `dtype`; HK_ERROR_VALUE
 * if this one is out of its range. */
hk_status hk_number_write(const hk_number *number, hk_dtype dtype, void *bytes);

#endif
