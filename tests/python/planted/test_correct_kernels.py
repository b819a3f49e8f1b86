"""Checked mode reports nothing on correct kernels, however odd, and changes no result."""

import functools
import re
from pathlib import Path

import numpy as np
import pytest

import hotkiln as hk

from .corpus import ramp

pytestmark = pytest.mark.filterwarnings("ignore:unchecked in kernel")

FOLDER = Path(__file__).with_name("unusual")
BUILDS = [("pointers.cu", "-O3"), ("pointers.cu", "-G"), ("calls.cu", "-O3"), ("calls.cu", "-G")]


def kernels(file, option, *marks):
    names = re.findall(r"^KERNEL\((\w+)\)", (FOLDER / file).read_text(), re.MULTILINE)
    return [pytest.param(file, option, name, id=name + option, marks=marks) for name in names]


@functools.cache
def build(file, option, checked):
    return hk.Module.from_file(FOLDER / file, options=[option], checked=checked)


def result(kernel):
    x, out = hk.asarray(ramp(64, dtype="i4")), hk.zeros(64, "i4")
    kernel(x, out, 64, grid=1, block=64, shared=1024)
    return out.numpy()


@pytest.mark.parametrize(
    ("file", "option", "name"),
    [
        *(kernel for build in BUILDS for kernel in kernels(*build)),
        *kernels("libraries.cu", "-O3", pytest.mark.cuda_headers),
    ],
)
def test_a_correct_kernel(file, option, name, device):
    checked = result(build(file, option, True)[name])
    assert checked.any()
    np.testing.assert_array_equal(checked, result(build(file, option, False)[name]))


@pytest.mark.parametrize("option", ["-O3", "-G"])
def test_set_with_a_floating_result(option, device):
    x = ramp(64, dtype="i4")
    single, half = (x >= 20).astype("f4").view("i4"), (x < 40).astype("f2").view("i2")
    guarded = np.where(x < 9, (x > 3).astype("f4").view("i4"), 5)
    checked = result(build("pointers.cu", option, True)["floating_set"])
    np.testing.assert_array_equal(checked, single + half + (guarded >> 8) + guarded % 8)
