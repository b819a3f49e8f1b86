"""cvt between every pair of types."""

from .cases import instruction, spell

INTEGERS = "s8 s16 s32 s64 u8 u16 u32 u64"
ROUNDINGS, TO_WHOLE = "rn rz rm rp", "rni rzi rmi rpi"


def conversions(*parts, arity=1, **options):
    for opcode in spell("cvt", *parts):
        result, operand = opcode.replace("tf32", "f32").split(".")[-2:]
        yield instruction(opcode, f"{result} <- " + f"{operand} " * arity, **options)


def can_overflow(target, source):
    if target[0] == source[0]:
        return int(target[1:]) < int(source[1:])
    return target[0] == "u" or int(target[1:]) <= int(source[1:])


def between_integers():
    yield from conversions(INTEGERS, INTEGERS)
    for pair in spell(INTEGERS, INTEGERS):
        if can_overflow(*pair.split(".")):
            yield from conversions("sat", pair)
    # A register may be wider than the type that the opcode names.
    for opcode in spell("cvt", "s8.s32 u8.s32 s16.u32 s32.s8 u32.s16 rzi.s8.f32 rzi.u16.f32"):
        operand = "f32" if opcode.endswith("f32") else "b32"
        yield instruction(f"{opcode} in wide registers", f"b32 <- {operand}", f"{opcode} %0, %1;")
    for opcode in spell("cvt.pack.sat", "s16 u16", "s32"):
        yield instruction(opcode, "b32 <- s32 s32")
    for opcode in spell("cvt.pack.sat", "s8 u8 s4 u4", "s32.b32"):
        yield instruction(opcode, "b32 <- s32 s32 b32")


def between_integers_and_floats():
    yield from conversions(TO_WHOLE, INTEGERS, "f16 f32 f64")
    yield from conversions(TO_WHOLE, "ftz", "s32 u32 s64", "f32")
    yield from conversions("rzi.sat", "s32 u8", "f32 f64")
    yield from conversions(ROUNDINGS, "f16 f32 f64", INTEGERS)
    yield from conversions("rn.sat", "f32 f64", "s32")


def between_floats():
    yield from conversions(ROUNDINGS, "- sat", "f16.f32 f16.f64 f32.f64 ftz.f16.f32 ftz.f32.f64")
    yield from conversions("- sat", "f32.f16 f64.f16 f64.f32 ftz.f64.f32")
    yield from conversions(f"- {TO_WHOLE}", "- sat", "f16.f16 f32.f32 ftz.f32.f32 f64.f64")
    yield from conversions("rn rz", "bf16.f32 relu.bf16.f32 relu.f16.f32", sm=80)
    yield from conversions("rn rz", "- relu", "f16x2 bf16x2", "f32", arity=2, sm=80)
    yield from conversions("f32.bf16 rna.tf32.f32", sm=80)


def cases():
    return [*between_integers(), *between_integers_and_floats(), *between_floats()]
