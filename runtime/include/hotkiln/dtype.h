/* Element types, and the layout of structs made from them. */
#ifndef HOTKILN_DTYPE_H
#define HOTKILN_DTYPE_H

#include <hotkiln/status.h>

typedef enum hk_dtype {
    HK_VOID = 0, /* untyped bytes */
    HK_BOOL = 1,
    HK_INT8 = 2,
    HK_INT16 = 3,
    HK_INT32 = 4,
    HK_INT64 = 5,
    HK_UINT8 = 6,
    HK_UINT16 = 7,
    HK_UINT32 = 8,
    HK_UINT64 = 9,
    HK_FLOAT16 = 10,
    HK_BFLOAT16 = 11,
    HK_FLOAT32 = 12,
    HK_FLOAT64 = 13,
    HK_COMPLEX64 = 14,
    HK_COMPLEX128 = 15
} hk_dtype;

/* NumPy's name for the type, such as "float32"; NULL if `dtype` is no hk_dtype. */
HK_API const char *hk_dtype_name(hk_dtype dtype);

/* Bytes in one element: 1 for HK_VOID, 0 if `dtype` is no hk_dtype. */
HK_API size_t hk_dtype_size(hk_dtype dtype);

/* A run of `count` scalars inside a struct. A pointer member is an HK_UINT64. */
typedef struct hk_field {
    const char *name; /* for messages; may be NULL */
    uint64_t offset;
    uint64_t count;
    hk_dtype dtype;
} hk_field;

/* A struct, with nested structs flattened and the fields in order of offset. */
typedef struct hk_layout {
    uint64_t size;
    uint64_t field_count;
    const hk_field *fields;
} hk_layout;

#endif
