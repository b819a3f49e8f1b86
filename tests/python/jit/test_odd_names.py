"""Names, defines and paths stay what they are: none becomes source, a path in the cache or HTML."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

import hotkiln as hk

FUNCTION = "__device__ __noinline__ int seven() { return 7; }\n"
KERNEL = "__global__ void k(int *x) { *x = seven(); }"
AS_SOURCE = 'a"\n#error escaped\n"\\'
AS_KERNEL = "k() {}\n#error escaped\nvoid other"


def result_of(module):
    x = np.zeros(1, "int32")
    module["k"](x, grid=1, block=1)
    return x[0]


@pytest.mark.parametrize("checked", [False, True])
@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["plain", "with a byte order mark"])
def test_a_folders_name_is_not_compiled(tmp_path, monkeypatch, mark, checked):
    folder = tmp_path / AS_SOURCE
    folder.mkdir()
    (folder / "put.h").write_text(mark + "__device__ void put(int *x) { *x = 7; }", "utf-8")
    (folder / "main.cu").write_text('#include "put.h"\n__global__ void k(int *x) { put(x); }')
    monkeypatch.chdir(folder)
    module = hk.Module.from_file(folder / "main.cu", checked=checked)
    assert result_of(module) == 7 and module["k"].resources().registers
    if checked:  # NVIDIA's assembler ends a name at any quote, escaped or not
        names = re.findall(rb"\t\.file\t.*", module.image)
        assert [name.count(b'"') for name in names] == [2, 2]


def test_line_information_for_a_cubin_refuses_a_quote(tmp_path, monkeypatch):
    (tmp_path / AS_SOURCE).mkdir()
    monkeypatch.chdir(tmp_path / AS_SOURCE)
    with pytest.raises(ValueError, match="cannot hold the quote"):
        hk.Module(FUNCTION + KERNEL, options=["-lineinfo"])["k"].resources()


def test_a_files_name_is_not_compiled():
    assert result_of(hk.Module(FUNCTION + KERNEL, file_name=AS_SOURCE)) == 7


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"options": ["-DA=1\n#error escaped"]}, "line break"),
        ({"options": ["-D", "A=1\r#error escaped"]}, "line break"),
        ({"options": ["-DA=/*", "-DB=2", "-DC=*/"]}, "opens a comment"),
        ({"options": ["-UA /*", "-DB=2", "-DC=*/"]}, "opens a comment"),
        ({"options": ['-DA=R"(', "-DB=2", '-DC=)"']}, "raw string"),
        ({"options": ["-DA=1\0-DB=2"]}, "NUL"),
        ({"headers": {AS_SOURCE: ""}}, "line break"),
        ({"instantiate": [AS_KERNEL]}, "line break"),
        ({"instantiate": ["k<1>; int escaped"]}, "one name"),
        ({"instantiate": ["k<1> /*"]}, "one name"),
    ],
)
def test_a_setting_that_would_reach_past_its_line_is_refused(settings, words):
    with pytest.raises(ValueError, match=words):
        hk.Module(KERNEL, **settings)


def test_a_define_ends_with_its_line():
    awkward = ["-DA=1\\", "-DB=//", '-DC="/*"', "-DD=/* */", "-DE=it's", '-DF=R"(")"']
    options = [option for i, first in enumerate(awkward) for option in (first, f"-DN{i}={i}")]
    source = "__device__ int seven() { return N0 + N1 + N2 + N3 + N4 + N5 - 8; }"
    assert result_of(hk.Module(source + KERNEL, options=options)) == 7


@pytest.mark.parametrize(
    "make",
    [
        lambda name: hk.Elementwise("T x", "T z", "x", name=name),
        lambda name: hk.Reduction("T x", "T", "x", "a + b", "0", name=name),
        lambda name: hk.Scan("T x", "T", "x", "a + b", "0", name=name),
        lambda name: hk.autotune(KERNEL, "k", [], grid=1, block=1, defines={name: [1]}),
    ],
)
def test_a_generated_kernel_takes_only_an_identifier(make):
    with pytest.raises(ValueError, match="no C identifier|no name for a macro"):
        make(AS_KERNEL)


def test_so_does_one_of_the_pycuda_adapter():
    from hotkiln.pycuda.elementwise import get_elwise_kernel

    with pytest.raises(ValueError, match="no name for a kernel"):
        get_elwise_kernel("float *x", "x[i] = 1", name=AS_KERNEL)


def test_a_fused_functions_name_is_not_compiled():
    def increment(x):
        return x + 1

    increment.__name__ = increment.__qualname__ = AS_KERNEL
    assert hk.fuse(increment)(hk.zeros(2)).tolist() == [1, 1]


def test_no_name_reaches_a_path_in_the_cache(tmp_path, monkeypatch):
    cache = tmp_path / "deep" / "cache"
    monkeypatch.setenv("HOTKILN_CACHE_DIR", str(cache))
    source = f'#include "../escaped.h"\n{KERNEL} // {tmp_path}'
    headers = {"../escaped.h": FUNCTION}
    hk.Module(source, file_name="../escaped.cu", headers=headers, options=["-DA=../escaped"])
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert files
    for path in files:
        assert path.parent == cache and re.fullmatch(r"[0-9a-f]{16}\.[a-z]+\.hk", path.name)


def test_a_files_name_is_text_in_a_notebook():
    module = hk.Module("#define N 1\n#define N 2\n" + FUNCTION + KERNEL, file_name="<img src=x>")
    table = ElementTree.fromstring(module._repr_html_())
    assert "<img src=x>" in "".join(table.itertext()) and table.find(".//img") is None
