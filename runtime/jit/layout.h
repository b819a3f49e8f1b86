/* A struct in DWARF, flattened to its numbers. */
#ifndef HK_JIT_LAYOUT_H
#define HK_JIT_LAYOUT_H

#include "base/alloc.h"
#include "jit/dwarf.h"
#include "jit/signature.h"

/* Sets the layout and alignment of the struct that `parameter` is or points to. They stay unset
 * for one that no list of fields can describe, such as a union. */
void hk_describe_record(const hk_dwarf *dwarf, const hk_die *parameter, hk_arena *arena,
                        hk_parameter_details *details);

#endif
