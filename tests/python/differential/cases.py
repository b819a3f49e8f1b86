"""What a case of the corpus is, and how a one-instruction case becomes a kernel."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from .operands import KINDS, decode, operand_table

BLOCK = 128
CONSTRAINTS = {16: "h", 32: "r", 64: "l"}


@dataclass(frozen=True)
class Bound:
    """Two results agree if they are this close by either measure, or are both NaN."""

    ulps: int = 0
    absolute: float = 0.0


@dataclass(frozen=True)
class Case:
    """A launch whose thread i reads column i of `inputs` and writes column i of the results."""

    name: str
    results: tuple[str, ...]  # the kind of each row
    operands: tuple[str, ...]
    body: str = ""  # C++ that sets r0, r1, ... from x0, x1, ...; empty for a kernel in a file
    bound: Bound | None = None  # None: bit for bit
    where: Callable | None = None  # operand values -> the columns whose result PTX defines
    sm: int = 75
    threads: int = 12 * BLOCK
    launch: dict = field(default_factory=dict)

    @property
    def inputs(self):
        return operand_table(self.operands, self.threads)

    @property
    def defined(self):
        if self.where is None:
            return np.ones(self.threads, bool)
        rows = zip(self.operands, self.inputs, strict=True)
        with np.errstate(invalid="ignore"):
            return self.where(
                *(decode(KINDS[k].element, x) if KINDS[k].element else x for k, x in rows)
            )


def spell(*parts):
    """Every opcode with one choice from each part: "add", "rn rz", "- ftz", where - is none."""
    for choice in itertools.product(*(part.split() for part in parts)):
        yield ".".join(word for word in choice if word != "-")


def kinds_of(signature):
    """Splits "f32 <- f32 s32" into the kinds of the results and those of the operands."""
    return tuple(tuple(side.split()) for side in signature.split("<-"))


def instruction(name, signature, text=None, **options):
    """A case of inline PTX. By default that is the opcode `name` with a register for each kind."""
    results, operands = kinds_of(signature)
    registers = ", ".join(f"%{i}" for i in range(len(results) + len(operands)))
    text = f"{name} {registers};" if text is None else "{ " + text + " }"

    def constraints(prefix, letter, kinds):
        return ", ".join(
            f'"{prefix}{CONSTRAINTS[KINDS[kind].bits]}"({letter}{i})'
            for i, kind in enumerate(kinds)
        )

    outputs, inputs = constraints("=", "r", results), constraints("", "x", operands)
    body = f'asm volatile("{text}" : {outputs} : {inputs});'
    return Case(name, results, operands, body, **options)


def uniform(opcodes, arity, **options):
    """Cases whose result and operands all have the type that ends the opcode."""
    for opcode in opcodes:
        kind = opcode.rsplit(".", 1)[1]
        yield instruction(opcode, f"{kind} <- " + f"{kind} " * arity, **options)


def predicate(opcode, operands, **options):
    """A case for an opcode that sets a predicate."""
    registers = ", ".join(f"%{i + 1}" for i in range(len(operands.split())))
    text = f".reg .pred p; {opcode} p, {registers}; selp.u16 %0, 1, 0, p;"
    return instruction(opcode, f"u16 <- {operands}", text, **options)


def kernel_source(symbol, case):
    lines = [f'extern "C" __global__ void {symbol}(const u64 *in, u64 *out) {{']
    for i, kind in enumerate(case.operands):
        lines.append(f"    u{KINDS[kind].bits} x{i} = in[cell({i})];")
    lines += [f"    u{KINDS[kind].bits} r{i};" for i, kind in enumerate(case.results)]
    lines.append(f"    {case.body}")
    lines += [f"    out[cell({i})] = r{i};" for i in range(len(case.results))]
    return "\n".join([*lines, "}\n"])
