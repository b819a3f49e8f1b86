"""mma.sync in every dense shape and type of sm_75 and sm_80."""

from .cases import BLOCK, Bound, instruction, spell

# The shape and the type of A and B; how many registers A and B take; the first SM with it.
FLOAT_SHAPES = [
    ("m16n8k8", "f16", 2, 1, 75),
    ("m16n8k16", "f16", 4, 2, 80),
    ("m16n8k8", "bf16", 2, 1, 80),
    ("m16n8k16", "bf16", 4, 2, 80),
    ("m16n8k4", "tf32", 2, 1, 80),
    ("m16n8k8", "tf32", 4, 2, 80),
]
REGISTER_KINDS = {"f16": "f16x2", "bf16": "bf16x2", "tf32": "f32", "f32": "f32", "f64": "f64"}

# How many registers A, B and C take and the first SM; then k for 8, 4 and 1 bits an element.
INTEGER_SHAPES = [
    ("m8n8", (1, 1, 2), 75, (16, 32, 128)),
    ("m16n8", (2, 1, 4), 80, (16, 32, 128)),
    ("m16n8", (4, 2, 4), 80, (32, 64, 256)),
]

# With operands below 1, the sum of k products and C is below k + 1. Each of the k additions may
# lose a unit in the last place of that. An f16 accumulator is rounded less often than that.
# An f64 one is a chain of fused multiply-adds, and so exact.
ACCUMULATION_ERROR = {
    "f16": lambda k: (k + 1) * 2.0**-11,
    "f32": lambda k: k * (k + 1) * 2.0**-23,
}


def mma(opcode, groups, note="", **options):
    """`groups` has a kind and a register count for each of D, A, B and C."""
    kinds, lists = [], []
    for kind, count in groups:
        lists.append("{" + ", ".join(f"%{len(kinds) + i}" for i in range(count)) + "}")
        kinds += [kind] * count
    kinds.insert(groups[0][1], "<-")
    text = f"mma.sync.aligned.{opcode} {', '.join(lists)};"
    return instruction(f"mma.{opcode}{note}", " ".join(kinds), text, threads=BLOCK, **options)


def floating_mma(layout, types, counts, sm):
    """Whole numbers test the layout exactly, and fractions the accumulation."""
    opcode = f"{layout}.{'.'.join(types)}"
    k = int(layout.split(".")[0].split("k")[1])
    error = ACCUMULATION_ERROR.get(types[0])
    bounds = {
        "whole": None,
        "special": Bound(),
        "unit": Bound(absolute=error(k)) if error else None,
    }
    for values, bound in bounds.items():
        kinds = [f"{values}_{REGISTER_KINDS[name]}" for name in types]
        groups = list(zip(kinds, counts, strict=True))
        yield mma(opcode, groups, f" on {values} numbers", bound=bound, sm=sm)


def floating():
    for shape, element, a, b, sm in FLOAT_SHAPES:
        for total, count in [("f32", 4), ("f16", 2)] if element == "f16" else [("f32", 4)]:
            types = (total, element, element, total)
            yield from floating_mma(f"{shape}.row.col", types, (count, a, b, count), sm)
    count = {"f16": 4, "f32": 8}
    for layout in spell("m8n8k4", "row col", "row col"):
        for d, c in (("f16", "f16"), ("f32", "f16"), ("f32", "f32")):
            yield from floating_mma(layout, (d, "f16", "f16", c), (count[d], 2, 2, count[c]), 75)
    for layout in spell("m8n8k4.row.col", "- rn rz rm rp"):
        yield from floating_mma(layout, ("f64",) * 4, (2, 1, 1, 2), 80)


def integer():
    for rows_and_columns, (a, b, c), sm, depths in INTEGER_SHAPES:
        groups = [("s32", c), ("b32", a), ("b32", b), ("s32", c)]
        bytes_, nibbles, bits = (f"{rows_and_columns}k{k}.row.col" for k in depths)
        for shape, types in ((bytes_, "s8 u8"), (nibbles, "s4 u4")):
            for opcode in spell(shape, "- satfinite", "s32", types, types, "s32"):
                yield mma(opcode, groups, sm=sm)
        yield mma(f"{bits}.s32.b1.b1.s32.xor.popc", groups, sm=sm)
        yield mma(f"{bits}.s32.b1.b1.s32.and.popc", groups, sm=80)


def cases():
    return [*floating(), *integer()]
