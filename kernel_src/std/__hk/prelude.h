// What a source has without an #include: what nvcc's own headers bring in, and NVRTC lacks.
//
// In all of this folder, each macro and typedef is on a line of its own and stands alone. If a
// source defines the same name, that line is left out. Names that are private to a header
// begin with a capital or are one letter, and are changed if a source has a macro of that name.
#pragma once

#include <__hk/integers.h>
#include <__hk/math.h>

#define register
#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))

template <class> __global__ void __hk_probe();
