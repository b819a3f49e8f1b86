// Rounds one row into a filter's input type, and measures what that changed.
#pragma once

#include "ml/common/allowances.cuh"
#include "ml/common/rows.cuh"

namespace hk {

template <class Element> struct Packed;

template <> struct Packed<f16> {
    using Sum = float;
    static constexpr float largest = 65504;

    // Subnormals become zero: tensor cores align them as if they were larger, which the allowance
    // for accumulation does not cover.
    static __device__ f16 from(float value) {
        return f16(fabsf(value) < least_half ? 0.0f : fmaxf(-largest, fminf(largest, value)));
    }
};

template <> struct Packed<i8> {
    using Sum = int;
    static constexpr float largest = 256; // a query a little out of range is only a larger error

    static __device__ i8 from(float value) { return max(-128, min(127, __float2int_rn(value))); }
};

template <> struct Packed<float> {
    using Sum = float;
    static constexpr float largest = 0x1p40f; // sums of squares stay finite

    static __device__ float from(float value) { return fmaxf(-largest, fminf(largest, value)); }
};

// A packed value is (value * factor - centre) * scale.
struct Transform {
    double factor;
    const double *centre; // may be null
    double scale;
};

template <class Element> struct PackedRow {
    typename Packed<Element>::Sum square;
    float norm; // upper bounds
    float error;
    bool usable; // the row as given
    bool fits;   // else the packed row says nothing about it
};

template <class Element, class T>
__device__ PackedRow<Element> pack_row(const ml_problem &problem, const Row<T> &row,
                                       Transform transform, Element *packed) {
    using Sum = typename Packed<Element>::Sum;
    const LaneGroup group{problem.lanes};
    const Row<double> centre(transform.centre, 0, transform.centre ? row.length : 0);
    Sum square = 0;
    float error_square = 0;
    bool unusable = false, too_large = false;
#pragma unroll 2
    for (u32 first = 4 * group.lane(); first < problem.pitch / sizeof(Element);
         first += 4 * group.size) {
        const Vector<double, 4> values = row.quad(first), origin = centre.quad(first);
        Vector<Element, 4> rounded;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const float exact =
                fma(values.at[i], transform.factor, -origin.at[i]) * transform.scale;
            rounded.at[i] = Packed<Element>::from(exact);
            const Sum kept = rounded.at[i];
            square += kept * kept;
            error_square += (exact - kept) * (exact - kept);
            unusable |= !is_usable(values.at[i]);
            too_large |= !(fabsf(exact) <= Packed<Element>::largest);
        }
        if (packed) *reinterpret_cast<Vector<Element, 4> *>(packed + first) = rounded;
    }
    square = group.sum(square);
    const float margin = 1 + float(accumulation_allowance(problem.features));
    const float norm = sqrtf(square) * margin;
    // The last two terms cover the rounding of `exact` to float32, and underflow in the squares.
    const float error = sqrtf(group.sum(error_square)) * margin + 0x1p-23f * norm + 0x1p-60f;
    return {square, norm, error, !group.any(unusable), !group.any(too_large)};
}

} // namespace hk
