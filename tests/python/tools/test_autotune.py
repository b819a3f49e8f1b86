"""The autotuner. Its choice is tested against the times that it reports, not against a clock."""

import os
import threading

import numpy as np
import pytest

import hotkiln as hk
from hotkiln._tuning import search

N = 100
ADD = """
__global__ void add(const float *x, float *y, int n) {
    static_assert(FLAW != 1, "a flawed variant");
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n - (FLAW == 2)) y[i] += x[i + (FLAW == 3)];
}"""


@pytest.fixture(autouse=True)
def no_memories(tmp_path, monkeypatch):
    monkeypatch.setenv("HOTKILN_CACHE_DIR", str(tmp_path / "cache"))


def arrays():
    return np.arange(1, N + 1, dtype="float32"), np.ones(N, "float32")


def tune(*args, source=ADD, **keywords):
    defaults = {"defines": {"FLAW": 0}, "block": [32, 64], "repeat": 1}
    defaults["grid"] = lambda variant: -(-N // variant.block)
    return hk.autotune(source, "add", args or (*arrays(), N), **defaults | keywords)


@pytest.mark.parametrize("place", [np.array, hk.asarray])
def test_each_flaw_is_rejected_and_the_users_arrays_are_untouched(place):
    x, y = map(place, arrays())
    with pytest.warns(RuntimeWarning, match="2 of 12 variants are rejected for differing"):
        tuned = tune(x, y, N, defines={"FLAW": range(4)}, block=[32, 64, 2048])
    outcomes = {(t.variant.FLAW, t.variant.block): t for t in tuned.trials}
    assert len(outcomes) == 12
    assert "a flawed variant" in outcomes[1, 32].rejection
    assert "wrong in 1 of 100 elements, first at [99]: 1.0 in place" in outcomes[2, 32].rejection
    assert "past the end of x" in outcomes[3, 64].rejection
    assert "limit" in outcomes[0, 2048].rejection
    timed = {key: t.time_ms for key, t in outcomes.items() if t.rejection is None}
    assert timed.keys() == {(0, 32), (0, 64)}
    assert tuned.time_ms == timed[0, tuned.variant.block] == min(timed.values())

    np.testing.assert_array_equal([np.asarray(x), np.asarray(y)], arrays())
    tuned(x, y, N)
    np.testing.assert_array_equal(np.asarray(y), sum(arrays()))


def test_expected_overrules_a_wrong_first_variant():
    tuned = tune(defines={"FLAW": [2, 0]}, expected={1: sum(arrays())})
    assert [trial.rejection is None for trial in tuned.trials] == [False, False, True, True]


def test_a_first_variant_that_is_outvoted_is_not_trusted():
    with pytest.raises(ValueError, match="2 variants agree on another output.*expected="):
        tune(block=[64, 50, 25], grid=lambda variant: N // variant.block)


@pytest.mark.filterwarnings("ignore:.*rejected for differing")
def test_neither_padding_nor_a_small_update_hides_a_flaw():
    x, y = arrays()
    small = tune(x * 2e-7, y, N, defines={"FLAW": [0, 2]}, block=32)
    x[:70], x[-1] = 1e30, 0.5
    padded = tune(x, 0 * y, N, defines={"FLAW": [0, 2]}, block=32)
    assert small.trials[1].rejection and padded.trials[1].rejection


def test_copies_are_as_aligned_as_the_users_arrays():
    source = """__global__ void add(float *y) {
        if (WIDE) *(float4 *)y = make_float4(1, 1, 1, 1); else y[threadIdx.x] = 1;
    }"""
    y = hk.zeros(8, "float32")
    settings = {"source": source, "defines": {"WIDE": [0, 1]}, "block": 4, "grid": 1}
    assert tune(y[:4], **settings).trials[1].rejection is None
    assert "misaligned" in tune(y[1:5], **settings).trials[1].rejection


def test_globals_values_and_arrays_of_no_dimension():
    source = "__constant__ float c; __global__ void add(float *y, float2 v) { *y += c * v.y; }"
    y, vector = np.zeros((), "float32"), np.float32([0, 3])

    def prepare(module):
        module.global_array("c", "float32").assign(2)

    tuned = tune(y, vector, source=source, block=1, grid=1, prepare=prepare, expected={0: 6})
    assert y == 0
    tuned(y, vector)
    assert y == 6


def test_a_define_with_no_effect_is_pointed_out():
    with pytest.warns(RuntimeWarning, match="every value of FALW") as caught:
        tune(defines={"FLAW": [0, 1], "FALW": [1, 2]}, block=32)
    assert len(caught) == 1


def test_every_run_starts_from_the_given_content():
    source = """__global__ void add(int *count) { assert(*count == 0); *count += 1; }"""
    tuned = tune(np.zeros(1, "int32"), source=source, block=1, grid=1, repeat=5)
    assert tuned.trials[0].rejection is None


def test_one_array_given_twice_stays_one():
    x, _ = arrays()
    source = "__global__ void add(float *a, float *b) { *a += 1; *b *= 3; }"
    tuned = tune(x[:1], x[:1], source=source, block=1, grid=1, expected={0: [6.0]})
    assert tuned.trials[0].rejection is None
    with pytest.raises(ValueError, match=r"args\[0\] and args\[1\] overlap"):
        tune(x[:60], x[40:], 60)


@pytest.mark.filterwarnings("ignore:.*rejected for differing")
def test_tolerances():
    source = "__global__ void add(float *y) { y[0] = 1 + ERROR; y[1] = NAN; y[2] = 1e30f; }"

    def accepted(**keywords):
        defines = {"ERROR": [0, "1e-6f", "1e-2f", "NAN"]}
        y = np.zeros(8, "float32")
        tuned = tune(y, source=source, defines=defines, block=1, grid=1, checked=False, **keywords)
        return [trial.rejection is None for trial in tuned.trials]

    assert accepted() == [True, True, False, False]
    assert accepted(rtol=0) == [True, False, False, False]
    assert accepted(atol=0.1) == [True, True, True, False]


def test_shapes_come_from_lists_functions_and_a_filter():
    tuned = tune(
        block=[(0, 1), (32, 1), (64, 1), (128, 1)],
        grid=lambda variant: -(-N // variant.block[0]),
        shared=[0, 256],
        where=lambda variant: variant.block[0] and variant.grid > 1,
    )
    shapes = [(t.variant.block[0], t.variant.grid, t.variant.shared) for t in tuned.trials]
    assert shapes == [(32, 4, 0), (32, 4, 256), (64, 2, 0), (64, 2, 256)]
    x, y = np.ones(1000, "float32"), np.zeros(1000, "float32")
    with pytest.raises(ValueError, match="pass the grid="):
        tuned(x, y, 1000)
    tuned(x, y, 1000, grid=32)
    assert y.all()


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_variants_compile_at_the_same_time(monkeypatch):
    meeting = threading.Barrier(2, timeout=60)

    class CompiledTogether(hk.Module):
        def __init__(self, *args, **keywords):
            if threading.current_thread() is not threading.main_thread():
                meeting.wait()
            super().__init__(*args, **keywords)

    monkeypatch.setattr(search, "Module", CompiledTogether)
    assert tune(defines={"FLAW": [0, 2]}, expected={1: sum(arrays())}).variant.FLAW == 0


def test_the_winner_is_remembered_for_a_problem_and_a_device(run_python):
    first, again = tune(), tune()
    assert (first.remembered, again.remembered) == (False, True)
    assert (again.variant, again.trials) == (first.variant, first.trials)
    assert not tune(remember=False).remembered
    assert not tune(*arrays(), N - 1).remembered
    assert not tune(block=[32]).remembered

    code = f"""
        import numpy as np, hotkiln as hk
        args = np.ones({N}, "float32"), np.ones({N}, "float32"), {N}
        print(hk.autotune({ADD!r}, "add", args, defines={{"FLAW": 0}}, block=[32, 64],
                          grid=lambda v: -(-{N} // v.block)).remembered)"""
    assert run_python(code).stdout == "True\n"
    other = "75" if first.kernel.device.sm != 75 else None
    if first.kernel.device.hardware_sm > 75:
        assert run_python(code, {"HOTKILN_ARCH": other}).stdout == "False\n"


def test_an_edited_header_is_tuned_again(tmp_path):
    header = tmp_path / "flaw.h"
    settings = {"source": f'#include "flaw.h"\n{ADD}', "include_dirs": [tmp_path], "defines": {}}
    remembered = []
    for flaw in 0, 0, 2:
        header.write_text(f"#define FLAW {flaw}\n")
        remembered.append(tune(**settings).remembered)
    assert remembered == [False, True, False]


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"defines": {"FLAW": 1}}, ValueError, "(?s)all 2 variants of add.*a flawed variant"),
        ({"defines": {"A B": 1}}, ValueError, "no name for a macro"),
        ({"defines": {"FLAW": "0\n#error"}}, ValueError, "one line"),
        ({"defines": {"FLAW": []}}, ValueError, "FLAW has no value"),
        ({"defines": {"FLAW": [None]}}, TypeError, "number or text"),
        ({"defines": dict.fromkeys("ABCD", range(100))}, ValueError, "combinations"),
        ({"defines": {"FLAW": range(3000)}}, ValueError, "over 4096 variants"),
        ({"where": lambda _: False}, ValueError, "leaves no variant"),
        ({"block": [32.0]}, TypeError, "block must be an integer"),
        ({"expected": {2: [1]}}, ValueError, r"args\[2\], which is no array"),
        ({"expected": {1: [1]}}, ValueError, "has the shape"),
        ({"grid": 0}, ValueError, "changes no array"),
    ],
)
def test_refusals(keywords, error, words):
    with pytest.raises(error, match=words):
        tune(**keywords)


def test_bad_arguments_are_refused():
    x, y = map(hk.asarray, arrays())
    with pytest.raises(TypeError, match="is given 2 arguments"):
        tune(x, N)
    with pytest.raises(TypeError, match="raw address"):
        tune(x, y.address, N)
    with pytest.raises(ValueError, match="float64"):
        tune(np.ones(N), y, N)
    assert y.tolist() == [1] * N
