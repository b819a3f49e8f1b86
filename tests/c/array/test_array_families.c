#include "array/kernels.h"
#include "families.h"

int main(void) {
    check_family_compiles(&hk_fill_family, (hk_variant){0});
    check_family_compiles(&hk_copy_family, (hk_variant){{HK_BFLOAT16, HK_FLOAT64, 4, false}});
    check_family_compiles(&hk_copy_family, (hk_variant){{HK_COMPLEX64, HK_FLOAT16, 4, true}});
    return 0;
}
