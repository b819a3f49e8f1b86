"""Floating-point instructions in every width, and the approximate ones with their bounds."""

import math

import numpy as np

from .cases import Bound, instruction, predicate, spell, uniform

ROUNDINGS = "rn rz rm rp"
COMPARISONS = "eq ne lt le gt ge equ neu ltu leu gtu geu num nan"
HALVES, BFLOATS = "f16 f16x2", "bf16 bf16x2"


def single_and_double():
    yield from uniform(spell("add sub mul", f"- {ROUNDINGS}", "- ftz", "- sat", "f32"), 2)
    yield from uniform(spell("add sub mul", f"- {ROUNDINGS}", "f64"), 2)
    yield from uniform(spell("fma", ROUNDINGS, "f32 ftz.f32 sat.f32 ftz.sat.f32 f64"), 3)
    yield from uniform(spell("mad.rn", "f32 f64"), 3)
    yield from uniform(spell("div", ROUNDINGS, "f32 ftz.f32 f64"), 2)
    yield from uniform(spell("rcp sqrt", ROUNDINGS, "f32 ftz.f32 f64"), 1)
    yield from uniform(spell("abs neg", "f32 ftz.f32 f64"), 1)
    yield from uniform(spell("min max", "f32 ftz.f32 f64"), 2)
    yield from uniform(spell("min max", "- ftz", "NaN.f32"), 2, sm=80)
    yield from uniform(spell("copysign", "f32 f64"), 2)
    for opcode in spell("testp", "finite infinite number notanumber normal subnormal", "f32 f64"):
        yield predicate(opcode, opcode[-3:])
    for opcode in spell("setp", COMPARISONS, "f32 ftz.f32 f64"):
        yield predicate(opcode, f"{opcode[-3:]} {opcode[-3:]}")
    for opcode in spell("set", "eq ltu nan", "u32 f32", "f32 f64"):
        yield instruction(opcode, f"b32 <- {opcode[-3:]} {opcode[-3:]}")


def half_and_bfloat():
    yield from uniform(spell("add sub mul", "- rn", "- ftz", "- sat", HALVES), 2)
    yield from uniform(spell("fma.rn", "- ftz", "- sat", HALVES), 3)
    yield from uniform(spell("fma.rn", "- ftz", "relu", HALVES), 3, sm=80)
    yield from uniform(spell("abs neg", "- ftz", HALVES), 1)
    yield from uniform(spell("min max", "- ftz", "- NaN", HALVES), 2, sm=80)
    yield from uniform(spell("fma.rn", "- relu", BFLOATS), 3, sm=80)
    yield from uniform(spell("abs neg", BFLOATS), 1, sm=80)
    yield from uniform(spell("min max", "- NaN", BFLOATS), 2, sm=80)
    for opcode in [*spell("setp", COMPARISONS, "f16"), "setp.eq.ftz.f16"]:
        yield predicate(opcode, "f16 f16")
    for opcode in spell("setp", "eq lt geu", "f16x2"):
        text = f".reg .pred p, q; {opcode} p|q, %2, %3; selp.u16 %0, 1, 0, p; selp.u16 %1, 1, 0, q;"
        yield instruction(opcode, "u16 u16 <- f16x2 f16x2", text)
    for opcode in spell(
        "set", "eq lt geu", "f16.f16 u16.f16 u32.f16 f16x2.f16x2 u32.f16x2 f16.f32"
    ):
        result, kind = opcode.split(".")[-2:]
        yield instruction(opcode, f"{result} <- {kind} {kind}")


def flush_boundary():
    """Results that are subnormal before they are rounded, and perhaps not after."""
    for rounding in ROUNDINGS.split():
        for opcode, operands in (
            (f"mul.{rounding}.ftz.f32", "near_tiny_f32 near_one_f32"),
            (f"cvt.{rounding}.ftz.f32.f64", "near_tiny_f64"),
        ):
            registers = "%0, %1, %2" if "mul" in opcode else "%0, %1"
            text = f"{opcode} {registers};"
            yield instruction(f"{opcode} near the least normal", f"f32 <- {operands}", text)


def within_a_turn(x):
    """PTX bounds the error of the sine and cosine only there."""
    return (abs(x) <= 2 * math.pi) | ~np.isfinite(x)


def approximate():
    def single(opcodes, bound, arity=1, **options):
        return uniform(spell(opcodes, "- ftz", "f32"), arity, bound=bound, **options)

    yield from single("rcp.approx sqrt.approx", Bound(ulps=1))
    yield from single("rsqrt.approx ex2.approx", Bound(ulps=2))
    yield from single("lg2.approx", Bound(ulps=2, absolute=2**-22))
    yield from single("sin.approx cos.approx", Bound(absolute=2**-20), where=within_a_turn)
    yield from single("div.approx div.full", Bound(ulps=2), 2)
    yield from uniform(["tanh.approx.f32"], 1, bound=Bound(ulps=2**13))
    yield from uniform(["rsqrt.approx.f64"], 1, bound=Bound(ulps=2))
    # These two compute only the upper word.
    yield from uniform(spell("rcp rsqrt", "approx.ftz.f64"), 1, bound=Bound(ulps=2**33))
    yield from uniform(spell("ex2 tanh", "approx", HALVES), 1, bound=Bound(ulps=2))


def contraction():
    """A GPU's assembler may fuse these, which skips the rounding of a product below 1."""
    for kind, rounding_error in (("f16", 2**-12), ("f32", 2**-25), ("f64", 2**-54)):
        signature = f"{kind} <- " + f"unit_{kind} " * 3
        text = f".reg .{kind} t; mul.{kind} t, %1, %2; add.{kind} %0, t, %3;"
        bound = Bound(ulps=1, absolute=2 * rounding_error)
        yield instruction(f"mul.{kind} add.{kind}", signature, text, bound=bound)
        rounded = text.replace("mul", "mul.rn").replace("add", "add.rn")
        yield instruction(f"mul.rn.{kind} add.rn.{kind}", signature, rounded)


def cases():
    return [
        *single_and_double(),
        *half_and_bfloat(),
        *flush_boundary(),
        *approximate(),
        *contraction(),
    ]
