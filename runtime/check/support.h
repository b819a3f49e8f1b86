/* The PTX of kernel_src/check/support.cu, which goes before each unit's own. */
#ifndef HK_CHECK_SUPPORT_H
#define HK_CHECK_SUPPORT_H

#include "check/rewriter.h"

hk_status hk_support_compile(const hk_target *target, hk_program **support);

/* The functions alone: private to the unit, and with no lines of their own. */
void hk_emit_support(hk_rewriter *rewriter, const hk_program *support);

#endif
