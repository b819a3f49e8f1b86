import pytest

import hotkiln as hk

from . import checks
from .cases import CASES
from .corpus import marked_lines

pytestmark = pytest.mark.filterwarnings("ignore:unchecked in kernel")

NEED_HEADERS = ("grid_sync.cu", "wmma.cu")


def parameter(case):
    marks = [pytest.mark.gpu] if case.library else []
    marks += [pytest.mark.cuda_headers] if case.file in NEED_HEADERS else []
    return pytest.param(case, id=case.name, marks=marks)


@pytest.mark.parametrize("case", [parameter(case) for case in CASES.values()])
def test_a_bug_is_reported_and_its_twin_then_works(case, device):
    with hk.Device("cpu") if case.is_hazard else device as chosen:
        if obstacle := case.obstacle(chosen):
            pytest.skip(obstacle)
        scene, fault = checks.provoke(case)
        checks.check_report(case, scene, fault)
        checks.check_aftermath(case, scene)
        checks.check_twin(case, checked=True)


def suits_a_debug_build(case):
    is_compiled_away = case.name == "constant_pair"  # it reads the two floats one by one
    return not (case.is_hazard or case.library or case.file in NEED_HEADERS or is_compiled_away)


@pytest.mark.parametrize("case", [parameter(c) for c in CASES.values() if suits_a_debug_build(c)])
def test_a_debug_build_is_checked_too(case):
    """Its PTX has generic pointers and inlines nothing, so the report may name less."""
    with hk.Device("cpu") as cpu:
        if obstacle := case.obstacle(cpu):
            pytest.skip(obstacle)
        scene, fault = checks.provoke(case, "-G")
        assert fault, "the launch raised nothing"
        assert (fault.kind, fault.line) == (
            case.report["kind"],
            marked_lines(case.name)["fault"][1],
        )
        checks.check_aftermath(case, scene)
        checks.check_twin(case, "-G", checked=True)
