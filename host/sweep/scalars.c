#include "sweep/scalars.h"

#include <string.h>

#include "builtin/generated.h"

enum { ALIGNMENT = sizeof(hk_element) };

void hk_scalars_init(hk_scalars *scalars) {
    scalars->count = scalars->used = 0;
    memset(scalars->bytes, 0, ALIGNMENT);
}

hk_status hk_scalars_add(hk_scalars *scalars, const hk_operand *scalar, hk_dtype dtype) {
    hk_status status = HK_OK;
    hk_element element;
    HK_REQUIRE(scalars->count < HK_MAX_SCALARS, HK_ERROR_VALUE,
               "one kernel may use scalars in %d places: split the work", HK_MAX_SCALARS);
    HK_TRY(hk_scalar_convert(scalar, dtype, &element));
    size_t size = hk_dtype_size(dtype);
    size_t offset = (size_t)hk_round_up((int64_t)scalars->used, (int64_t)size);
    /* With the zeros after it, so that padding is never left unset. */
    memcpy(scalars->bytes + offset, &element, ALIGNMENT - offset % ALIGNMENT);
    scalars->used = offset + size;
    scalars->dtypes[scalars->count++] = (uint8_t)dtype;
done:
    return status;
}

void hk_scalars_write_struct(const hk_scalars *scalars, hk_text *text) {
    hk_text_appendf(text, "struct alignas(%d) hk_scalars {\n", ALIGNMENT);
    for (size_t i = 0; i < scalars->count; i++)
        hk_text_appendf(text, "    %s s%zu;\n", hk_device_type_name(scalars->dtypes[i]), i);
    hk_text_append(text, "};\n");
}

size_t hk_scalars_size(const hk_scalars *scalars) {
    return (size_t)hk_round_up(hk_max((int64_t)scalars->used, 1), ALIGNMENT);
}
