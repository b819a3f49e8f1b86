// Each file here is compiled twice: with BUG=1 for the planted bugs, and with BUG=0 for their
// corrected twins. A kernel that never tests BUG is given bad arguments instead.
//
// A comment `ROLE: CASE` marks a line that the case's report must name.
#pragma once

__device__ inline int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }
