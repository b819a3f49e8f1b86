// cuBLAS is for the host. Kernels include it for the types that it brings along.
#pragma once

#include <cuComplex.h>
#include <cuda_fp16.h>
