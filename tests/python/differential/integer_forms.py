"""Integer and logic instructions."""

from .cases import instruction, predicate, spell, uniform

SIGNED, UNSIGNED, UNTYPED = "s16 s32 s64", "u16 u32 u64", "b16 b32 b64"
INTEGERS = f"{SIGNED} {UNSIGNED}"
WIDER = {"s16": "s32", "u16": "u32", "s32": "s64", "u32": "u64"}


def arithmetic():
    yield from uniform(spell("add sub mul.lo mul.hi min max", INTEGERS), 2)
    yield from uniform(spell("add sub", "sat", "s32"), 2)
    yield from uniform(spell("div rem", INTEGERS), 2, where=lambda a, b: b != 0)
    yield from uniform(spell("abs neg", SIGNED), 1)
    yield from uniform(spell("mad.lo mad.hi sad", INTEGERS), 3)
    yield from uniform(spell("mul24", "lo hi", "s32 u32"), 2)
    yield from uniform(spell("mad24", "lo hi", "s32 u32"), 3)
    yield from uniform(spell("mad mad24", "hi.sat.s32"), 3)
    yield from uniform(spell("dp4a dp2a.lo dp2a.hi", "s32 u32", "s32 u32"), 3)
    for kind, wide in WIDER.items():
        yield instruction(f"mul.wide.{kind}", f"{wide} <- {kind} {kind}")
        yield instruction(f"mad.wide.{kind}", f"{wide} <- {kind} {kind} {wide}")


def carry_chains():
    for kind in ("u32", "s32", "u64", "s64"):
        signature = f"{kind} {kind} {kind} <- {kind} {kind} {kind}"
        for op in ("add", "sub"):
            text = f"{op}.cc.T %0, %3, %4; {op}c.cc.T %1, %4, %5; {op}c.T %2, %5, 0;"
            yield instruction(f"{op}.cc.{kind}", signature, text.replace("T", kind))
        for first, second in (("lo", "hi"), ("hi", "lo")):
            text = f"mad.{first}.cc.T %0, %3, %4, %5; madc.{second}.cc.T %1, %3, %5, %4; "
            text += f"madc.{first}.T %2, %4, %5, %3;"
            yield instruction(f"mad.{first}.cc.{kind}", signature, text.replace("T", kind))


def bits():
    yield from uniform(spell("and or xor", UNTYPED), 2)
    yield from uniform(spell("not cnot", UNTYPED), 1)
    yield from uniform(spell("brev", "b32 b64"), 1)
    yield from uniform(spell("prmt.b32"), 3)
    for opcode in spell("prmt.b32", "f4e b4e rc8 ecl ecr rc16"):
        yield instruction(opcode, "b32 <- b32 b32 b32")
    for opcode in [*spell("popc clz", "b32 b64"), *spell("bfind", "- shiftamt", "s32 u32 s64 u64")]:
        yield instruction(opcode, f"u32 <- {opcode[-3:]}")
    for opcode in [*spell("shl", UNTYPED), *spell("shr", f"{UNTYPED} {INTEGERS}")]:
        yield instruction(opcode, f"{opcode[-3:]} <- {opcode[-3:]} shift")
    for opcode in spell("shf", "l r", "wrap clamp", "b32"):
        yield instruction(opcode, "b32 <- b32 b32 shift")
    for kind in ("s32", "u32", "s64", "u64"):
        yield instruction(f"bfe.{kind}", f"{kind} <- {kind} place place")
    for kind in ("b32", "b64"):
        yield instruction(f"bfi.{kind}", f"{kind} <- {kind} {kind} place place")
    for opcode in spell("szext", "wrap clamp", "s32 u32"):
        yield instruction(opcode, "b32 <- b32 shift")
    for opcode in spell("bmsk", "wrap clamp", "b32"):
        yield instruction(opcode, "b32 <- shift shift")
    yield instruction("fns.b32", "b32 <- b32 lane step")
    for table in (0x00, 0x1E, 0x80, 0x96, 0xCA, 0xE8, 0xFF):
        text = f"lop3.b32 %0, %1, %2, %3, {table};"
        yield instruction(f"lop3.b32 {table:#x}", "b32 <- b32 b32 b32", text)


def packing():
    yield instruction("mov.b32 pack", "b32 <- b16 b16", "mov.b32 %0, {%1, %2};")
    yield instruction("mov.b64 pack", "b64 <- b32 b32", "mov.b64 %0, {%1, %2};")
    yield instruction("mov.b64 pack 4", "b64 <- b16 b16 b16", "mov.b64 %0, {%1, %2, %3, %1};")
    yield instruction("mov.b32 unpack", "b16 b16 <- b32", "mov.b32 {%0, %1}, %2;")
    yield instruction("mov.b64 unpack", "b32 <- b64", "mov.b64 {_, %0}, %1;")
    yield instruction("mov.b64 unpack 4", "b16 b16 b16 b16 <- b64", "mov.b64 {%0,%1,%2,%3}, %4;")


def comparisons():
    for opcode in [
        *spell("setp", "eq ne lt le gt ge", INTEGERS),
        *spell("setp", "lo ls hi hs", "u32 u64"),
        *spell("setp", "eq ne", UNTYPED),
    ]:
        yield predicate(opcode, f"{opcode[-3:]} {opcode[-3:]}")
    for opcode in spell("set", "eq lt ge", "u32 s32 f32", "s16 s32 u64"):
        yield instruction(opcode, f"b32 <- {opcode[-3:]} {opcode[-3:]}")
    flag = ".reg .pred p, q, c; setp.ne.u32 c, %3, 0;"
    both = "selp.u16 %0, 1, 0, p; @q add.u16 %0, %0, 2;"
    for logic in ("and", "or", "xor"):
        text = f"{flag} setp.lt.{logic}.s32 p|q, %1, %2, !c; {both}"
        yield instruction(f"setp.lt.{logic}.s32", "u16 <- s32 s32 flag", text)
        text = f"{flag} set.gt.{logic}.u32.u32 %0, %1, %2, c;"
        yield instruction(f"set.gt.{logic}.u32.u32", "u32 <- u32 u32 flag", text)
        text = f"{flag} setp.lt.s32 q, %1, %2; {logic}.pred p, q, c; not.pred q, q; {both}"
        yield instruction(f"{logic}.pred", "u16 <- s32 s32 flag", text)
    for kind in ("b16", "b32", "b64", "f32", "f64"):
        text = f"{flag} selp.{kind} %0, %1, %2, c;"
        yield instruction(f"selp.{kind}", f"{kind} <- {kind} {kind} flag", text)
    for opcode in [*spell("slct", "b32 b64", "s32 f32"), "slct.ftz.b32.f32"]:
        kind, selector = opcode.split(".")[-2:]
        yield instruction(opcode, f"{kind} <- {kind} {kind} {selector}")


def cases():
    return [*arithmetic(), *carry_chains(), *bits(), *packing(), *comparisons()]
