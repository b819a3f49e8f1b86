"""The CPU device against a GPU, and against what a GPU once gave."""

import dataclasses
import functools
import os
from pathlib import Path

import numpy as np
import pytest

import hotkiln as hk

from . import agreement, corpus
from .cases import Bound, instruction
from .operands import encode

SUITES = [
    pytest.param(name, marks=[pytest.mark.cuda_headers] if suite.needs_headers else [])
    for name, suite in corpus.suites().items()
]


@functools.cache
def cpu_outcomes(name):
    return corpus.run(corpus.suites()[name], hk.Device("cpu"))


def fail_on_any(reports):
    problems = [report for report in reports if report]
    if problems:
        pytest.fail("\n".join([f"{len(problems)} cases disagree", *problems]), pytrace=False)


def check_in_child(run_python, settings, *names):
    code = f"""
        import runpy, sys
        sys.argv[1:] = ["check", "--suite", *{names}]
        runpy.run_module("differential")
    """
    run_python(code, settings, cwd=Path(__file__).parents[1])


@pytest.mark.parametrize("name", SUITES)
def test_agrees_with_the_record(name, run_python):
    cases = corpus.suites()[name].cases_for(hk.Device("cpu"))
    fail_on_any(agreement.check_against_record(cases, cpu_outcomes(name)))
    # Now that the suite is compiled: the portable code, with warps and blocks in another order.
    check_in_child(run_python, {"HOTKILN_CPU_SIMD": 0, "HOTKILN_CPU_SEED": 7}, name)


def test_the_record_has_every_case():
    record = agreement.read_record()
    if record["unrecorded"]:
        pytest.skip(f"no GPU result is recorded for: {'; '.join(record['unrecorded'])}")
    names = [case.name for suite in corpus.suites().values() for case in suite.cases]
    assert list(record["results"]) == names


@pytest.mark.parametrize("name", ["add.rz.f32", "ex2.approx.f32"])
def test_the_record_notices_a_wrong_result(name):
    case = next(case for case in corpus.suites()["float"].cases if case.name == name)
    results = corpus.run(corpus.Suite([case]), hk.Device("cpu"))[name]
    assert agreement.check_against_record([case], {name: results}) == [""]
    results[0, 2] += np.uint64(8)
    assert name in agreement.check_against_record([case], {name: results})[0]


@pytest.mark.cuda_headers
def test_code_for_sm_75_agrees_with_the_record(run_python):
    """CUDA's headers give these suites other instructions there."""
    check_in_child(run_python, {"HOTKILN_ARCH": 75}, "half", "wmma", "groups", "libcudacxx")


def without_two_nans(case):
    """Which of two NaNs a sum of doubles keeps depends on how ptxas orders them, and the checks
    can change that."""
    if case.operands != ("f64", "f64") or case.results != ("f64",) or not case.body:
        return case
    return dataclasses.replace(case, where=lambda a, b: case.defined & ~(np.isnan(a) & np.isnan(b)))


@pytest.mark.gpu
@pytest.mark.parametrize("name", SUITES)
def test_agrees_with_the_gpu(name, device):
    suite = corpus.suites()[name]
    cases = suite.cases_for(device)
    if not cases:
        pytest.skip("the corpus needs sm_75")
    cpu, gpu = cpu_outcomes(name), corpus.run(suite, device)
    if os.environ.get("HOTKILN_CHECKED") == "1":
        cases = map(without_two_nans, cases)
    fail_on_any(agreement.mismatches(case, cpu[case.name], gpu[case.name]) for case in cases)


@pytest.mark.parametrize(
    ("bound", "cpu", "gpu", "agrees"),
    [
        (None, 0.0, -0.0, False),
        (None, 1.0, 1 + 2**-23, False),
        (Bound(ulps=2), 1.0, 1 + 2 * 2**-23, True),
        (Bound(ulps=2), 1.0, 1 + 3 * 2**-23, False),
        (Bound(ulps=2), 2.0**-149, -(2.0**-149), True),
        (Bound(ulps=2), 1.0, -1.0, False),
        (Bound(absolute=0.5), 0.25, -0.25, True),
        (Bound(absolute=0.5), 0.25, -0.5, False),
        (Bound(ulps=2**30), np.inf, np.nan, False),
        (Bound(), np.nan, -np.nan, True),
    ],
)
def test_a_bound_admits_what_it_states_and_no_more(bound, cpu, gpu, agrees):
    case = instruction("sqrt.approx.f32", "f32 <- f32", bound=bound, threads=1)
    report = agreement.mismatches(case, encode("f32", [[cpu]]), encode("f32", [[gpu]]))
    assert (report == "") == agrees
