// The proof that a filter excludes no nearest centre. docs/kmeans.md derives it. Lengths are in
// packed units. A NaN that comes out excludes nothing.
#pragma once

#include "ml/common/packing.cuh"
#include "ml/kmeans/common.cuh"

namespace hk {

// A tensor score is X . C - |C|^2 / 2 on the packed row and centre. A direct one is -|X - C|^2 / 2.
template <int Filter> class RowBounds {
    static constexpr bool is_tensor = Filter == ML_FILTER_HALF;
    static constexpr float above = 1 + 0x1p-19f, below = 1 - 0x1p-19f; // cover this arithmetic

    const kmeans_counts &centres;
    const float offset, norm, error;
    const float allowance;   // accumulation_allowance, and some for this arithmetic
    const float least_error; // of packing, however small the values are

    // Within 2^-22 of the root, and far cheaper than the nearest float.
    static __device__ float root(float square) {
        float result;
        asm("sqrt.approx.f32 %0, %1;" : "=f"(result) : "f"(square));
        return result;
    }

    // For any centre within about `distance` of the row. That limits its norm, so a far centre
    // loosens no bound.
    struct Errors {
        float square; // in the squared distance that its score gives
        float centre; // from packing it, and from rounding its key
    };

    __device__ Errors errors_within(float distance) const {
        const float reach =
            1.01f * (norm + distance + 2 * error + 2 * centres.key_error) + 4 * least_error;
        const float rounding = (is_tensor ? 0x1.01p-11f : 0x1p-23f) * reach + least_error;
        const bool is_unclamped = reach < Packed<PackedElement<Filter>>::largest;
        const float centre = centres.key_error + (is_unclamped ? fminf(centres.max_error, rounding)
                                                               : centres.max_error);
        const float span =
            is_tensor ? norm + fminf(centres.max_norm, reach) : distance + 2 * (error + centre);
        return {allowance * span * span, centre};
    }

    __device__ float square_at(float score) const { return fmaxf(0, fmaf(-2, score, offset)); }

  public:
    __device__ RowBounds(const kmeans_counts &centres, kmeans_row row, u32 features)
        : centres(centres), offset(is_tensor ? row.square : 0),
          norm(root(row.square) * (above + (features + 16) * 0x1p-22f)), error(row.error),
          allowance((features + 16) * 0x1p-22f),
          least_error(is_tensor ? least_half * above * root(features) : 0x1p-59f) {}

    struct Best {
        float threshold; // a centre that scores less is farther than the best-scoring one
        float distance;  // at least that of the best-scoring one
    };

    __device__ Best given_best(float score) const {
        const float square = square_at(score);
        const Errors errors =
            errors_within(root(fmaf(8 * allowance, offset, square) * (1 + 4.1f * allowance)));
        const float most_square = square + errors.square, packed = root(most_square);
        const float distance = packed + error + errors.centre;
        const float reach = distance + error + errors.centre;
        // The row's error moves it against both centres at once, so only their difference counts.
        const float by_norm =
            most_square + 4 * (error * centres.max_norm + errors.centre * distance);
        const float limit = fminf(reach * reach, by_norm + 0x1p-28f * reach * reach) * above;
        return {(offset - limit - errors.square) / 2, distance * above};
    }

    // At most the distance of any centre that scores no more than this.
    __device__ float least_distance(float score) const {
        const float square = square_at(score);
        const Errors errors = errors_within(root(square));
        return root(fmaxf(0, square - errors.square)) * below - (error + errors.centre) * above;
    }
};

} // namespace hk
