"""Instructions that reach memory or other lanes, with all lanes converged."""

from .cases import BLOCK, CONSTRAINTS, Case, instruction, spell
from .operands import KINDS

ALL = "0xffffffff"
FEW = 2 * BLOCK

# For each state space: a word of this thread's own, and its address as PTX wants it.
WORDS = {
    "global": ("&out[cell(1)]", '"l"(__cvta_generic_to_global(word))'),
    "shared": ("&shared_words[threadIdx.x]", '"r"((u32)__cvta_generic_to_shared(word))'),
    "generic global": ("&out[cell(1)]", '"l"(word)'),
    "generic shared": ("&shared_words[threadIdx.x]", '"l"(word)'),
}


def atomic(opcode, space):
    """Gives what the instruction returned, and what it left in memory."""
    mnemonic, operation = opcode.split(".", 1)
    kind = opcode.rsplit(".", 1)[1]
    bits = KINDS[kind].bits
    register = CONSTRAINTS[bits]
    word, address = WORDS[space]
    is_swap = "cas" in operation
    text = mnemonic + ("." if "generic" in space else f".{space}.") + operation
    text += (" %0," if mnemonic == "atom" else "") + " [%1], %2" + (", %3" if is_swap else "")
    body = (
        f"u{bits} *word = (u{bits} *){word}; *word = x0; r0 = 0; "
        f'asm volatile("{text};" : "+{register}"(r0) : {address}, "{register}"(x1), '
        f'"{register}"((u{bits})~x1) : "memory"); r1 = *word;'
    )
    return Case(f"{opcode} on {space}", (kind, kind), (kind, kind), body)


def atomics():
    operations = [
        *spell("add", "u32 s32 u64 f32 f64 noftz.f16 noftz.f16x2"),
        *spell("min max", "u32 s32 u64 s64"),
        *spell("and or xor", "b32 b64"),
        *spell("inc dec", "u32"),
    ]
    swaps = [*spell("exch cas", "b32 b64"), "cas.b16"]
    for space in ("global", "shared"):
        yield from (atomic(f"atom.{operation}", space) for operation in operations + swaps)
        for opcode in spell("red", "add.u32 add.f32 add.f64 min.s64 xor.b32 inc.u32"):
            yield atomic(opcode, space)
        for opcode in spell("atom", "add.u64 add.f32 max.s32 cas.b32"):
            yield atomic(opcode, f"generic {space}")
    for opcode in spell("atom", "relaxed.gpu acquire.cta release.sys acq_rel.gpu", "add.u32"):
        yield atomic(opcode, "generic global")


def exchanges():
    for mode in ("up", "down", "bfly", "idx"):
        for width in (32, 8, 1):
            clamp = (32 - width) << 8 | (0 if mode == "up" else 31)
            text = f".reg .pred p; shfl.sync.{mode}.b32 %0|p, %2, %3, {clamp}, {ALL}; "
            text += "selp.u32 %1, 1, 0, p;"
            name = f"shfl.sync.{mode}.b32 in {width}"
            yield instruction(name, "b32 b32 <- b32 shift", text, threads=FEW)
    # The 1024 leading rows of a table of edges make whole warps agree.
    test = ".reg .pred p, q; setp.lt.u32 q, %1, %2;"
    for mode in ("all", "any", "uni"):
        text = f"{test} vote.sync.{mode}.pred p, !q, {ALL}; selp.u32 %0, 1, 0, p;"
        yield instruction(f"vote.sync.{mode}.pred", "b32 <- u32 u32", text)
    text = f"{test} vote.sync.ballot.b32 %0, q, {ALL};"
    yield instruction("vote.sync.ballot.b32", "b32 <- u32 u32", text)
    for kind in ("b32", "b64"):
        text = f".reg .pred p; match.any.sync.{kind} %0, %3, {ALL}; "
        text += f"match.all.sync.{kind} %1|p, %3, {ALL}; selp.u32 %2, 1, 0, p;"
        yield instruction(f"match.sync.{kind}", f"b32 b32 b32 <- {kind} {kind}", text)
    for opcode in [
        *spell("redux.sync", "add min max", "s32 u32"),
        *spell("redux.sync", "and or xor", "b32"),
    ]:
        yield instruction(opcode, "b32 <- b32 b32", f"{opcode} %0, %1, {ALL};", sm=80)


def matrix_moves():
    yield instruction("movmatrix.sync.aligned.m8n8.trans.b16", "b32 <- b32", threads=FEW)
    for opcode in spell("ldmatrix.sync.aligned.m8n8", "x1 x2 x4", "- trans", "- shared", "b16"):
        count = int(opcode.split(".x")[1][0])
        registers = ", ".join(f"%{i}" for i in range(count))
        outputs = ", ".join(f'"=r"(r{i})' for i in range(count))
        address = WORDS["shared" if "shared" in opcode else "generic shared"][1]
        body = (
            f"__shared__ uint4 rows[{BLOCK}]; rows[threadIdx.x] = make_uint4(x0, x1, x2, x3); "
            f"__syncthreads(); uint4 *word = &rows[threadIdx.x * 37 % {BLOCK}]; "
            f'asm volatile("{opcode} {{{registers}}}, [%{count}];" : {outputs} : {address} '
            ': "memory");'
        )
        yield Case(opcode, ("b32",) * count, ("b32",) * 4, body, threads=FEW)


def cases():
    return [*atomics(), *exchanges(), *matrix_moves()]
