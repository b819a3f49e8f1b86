// The element types of hk_dtype. The 16-bit floats are our own, so no toolkit header is needed.
#pragma once

namespace hk {

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

struct f16 {
    u16 bits;

    f16() = default;
    __device__ explicit f16(float value) {
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    }
    __device__ explicit f16(double value) {
        asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(value));
    }

    __device__ operator float() const {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
    }
};

struct bf16 {
    u16 bits;

    bf16() = default;

    // Rounds to nearest even by hand: the instruction needs sm_80.
    __device__ explicit bf16(float value) {
        u32 wide = __float_as_uint(value);
        bits = value != value ? 0x7FFF : (wide + 0x7FFF + (wide >> 16 & 1)) >> 16;
    }

    __device__ operator float() const { return __uint_as_float(u32(bits) << 16); }
};

template <class Part> struct alignas(2 * sizeof(Part)) complex { Part real, imag; };

template <int Code> struct dtype;

// clang-format off
template <> struct dtype<1> { using type = bool; };
template <> struct dtype<2> { using type = i8; };
template <> struct dtype<3> { using type = i16; };
template <> struct dtype<4> { using type = i32; };
template <> struct dtype<5> { using type = i64; };
template <> struct dtype<6> { using type = u8; };
template <> struct dtype<7> { using type = u16; };
template <> struct dtype<8> { using type = u32; };
template <> struct dtype<9> { using type = u64; };
template <> struct dtype<10> { using type = f16; };
template <> struct dtype<11> { using type = bf16; };
template <> struct dtype<12> { using type = float; };
template <> struct dtype<13> { using type = double; };
template <> struct dtype<14> { using type = complex<float>; };
template <> struct dtype<15> { using type = complex<double>; };
// clang-format on

// The type of an hk_dtype.
template <int Code> using type_of = typename dtype<Code>::type;

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;

} // namespace hk
