// NVRTC has malloc, free and abs built in.
#pragma once

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1

template <class = void> __device__ void abort() { __trap(); }
