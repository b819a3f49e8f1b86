// PyCUDA's header of this name serves texture references, which CUDA 12 removed. Its types remain.
#pragma once

#include <pycuda-complex.hpp>

typedef float fp_tex_float;
typedef int2 fp_tex_double;
typedef uint2 fp_tex_cfloat;
typedef int4 fp_tex_cdouble;
