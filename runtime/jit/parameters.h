/* From C++ types to what a launch checks. */
#ifndef HK_JIT_PARAMETERS_H
#define HK_JIT_PARAMETERS_H

#include "jit/demangle.h"
#include "jit/image.h"
#include "jit/signature.h"

typedef struct hk_element {
    hk_dtype dtype;
    uint32_t lanes;
    uint32_t alignment;
} hk_element;

/* Whether `name` is a class that stands for numbers, such as float4, __half or hk::f16. */
bool hk_element_of_class(const char *name, hk_element *element);

/* Only the size is checked if `type` is NULL or does not fit the image, or without `is_checked`. */
hk_status hk_parameter_make(const hk_cxx_type *type, hk_image_parameter in_image, bool is_checked,
                            hk_arena *arena, hk_parameter *parameter);

#endif
