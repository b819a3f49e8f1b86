"""A child process: `python -m planted.worker MODE JOURNAL SECONDS NAME...`.

It appends a line of JSON to the journal at each step, so that its parent can tell how far it came
if it hangs or dies.
"""

import json
import signal
import sys
import traceback

import hotkiln as hk

from . import checks
from .cases import CASES
from .corpus import Scene
from .workloads import WORKLOADS


def attempt(check, *arguments, **keywords):
    """What went wrong, or an empty string."""
    try:
        check(*arguments, **keywords)
    except Exception as error:
        traceback.print_exc()
        return f"{type(error).__name__}: {error}"
    return ""


def run_checked(name, note):
    case = CASES[name]
    with hk.Device("cpu" if case.is_hazard else None):
        scene, fault = checks.provoke(case)
        print(f"{name}: {fault}", flush=True)
        note(raised=fault and (fault.description or str(fault)))
        problem = attempt(checks.check_report, case, scene, fault)
        problem = problem or attempt(checks.check_aftermath, case, scene)
        note(flaw=problem, twin=attempt(checks.check_twin, case, checked=True))


def run_bug(name, note):
    scene = Scene(CASES[name], bug=True, checked=False)
    hk.synchronize()
    note(launched=True)
    try:
        scene.launch()
        hk.synchronize()
    except hk.KernelFault as fault:
        note(raised=str(fault))


def run_twin(name, note):
    checks.check_twin(CASES[name], checked=False)


def run_workload(name, note):
    WORKLOADS[name]()
    hk.synchronize()


MODES = {"checked": run_checked, "bug": run_bug, "twin": run_twin, "workload": run_workload}


def main(mode, journal, seconds, *names):
    signal.alarm(int(seconds))  # even if the parent's kill does not reach this far
    for name in names:

        def note(name=name, **facts):
            with open(journal, "a") as file:
                print(json.dumps([name, facts]), file=file)

        note()
        note(error=attempt(MODES[mode], name, note))
        if mode != "bug" and attempt(hk.synchronize):
            break  # the device is lost, so the other names need a new process


if __name__ == "__main__":
    main(*sys.argv[1:])
