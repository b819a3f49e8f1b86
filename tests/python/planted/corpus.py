"""What a planted bug is made of, and how it is run."""

import functools
import importlib.util
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import hotkiln as hk

KERNELS = Path(__file__).with_name("kernels")
UNWRITTEN = 77  # what an output holds before the launch

CASES = {}


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    file: str
    kernel: str
    arrange: Callable
    report: dict  # the fields that the KernelFault must have
    spared: bool  # with the bad accesses left out, the bug gives its twin's results
    least_sm: int
    library: str | None
    tool: str  # of compute-sanitizer

    @property
    def is_hazard(self):
        return self.tool != "memcheck"

    def obstacle(self, device):
        """Why it cannot run on that device, or None."""
        if device.sm < self.least_sm:
            return f"needs sm_{self.least_sm}"
        if self.library and device.kind != "gpu":
            return "needs a GPU"
        if self.library and not importlib.util.find_spec(self.library):
            return f"needs {self.library}"
        return None


def planted_in(file):
    """A decorator that makes a case of a function, which arranges the launch in a Scene. The
    function's name is the case's, and by default the kernel's. Its docstring is the title."""

    def case(report, *, kernel=None, spared=False, least_sm=0, library=None, tool="memcheck"):
        def add(arrange):
            name, title = arrange.__name__, arrange.__doc__.rstrip(".")
            details = report, spared, least_sm, library, tool
            CASES[name] = Case(name, title, file, kernel or name, arrange, *details)

        return add

    return case


def fault(kind, *, thread=0, block=0, **fields):
    """An expected report. A field that is left out, or is given as ..., may be anything."""
    fields.update(kind=kind, thread=_three(thread), block=_three(block))
    return {name: value for name, value in fields.items() if value is not ...}


def _three(index):
    return index if index is ... else (*np.atleast_1d(index).tolist(), 0, 0)[:3]


def _access(access, size, space, variable=..., argument=..., *, kind="out_of_bounds", **fields):
    if variable is not ... and argument is ...:
        argument = None
    named = {"variable": variable, "argument": argument}
    return fault(kind, access=access, size=size, space=space, **named, **fields)


read = functools.partial(_access, "read")
write = functools.partial(_access, "write")
atomic = functools.partial(_access, "atomic")


@functools.cache
def marked_lines(name):
    """The lines that end in a comment `ROLE: name`, by role."""
    lines = {}
    for path in KERNELS.iterdir():
        for number, text in enumerate(path.read_text().splitlines(), 1):
            marker = re.search(r"// (fault|other|call \d): (.+)$", text)
            if marker and name in marker[2].split(", "):
                lines[marker[1]] = (path.name, number, text.strip())
    return lines


@functools.cache
def build(file, bug, checked, device, *options):
    options = [f"-DBUG={int(bug)}", *options, *([] if checked else ["-lineinfo"])]
    return hk.Module.from_file(KERNELS / file, options=options, checked=checked, device=device)


def ramp(*shape, dtype="float32"):
    """Small whole numbers from 1, on which arithmetic is exact."""
    return (np.arange(np.prod(shape)) % 97 + 1).astype(dtype).reshape(shape)


class Scene:
    """The arrays and the launch of a bug or of its twin, on the current device."""

    def __init__(self, case, *options, bug, checked):
        self.bug = bug
        self.report = dict(case.report)  # a case may add what depends on addresses
        self._kernel = build(case.file, bug, checked, hk.Device(), *options)[case.kernel]
        self._kept = []
        self._results = []
        case.arrange(self)

    def input(self, values):
        """An array that the launch must not change."""
        values = np.asarray(values)
        array = hk.asarray(values)
        self.keep(array.numpy, values)
        return array

    def output(self, expected, dtype=None, *, initial=UNWRITTEN):
        """An array that the twin must leave as `expected`. Its neighbour must not change."""
        expected = np.asarray(expected)
        array = hk.asarray(np.full(expected.shape, initial, dtype or expected.dtype))
        self.expect(array.numpy, expected)
        self.input(ramp(128))
        return array

    def keep(self, fetch, values):
        self._kept.append((fetch, values))

    def expect(self, fetch, values):
        self._results.append((fetch, values))

    def call(self, *arguments, grid=1, **geometry):
        self.launch = functools.partial(self._kernel, *arguments, grid=grid, **geometry)

    def check_other_data(self):
        for fetch, values in self._kept:
            np.testing.assert_array_equal(fetch(), values, "other data has changed")

    def check_results(self):
        assert self._results, "the case expects no result"
        for fetch, values in self._results:
            np.testing.assert_allclose(fetch(), values, rtol=1e-5, err_msg="a result is wrong")


def view(array, start, stop):
    """A slice of a flat array, as another library would give it."""
    interface = {
        "version": 3,
        "shape": (stop - start,),
        "typestr": array.dtype.str,
        "data": (array.address + start * array.itemsize, False),
    }
    hk.synchronize()
    return hk.asarray(SimpleNamespace(__cuda_array_interface__=interface, owner=array))
