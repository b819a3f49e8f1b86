#include "array/kernels.h"
#include "families.h"

int main(void) {
    check_family_compiles(&hk_fill_family, (hk_variant){0});
    return 0;
}
