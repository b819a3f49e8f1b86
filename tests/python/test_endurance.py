"""Memory stays flat under load. Each run has a process of its own, whose memory is its alone."""

import subprocess
import sys

import pytest

import endurance

pytestmark = pytest.mark.unchecked  # checked mode holds freed memory back


@pytest.mark.parametrize(
    ("launches", "fits"), [(2000, 60), pytest.param(1_000_000, 10_000, marks=pytest.mark.gpu)]
)
def test_launches_and_fits_leave_memory_flat(launches, fits, device, monkeypatch):
    monkeypatch.setenv("HOTKILN_DEVICE", device.id)
    command = [sys.executable, endurance.__file__, f"--launches={launches}", f"--fits={fits}"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=400)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_leak_is_noticed(run_python):
    code = f"""
        import runpy
        import hotkiln as hk
        kept = []
        def leak():
            kept.append((hk.empty(1), b"x" * 2**20, [[] for _ in range(200)]))
        print(*runpy.run_path({endurance.__file__!r})["leaks"](leak), sep=",")
    """
    noticed = run_python(code).stdout.splitlines()[-1].split(",")
    assert {"resident bytes", "Python's blocks", "pool's live bytes"} <= set(noticed)
