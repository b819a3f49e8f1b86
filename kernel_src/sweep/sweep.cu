// Runs a body once for each element of some arrays. host/sweep/source.c writes the rest: a kernel
// that hands its operands to rows.cuh or tiles.cuh, and then the body.
#include "sweep/operands.cuh"

#include "generated.cuh"
