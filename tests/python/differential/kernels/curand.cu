// cuRAND's device generators.
#include <curand_kernel.h>

#include "corpus.cuh"

template <class State> __device__ State seeded(Table &t) {
    State state;
    curand_init(t.wide(0), t.tid % 4, t.word(1) % 8, &state);
    return state;
}

template <class State> __device__ void put_bits(Table &t) {
    State state = seeded<State>(t);
    for (int i = 0; i < 3; i++) t.put(curand(&state));
    t.put_real(curand_uniform(&state));
    t.put_real(curand_uniform_double(&state));
}

CASE(xorwow) { put_bits<curandStateXORWOW_t>(t); }
CASE(philox) { put_bits<curandStatePhilox4_32_10_t>(t); }
CASE(mrg32k3a) { put_bits<curandStateMRG32k3a_t>(t); }

CASE(normal_floats) {
    auto state = seeded<curandStatePhilox4_32_10_t>(t);
    for (int i = 0; i < 2; i++) t.put_real(curand_normal(&state));
}

CASE(normal_doubles) {
    auto state = seeded<curandStatePhilox4_32_10_t>(t);
    for (int i = 0; i < 2; i++) t.put_real(curand_normal_double(&state));
}
