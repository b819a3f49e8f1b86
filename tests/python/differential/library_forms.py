"""CUDA's math functions and intrinsics, which NVRTC expands into many instructions."""

import numpy as np

from .cases import Bound, Case, kinds_of
from .operands import KINDS

CXX_TYPES = {
    "f32": "float",
    "unit_f32": "float",
    "f64": "double",
    "f16": "__half",
    "f16x2": "__half2",
    "bf16": "__nv_bfloat16",
    "bf16x2": "__nv_bfloat162",
    "s32": "int",
    "scale": "int",
    "s64": "long long",
    "u32": "u32",
}

EXACT = None

# Both devices run the same algorithm, but it has approximate instructions and products that a GPU
# may fuse, and it changes between versions of NVRTC. Each line: a bound in ulps, and functions.
UNARY = {
    EXACT: "sqrt floor ceil trunc rint round nearbyint logb",
    2: "cbrt rcbrt rsqrt exp exp2 exp10 expm1 log log2 log10 log1p sin cos sinpi cospi",
    4: "tan asin acos atan sinh cosh tanh asinh acosh atanh erf",
    8: "erfc erfinv erfcinv erfcx normcdf normcdfinv tgamma cyl_bessel_i0",
}
BINARY = {
    EXACT: "fmod remainder fdim nextafter",
    4: "pow atan2 hypot rhypot",
}
PACKED_OPERATIONS = """add addss addus sub subss subus avgs avgu maxs minu cmpeq cmplts
    absdiffs absdiffu sads sadu setgeu haddu"""


def expression(text, signature, **options):
    """A case for a C++ expression in a, b and c."""
    results, operands = kinds_of(signature)
    body = "".join(
        f"auto {letter} = bit_cast<{CXX_TYPES[kind]}>(x{i}); "
        for i, (letter, kind) in enumerate(zip("abc", operands, strict=False))
    )
    result = CXX_TYPES[results[0]]
    body += f"r0 = bit_cast<u{KINDS[results[0]].bits}, {result}>({text});"
    return Case(f"{text} of {operands[0]}", results, operands, body, **options)


def calls(names, signature, **options):
    arguments = ", ".join("abc"[: len(kinds_of(signature)[1])])
    return [expression(f"{name}({arguments})", signature, **options) for name in names.split()]


def libdevice(kind, suffix):
    def named(names):
        return " ".join(name + suffix for name in names.split())

    for table, operands in ((UNARY, kind), (BINARY, f"{kind} {kind}")):
        for ulps, names in table.items():
            bound = None if ulps is EXACT else Bound(ulps)
            yield from calls(named(names), f"{kind} <- {operands}", bound=bound)
    # These have zeros, near which no relative bound holds.
    near_zeros = Bound(8, 2.0**-21 if kind == "f32" else 2.0**-50)
    yield from calls(named("lgamma j0 j1 y0"), f"{kind} <- {kind}", bound=near_zeros)
    yield from calls(named("ilogb"), f"s32 <- {kind}")
    yield from calls(named("llrint llround"), f"s64 <- {kind}")
    yield from calls(named("ldexp"), f"{kind} <- {kind} scale")
    yield from calls(named("norm3d"), f"{kind} <- {kind} {kind} {kind}", bound=Bound(4))
    yield expression(f"frexp{suffix}(a, (int *)&out[cell(0)])", f"{kind} <- {kind}")
    yield expression("isnan(a) + 2 * isinf(a) + 4 * !signbit(a)", f"s32 <- {kind}")


def intrinsics():
    yield from calls("__saturatef __frsqrt_rn", "f32 <- f32")
    yield from calls("__expf __exp10f", "f32 <- unit_f32", bound=Bound(4))
    yield from calls("__logf __sinf __cosf __tanf", "f32 <- unit_f32", bound=Bound(4, 2**-19))
    yield from calls("__ffs __clz __popc __brev", "s32 <- s32")
    yield from calls("__ffsll __clzll", "s32 <- s64")
    yield from calls("__hadd __rhadd __uhadd __urhadd __mulhi", "s32 <- s32 s32")
    yield from calls("__byte_perm __funnelshift_lc __usad", "u32 <- u32 u32 u32")
    yield from calls("__vabs2 __vabsss4 __vneg4", "u32 <- u32")
    for operation in PACKED_OPERATIONS.split():
        yield from calls(f"__v{operation}2 __v{operation}4", "u32 <- u32 u32")


def cases():
    return [*libdevice("f32", "f"), *libdevice("f64", ""), *intrinsics()]


def half_cases():
    """What cuda_fp16.h and cuda_bf16.h make of the types. These need CUDA's headers."""
    found = []
    for kind, name, native_sm in (("f16", "half", 75), ("bf16", "bfloat16", 80)):
        one, two, pair = f"{kind} <- {kind}", f"{kind} <- {kind} {kind}", f"{kind}x2"
        found += calls("__hadd __hsub __hmul __hmax __hadd_sat", two)
        # Before sm_80, cuda_bf16.h does this in C++ that does not put -0 below +0.
        found += calls("__hmin_nan", two, sm=native_sm)
        found += calls("__hadd2 __hmul2 __hmax2 __hgt2", f"{pair} <- {pair} {pair}")
        found += calls("__hfma2", f"{pair} <- {pair} {pair} {pair}", sm=native_sm)
        found += calls("htrunc hceil hfloor hrint", one)
        found += calls("__hdiv", two, bound=Bound(1))
        found += calls("hsqrt hrsqrt hrcp hexp hexp2 hlog hlog2 hsin hcos", one, bound=Bound(1))
        for rounding in ("rn", "rz", "rd", "ru"):
            found += calls(f"__float2{name}_{rounding}", f"{kind} <- f32")
            found += calls(f"__int2{name}_{rounding}", f"{kind} <- s32")
            found += calls(f"__{name}2int_{rounding}", f"s32 <- {kind}")
    found += calls("__double2half", "f16 <- f64")
    # From sm_90 the header uses another instruction, which gives another NaN.
    found += calls("__double2bfloat16", "bf16 <- f64", where=lambda a: ~np.isnan(a))
    return found
