/* Scalars that go to a kernel together, as one struct by value. */
#ifndef HK_SWEEP_SCALARS_H
#define HK_SWEEP_SCALARS_H

#include "array/operand.h"
#include "base/text.h"

enum { HK_MAX_SCALARS = 128 };

typedef struct hk_scalars {
    size_t count;
    size_t used; /* of `bytes` */
    uint8_t dtypes[HK_MAX_SCALARS];
    uint8_t bytes[HK_MAX_SCALARS * sizeof(hk_element)];
} hk_scalars;

void hk_scalars_init(hk_scalars *scalars);

/* Converts as hk_scalar_convert does. It becomes the member s0, s1 and so on. */
hk_status hk_scalars_add(hk_scalars *scalars, const hk_operand *scalar, hk_dtype dtype);

/* Defines `struct hk_scalars`, which has hk_scalars_size bytes. */
void hk_scalars_write_struct(const hk_scalars *scalars, hk_text *text);
size_t hk_scalars_size(const hk_scalars *scalars);

#endif
