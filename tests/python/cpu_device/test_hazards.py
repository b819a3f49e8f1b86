"""Checked mode finds races, uninitialised memory and divergent barriers, and only those."""

import json
import types

import numpy as np
import pytest

import hotkiln as hk

from . import hazard_runs
from .hazard_runs import (
    CASES,
    KINDS,
    expected_summary,
    fault_in,
    kernel_names,
    marked_lines,
    summary,
)

pytestmark = pytest.mark.filterwarnings("ignore:unchecked in kernel")

SOURCE = """
__global__ void fill(int *out, int value) { out[threadIdx.x] = value; }
__global__ void copy(int *out, const int *in) { out[threadIdx.x] = in[threadIdx.x]; }
__global__ void negate(int *data) { data[threadIdx.x] = -data[threadIdx.x]; }
"""
WARP = {"grid": 1, "block": 32}


@pytest.fixture(scope="module")
def checked():
    return hk.Module(SOURCE, checked=True, device="cpu")


@pytest.mark.parametrize(("file", "name", "wrong"), CASES)
def test_a_kernel_reports_its_marked_lines_or_nothing(file, name, wrong):
    assert summary(file, name, wrong) == expected_summary(file, name, wrong)


@pytest.mark.parametrize("seed", [1, 2, 3, 4])
def test_reports_do_not_depend_on_the_order_of_warps(run_on_cpu, seed):
    code = f"""
        import runpy
        runpy.run_path({hazard_runs.__file__!r}, run_name="__main__")
    """
    found = json.loads(run_on_cpu(code, seed=str(seed), threads="1"))
    assert dict(zip(CASES, found, strict=True)) == {case: expected_summary(*case) for case in CASES}


@pytest.mark.parametrize("file", KINDS)
def test_correct_kernels_give_no_report_without_optimisation(file):
    faults = [fault_in(file, name, wrong=False, debug=True) for name in kernel_names(file)]
    assert [str(fault) for fault in faults if fault] == []


@pytest.mark.cuda_headers
@pytest.mark.parametrize("name", kernel_names("libraries"))
def test_libraries_give_no_report(name):
    found = summary("libraries", name, wrong=True)
    lines = sorted(marked_lines("libraries", name))
    assert found == (["race", lines] if lines else None)


@pytest.mark.cuda_headers
def test_tiles_of_several_warps_wait_for_each_other():
    out = hk.zeros(128, "int32")
    kernel = hazard_runs.module("libraries", True, True, False)["tiles_of_two_warps"]
    kernel(out, np.arange(128, dtype=np.int32), None, grid=1, block=128)
    assert out.numpy().tolist() == [sum(range(64))] * 64 + [sum(range(64, 128))] * 64


def test_a_race_gives_both_accesses():
    fault = fault_in("races", "read_after_write", wrong=True)
    read, write = sorted([fault, fault.other], key=lambda side: side.access)
    assert (read.access, write.access) == ("read", "write")
    assert [read.line, write.line] == marked_lines("races", "read_after_write")
    assert read.thread[0] + write.thread[0] == 127 and read.block == write.block
    for side in read, write:
        assert (side.space, side.size, side.variable, side.extent) == ("shared", 4, "tile", 512)
        assert side.offset == 4 * write.thread[0]
    assert "in tile" in fault.description and "no barrier" in fault.description


def test_a_race_in_a_warp_names_its_cure():
    assert "__syncwarp()" in fault_in("races", "lanes_without_syncwarp", wrong=True).description


def test_an_uninitialised_read_gives_its_place_and_its_use():
    fault = fault_in("uninitialised", "through_a_reduction", wrong=True)
    assert (fault.access, fault.space, fault.size) == ("read", "shared", 4)
    assert (fault.variable, fault.offset, fault.thread) == ("values", 4 * 77, (77, 0, 0))
    assert (fault.other.description, fault.other.thread) == ("used by", (2, 0, 0))


@pytest.mark.unchecked
@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("races", "read_after_write"),
        ("barriers", "skipped_by_warps"),
        ("uninitialised", "shared_in_a_sum"),
    ],
)
def test_an_unchecked_module_reports_none(file, name):
    assert fault_in(file, name, wrong=True, checked=False) is None


def by_a_fill(checked):
    return hk.full(32, -1, "int32")


def by_a_copy(checked):
    return hk.asarray(np.full(32, -1, np.int32))


def by_a_checked_kernel(checked):
    array = hk.empty(32, "int32")
    checked["fill"](array, -1, **WARP)
    return array


def by_an_unchecked_kernel(checked):
    array = hk.empty(32, "int32")
    hk.Module(SOURCE, checked=False)["fill"](array, -1, **WARP)
    return array


def by_the_host(checked):
    array = hk.empty(32, "int32", memory="pinned")
    np.asarray(array)[:] = -1
    return array


@pytest.mark.parametrize(
    "written", [by_a_fill, by_a_copy, by_a_checked_kernel, by_an_unchecked_kernel, by_the_host]
)
def test_poison_that_was_really_written_is_no_hazard(checked, written):
    array = written(checked)
    checked["negate"](array, **WARP)
    assert array.numpy().tolist() == [1] * 32


def test_what_one_launch_left_unwritten_is_found_in_a_later_one(checked):
    first, second = hk.empty(32, "int32"), hk.empty(32, "int32")
    checked["fill"](first, 5, grid=1, block=31)
    checked["copy"](second, first, **WARP)
    with pytest.raises(hk.KernelFault, match="uninitialised global") as caught:
        checked["negate"](second, **WARP)
    assert (caught.value.argument, caught.value.offset, caught.value.extent) == (1, 124, 128)


def test_a_partial_copy_leaves_the_rest_unwritten(checked):
    array = hk.empty(32, "int32")
    view = {"version": 3, "typestr": "<i4", "data": (array.address, False), "shape": (16,)}
    hk.asarray(types.SimpleNamespace(__cuda_array_interface__=view)).assign(np.arange(16))
    checked["negate"](array, grid=1, block=16)
    with pytest.raises(hk.KernelFault, match="offset 64 "):
        checked["negate"](array, **WARP)


def test_built_in_copies_may_move_an_empty_array(run_python):
    code = """
import types, hotkiln as hk
for dtype in "bool", "uint8", "float16", "float32", "int64":
    array = hk.empty((4, 5), dtype)
    view = {"version": 3, "typestr": array.dtype.str, "data": (array.address, False)}
    view.update(shape=(5, 4), strides=array.strides[::-1])
    print(hk.asarray(types.SimpleNamespace(__cuda_array_interface__=view)).numpy().shape)
"""
    settings = {"HOTKILN_DEVICE": "cpu", "HOTKILN_CHECKED": "1"}
    assert run_python(code, settings).stdout == "(5, 4)\n" * 5
