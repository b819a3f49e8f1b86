"""Operand types and their test values, as bit patterns that no NumPy version can change."""

import functools
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

U64 = np.uint64
MOST_EDGE_ROWS = 1024
FRACTION_BITS = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52}


@dataclass(frozen=True)
class Kind:
    """A type, or a part of its range. `edges` has the most telling values first."""

    bits: int
    element: str  # the floating type of each packed element, or "" for an integer
    edges: tuple[int, ...]
    draw: Callable  # (seed, count) -> patterns
    whole_range: bool = False


def noise(seed, count):
    """SplitMix64."""
    x = (np.arange(count, dtype=U64) + U64(seed * 1_000_003 % 2**64)) * U64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> U64(30))) * U64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> U64(27))) * U64(0x94D049BB133111EB)
    return x ^ (x >> U64(31))


def below(limit, seed, count):
    return noise(seed, count) % U64(limit)


def ones(bits):
    return U64(2**bits - 1)


def width_of(element):
    return int(element[-2:])


def encode(element, values):
    values = np.asarray(values, np.float64)
    if element == "bf16":
        return encode("f32", values) >> U64(16)
    size = width_of(element) // 8
    with np.errstate(over="ignore"):
        return values.astype(f"f{size}").view(f"u{size}").astype(U64)


def decode(element, patterns):
    if element == "bf16":
        return decode("f32", patterns.astype(U64) << U64(16))
    size = width_of(element) // 8
    with np.errstate(invalid="ignore"):
        return patterns.astype(f"u{size}").view(f"f{size}").astype(np.float64)


def integer(bits):
    top = 2 ** (bits - 1)
    edges = [0, 1, -1, top, top - 1, 2, -2, top + 1, 2 ** (bits // 2), -1 % 2**bits // 3, 3, 7, -7]
    for power in (7, 8, 15, 16, 23, 24, 31, 32, 53):
        edges += [2**power - 1, 2**power, 2**power + 1, -(2**power), -(2**power) - 1]

    def draw(seed, count):
        # Short values, and trailing zeros, which give ties when they are rounded to a float.
        value = (noise(seed, count) & ones(bits)) >> (below(2 * bits, seed + 1, count) // U64(2))
        value = np.where(below(2, seed + 2, count), noise(seed, count), value)
        value <<= below(bits, seed + 3, count) * (below(4, seed + 4, count) == 0)
        return np.where(below(4, seed + 5, count) == 0, U64(0) - value, value) & ones(bits)

    return Kind(bits, "", tuple(dict.fromkeys(e % 2**bits for e in edges)), draw, True)


def small_integer(low, high, edges):
    def draw(seed, count):
        return (below(high - low + 1, seed, count) + U64(low % 2**32)) & ones(32)

    return Kind(32, "", tuple(e % 2**32 for e in edges), draw)


def floating_edges(element):
    bits, fraction = width_of(element), FRACTION_BITS[element]
    sign, normal = 2 ** (bits - 1), 2**fraction
    infinity = sign - normal
    one = (infinity // 2) & -normal
    quiet_nan, signalling_nan = infinity + normal // 2 + 5, sign + infinity + 1
    edges = [0, sign, one, sign + one + 1, infinity, sign + infinity, quiet_nan, 1, infinity - 1]
    edges += [normal, normal - 1, sign + 1, sign + normal, sign + infinity - 1, signalling_nan]
    edges += [sign + one, one - 1, one + 1, one - (fraction + 1) * normal, normal + 1]
    numbers = [0.5, -0.5, 1.5, 2.5, -2.5, 2, 3, -3, 0.1, 1 / 3, math.pi, 100, 127.5, -128.5, 255.5]
    numbers += [32767.5, -32768.5, 65504, 65519.99, 65520, 65535.5, 2.0**-14, 2.0**-24, 2.0**-25]
    numbers += [2.0**-126, 2.0**-149, 2.0**-150, 2.0**128 - 2.0**103, 2.0**-126 - 2.0**-151]
    for power in (23, 31, 32, 52, 63, 64):
        numbers += [2.0**power, -(2.0**power), 2.0**power - 0.5, 2.0**power * (1 - 2.0**-24)]
    return tuple(dict.fromkeys(edges + encode(element, numbers).tolist()))


def floating(element):
    bits, fraction = width_of(element), FRACTION_BITS[element]
    exponents = 2 ** (bits - 1 - fraction)
    bias = exponents // 2 - 1

    def draw(seed, count):
        spans = [(0, exponents), (bias - 4, 9), (bias - 4, 9), (bias - 28, 96), (0, 3)]
        choices = [below(size, seed + 1, count).astype(np.int64) + low for low, size in spans]
        exponent = np.choose(below(len(spans), seed + 2, count).astype(np.int64), choices)
        zeros = below(fraction, seed + 3, count) * below(2, seed + 4, count)
        significand = (noise(seed, count) & ones(fraction)) >> zeros << zeros
        exponent = (exponent % (exponents - 1)).astype(U64)
        return below(2, seed + 5, count) << U64(bits - 1) | exponent << U64(fraction) | significand

    return Kind(bits, element, floating_edges(element), draw, True)


def from_numbers(element, numbers):
    return Kind(width_of(element), element, (), lambda *where: encode(element, numbers(*where)))


def whole_numbers(seed, count):
    """So small that every product and sum of a matrix product is exact, even in f16."""
    return below(9, seed, count).astype(np.float64) - 4


def fractions(seed, count):
    return (noise(seed, count) >> U64(11)).astype(np.float64) * 2.0**-52 - 1


def rare_specials(seed, count):
    numbers, pick = whole_numbers(seed, count), below(600, seed + 1, count)
    for choice, special in enumerate([math.inf, -math.inf, math.nan]):
        numbers[pick == choice] = special
    return numbers


def just_around(element, centre, step):
    """Values within 8 steps of `centre`."""

    def numbers(seed, count):
        return centre * (1 + step * (below(17, seed, count).astype(np.float64) - 8))

    return from_numbers(element, numbers)


def pair(kind):
    def draw(seed, count):
        return kind.draw(seed, count) | kind.draw(seed + 8, count) << U64(16)

    highs = kind.edges[3:] + kind.edges[:3]
    edges = tuple(low | high << 16 for low, high in zip(kind.edges, highs, strict=True))
    return Kind(32, kind.element, edges, draw)


def all_kinds():
    kinds = {sign + str(bits): integer(max(bits, 16)) for sign in "sub" for bits in (8, 16, 32, 64)}
    for element in FRACTION_BITS:
        kinds[element] = floating(element)
        for prefix, numbers in (
            ("whole", whole_numbers),
            ("unit", fractions),
            ("special", rare_specials),
        ):
            kinds[f"{prefix}_{element}"] = from_numbers(element, numbers)
    kinds |= {name + "x2": pair(kind) for name, kind in kinds.items() if name.endswith("f16")}
    kinds["near_one_f32"] = just_around("f32", 1, 2.0**-24)
    kinds["near_tiny_f32"] = just_around("f32", 2.0**-126, 2.0**-23)
    kinds["near_tiny_f64"] = just_around("f64", 2.0**-126, 2.0**-26)
    places = [0, 1, 31, 32, 33, 63, 64, 255, 16, 8, 15, 17, 65, 128]
    kinds["place"] = small_integer(0, 70, places)
    kinds["shift"] = small_integer(0, 70, [*places, 256, 257, 2**31, -1])
    kinds["lane"] = small_integer(0, 31, [0, 1, 31, 16, 15])
    kinds["step"] = small_integer(-12, 12, [0, 1, -1, 2, -2, 31, -31])
    kinds["scale"] = small_integer(-300, 300, [0, 1, -1, 127, -149, 1023, -1074, 5000, -5000])
    kinds["random"] = Kind(64, "", (), noise)
    kinds["flag"] = small_integer(0, 1, [0, 1])
    return kinds


KINDS = all_kinds()


def add_near_misses(kinds, table):
    """Operands that nearly cancel, which independent draws never give."""
    first = kinds[0]
    if len(kinds) < 2 or not first.whole_range or kinds[1] is not first:
        return
    count = table.shape[1]
    flips = below(4, 91, count) | below(2, 92, count) << U64(first.bits - 1)
    table[1, ::8] = (table[0] ^ flips)[::8]
    if first.element and len(kinds) == 3 and kinds[2] is first:
        with np.errstate(all="ignore"):
            product = -decode(first.element, table[0]) * decode(first.element, table[1])
        rows = np.isfinite(product) & (np.arange(count) % 4 == 1)
        table[2, rows] = encode(first.element, product[rows])


@functools.cache
def operand_table(names, count):
    """One row for each operand: every mix of the leading edges, then random values and edges."""
    kinds = [KINDS[name] for name in names]
    table = np.stack([kind.draw(100 * (i + 1), count) for i, kind in enumerate(kinds)])
    add_near_misses(kinds, table)
    for i, kind in enumerate(kinds):
        if kind.edges:
            edges = np.array(kind.edges, U64)[below(len(kind.edges), 100 * i + 50, count)]
            table[i] = np.where(below(12, 100 * i + 51, count) == 0, edges, table[i])
    if count > MOST_EDGE_ROWS and all(kind.edges for kind in kinds):
        each = int(MOST_EDGE_ROWS ** (1 / len(kinds)) + 1e-9)
        mixes = np.array(list(itertools.product(*(kind.edges[:each] for kind in kinds))), U64)
        table[:, : len(mixes)] = mixes.T
    table.flags.writeable = False
    return table
