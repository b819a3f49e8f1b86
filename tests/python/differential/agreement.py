"""Whether two devices' results agree, and the compact record of a GPU's."""

import base64
import hashlib
import json
from pathlib import Path

import numpy as np

from .operands import KINDS, U64, decode, ones, width_of

RECORD = Path(__file__).with_name("gpu_results.json")
SHOWN_MISMATCHES = 4


def elements(kind, patterns):
    """Splits packed patterns into their floating elements, along a new first axis."""
    width = width_of(kind.element)
    return np.stack([patterns >> U64(at) & ones(width) for at in range(0, kind.bits, width)])


def ulps_apart(element, first, second):
    sign = U64(1 << width_of(element) - 1)
    sizes = first & ~sign, second & ~sign
    same_side = np.maximum(*sizes) - np.minimum(*sizes)
    return np.where((first ^ second) & sign, sizes[0] + sizes[1], same_side)


def agree(case, cpu, gpu):
    if case.bound is None:
        return cpu == gpu
    kind = KINDS[case.results[0]]
    first, second = elements(kind, cpu), elements(kind, gpu)
    x, y = decode(kind.element, first), decode(kind.element, second)
    with np.errstate(invalid="ignore", over="ignore"):
        close = abs(x - y) <= case.bound.absolute
    close |= ulps_apart(kind.element, first, second) <= U64(case.bound.ulps)
    return np.where(np.isnan(x) | np.isnan(y), np.isnan(x) & np.isnan(y), close).all(axis=0)


def show(kind_name, pattern):
    kind = KINDS[kind_name]
    text = f"{int(pattern):#0{kind.bits // 4 + 2}x}"
    if not kind.element:
        return text
    values = decode(kind.element, elements(kind, np.array([pattern], U64))).ravel()
    return f"{text} ({', '.join(f'{value:.9g}' for value in values)})"


def mismatches(case, cpu, gpu, columns=None):
    """A report of where the results differ, or "". `gpu` holds only `columns`, if given."""
    for device, outcome in (("CPU device", cpu), ("GPU", gpu)):
        if isinstance(outcome, Exception):
            return f"{case.name}: on the {device}: {outcome}"
    columns = np.arange(case.threads) if columns is None else columns
    cpu = cpu[:, columns]
    wrong = np.argwhere(~agree(case, cpu, gpu) & case.defined[columns])
    if len(wrong) == 0:
        return ""
    lines = [f"{case.name}: {len(wrong)} of {gpu.size} differ; {case.bound or 'must be exact'}"]
    for row, at in wrong[:: -(-len(wrong) // SHOWN_MISMATCHES)]:
        operands = map(show, case.operands, case.inputs[:, columns[at]]) if case.body else ()
        kind = case.results[row]
        lines.append(
            f"    thread {columns[at]}, result {row} of [{', '.join(operands)}]: "
            f"CPU {show(kind, cpu[row, at])}, GPU {show(kind, gpu[row, at])}"
        )
    return "\n".join(lines)


def sampled_columns(case):
    """The leading edges, and a spread of the rest."""
    each = max(4, 40 // len(case.results))
    return np.union1d(np.arange(each), np.arange(each) * (case.threads // each) + each // 2)


def stored_type(case):
    return f"<u{KINDS[case.results[0]].bits // 8}"


def summarise(case, results):
    """A digest of all the results of an exact case, or a sample of those of a bounded one."""
    if case.bound is None:
        defined = results[:, case.defined].astype("<u8")
        return hashlib.sha256(defined.tobytes()).hexdigest()[:16]
    sample = results[:, sampled_columns(case)].astype(stored_type(case))
    return base64.b64encode(sample.tobytes()).decode()


def mismatches_with_record(case, cpu, record):
    if isinstance(cpu, Exception):
        return f"{case.name}: {cpu}"
    if case.name in record["unrecorded"]:
        return ""
    recorded = record["results"].get(case.name)
    if recorded is None:
        return f"{case.name}: the record does not know this case, so make a new one"
    if case.bound is None:
        return "" if summarise(case, cpu) == recorded else f"{case.name}: the digest differs"
    sample = np.frombuffer(base64.b64decode(recorded), stored_type(case)).astype(U64)
    return mismatches(case, cpu, sample.reshape(len(case.results), -1), sampled_columns(case))


def read_record():
    return json.loads(RECORD.read_text())


def check_against_record(cases, outcomes):
    record = read_record()
    return [mismatches_with_record(case, outcomes[case.name], record) for case in cases]


def write_record(gpu_name, cases, results):
    """Names the cases that have no results, such as those that the GPU was too old for."""
    record = {
        "gpu": gpu_name,
        "unrecorded": [case.name for case in cases if case.name not in results],
        "results": {c.name: summarise(c, results[c.name]) for c in cases if c.name in results},
    }
    RECORD.write_text(json.dumps(record, indent=0) + "\n")
