"""The CPU device against a GPU, and against what a GPU once gave."""

import functools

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


@pytest.mark.gpu
@pytest.mark.parametrize("name", SUITES)
def test_agrees_with_the_gpu(name, device):
    suite = corpus.suites()[name]
    cpu, gpu = cpu_outcomes(name), corpus.run(suite, device)
    cases = suite.cases_for(device)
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
