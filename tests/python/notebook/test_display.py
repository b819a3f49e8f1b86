"""What a notebook shows of arrays, kernels, modules and devices."""

from xml.etree import ElementTree

import numpy as np
import pytest

import hotkiln as hk

SOURCE = """
#pragma message("<script>alert(1)</script>")
template <class b> __global__ void tiled(b *x) {
    __shared__ b tile[512];
    tile[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    *x = tile[int(*x)];
}"""


def cells(value):
    table = ElementTree.fromstring(value._repr_html_())
    assert {node.tag for node in table.iter()} <= {"table", "tr", "th", "td", "pre"}
    return [["".join(cell.itertext()) for cell in row] for row in table]


@pytest.fixture(scope="module")
def module():
    return hk.Module(SOURCE, instantiate=["tiled<float>"])


def test_an_array(device):
    values = np.arange(6, dtype="int16").reshape(2, 3)
    assert cells(hk.asarray(values)) == [[f"int16 (2, 3) on {device}, 12 bytes"], [str(values)]]
    title, text = cells(hk.broadcast_to(hk.asarray(values[0]), (10**9, 3)))
    assert "strides (0, 2), read-only" in title[0]
    assert "..." in text[0] and len(text[0]) < 100


def test_a_kernel(module):
    kernel = module["tiled<float>"]
    title, *rows = cells(kernel)
    shown, report = dict(rows), kernel.resources()
    assert title == ["tiled<float>(float *)"]
    assert (report.static_shared, report.spill_stores) == (2048, 0)
    assert shown["registers"] == f"{report.registers} on sm_{report.sm}"
    assert shown["shared memory"].startswith("2 KiB")
    assert shown["spills"] == "none"
    assert "256: 100%" in shown["occupancy by block size"]


def test_a_loaded_kernel_has_no_report(module):
    kernel = hk.Module.from_image(module.image)["tiled<float>"]
    assert dict(cells(kernel)[1:])["spills"] == "unknown"
    with pytest.raises(ValueError, match="only a source"):
        kernel.resources()


def test_a_device(device):
    title, *rows = cells(device)
    assert title == [f"{device.id}: {device.name}"]
    assert dict(rows)["multiprocessors"] == str(device.multiprocessors)


def test_users_text_stays_text(module):
    assert "<script>alert(1)</script>" in cells(module)[-1][0]
    assert "<img>" in cells(hk.zeros(1, np.dtype([("<img>", "f4")])))[0][0]
    tuned = hk.autotune(
        "__global__ void one(int *x) { *x = 1; }",
        "one",
        [np.zeros(1, "int32")],
        defines={"T": "<i>"},
        grid=1,
        block=[1, 4096],
        repeat=1,
        checked=False,
    )
    _, best, rejected = cells(tuned)
    assert best[0] == "T=<i>, block=1, grid=1"
    assert rejected[1].startswith("rejected: one: a block of 4096")
