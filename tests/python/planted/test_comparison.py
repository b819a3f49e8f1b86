"""The programs that run compute-sanitizer, with a stand-in for it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from . import sanitizer
from .comparison import sanitizer_verdict
from .runner import Run

BAD_READ = "Invalid __global__ read of size 8 bytes"
LOCATED = [BAD_READ, "    at softmax_loss(float *)+0x70 in indexing.cu:12"]
RACE = "Warning: Race reported between Write access at f()+0x10 in a.cu:3"
FINISHED = {"launched": True, "error": ""}

# Runs the worker on the CPU device. Then it finds a fault in `trap` alone.
STAND_IN = f"""#!{sys.executable}
import subprocess, sys
worker = sys.argv[sys.argv.index("-m") - 1 :]
print("========= COMPUTE-SANITIZER", flush=True)
subprocess.run(worker)
found = "bug" in worker and "trap" in worker
if found:
    print("========= Trace/breakpoint trap\\n=========     at trap()+0x20")
print(f"========= ERROR SUMMARY: {{int(found)}} errors")
"""


def printed(*lines):
    return "".join(f"{sanitizer.PREFIX}{line}\n" for line in ["COMPUTE-SANITIZER", *lines])


@pytest.mark.parametrize(
    ("lines", "facts", "timed_out", "word"),
    [
        ([*LOCATED, "", "ERROR SUMMARY: 1 error"], FINISHED, False, "caught"),
        (LOCATED, {"launched": True}, True, "caught"),
        ([RACE, "    and Read access at f()+0x20 [4 hazards]"], FINISHED, False, "caught"),
        ([RACE, "RACECHECK SUMMARY: 1 hazard displayed"], FINISHED, False, "caught"),
        (["ERROR SUMMARY: 0 errors"], FINISHED, False, "missed"),
        (["RACECHECK SUMMARY: 0 hazards displayed (0 errors)"], FINISHED, False, "missed"),
        ([], {"launched": True}, True, "timed out"),
        ([], FINISHED, False, "tool failed"),
        (["ERROR SUMMARY: 0 errors"], {}, False, "tool failed"),
        ([*LOCATED, "ERROR SUMMARY: 1 error"], {"error": "in the set-up"}, False, "tool failed"),
        (["Error: Device not supported", "ERROR SUMMARY: 1 error"], FINISHED, False, "tool failed"),
        (
            ["Program hit CUDA_ERROR_ASSERT", "ERROR SUMMARY: 1 error"],
            FINISHED,
            False,
            "tool failed",
        ),
    ],
)
def test_verdicts(lines, facts, timed_out, word):
    run = Run(printed(*lines), timed_out, {"case": facts})
    assert sanitizer_verdict(run, "case").word == word


def test_a_twin_is_clean_only_if_it_ran_to_its_end():
    quiet = printed("ERROR SUMMARY: 0 errors")
    for output, facts, word in [
        (quiet, {"error": ""}, "clean"),
        (quiet, {"error": "a result is wrong"}, "failed"),
        (quiet, {}, "failed"),
        (printed(*LOCATED), {"error": ""}, "reported"),
        ("", {"error": ""}, "tool failed"),
    ]:
        assert Run(output, facts={"twin": facts}).verdict_on_correct_code(["twin"]).word == word


def test_the_table(tmp_path):
    stand_in = tmp_path / "compute-sanitizer"
    stand_in.write_text(STAND_IN)
    stand_in.chmod(0o755)
    options = ["--sanitizer", stand_in, "--output", tmp_path, "--only", "trap", "view_end"]
    result = subprocess.run(
        [sys.executable, "-m", "planted", *options],
        cwd=Path(__file__).parents[1],
        env={**os.environ, "HOTKILN_DEVICE": "cpu"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    rows = [line.split(" | ")[1:] for line in result.stdout.splitlines() if line.startswith("| ")]
    words = [[cell.split(":")[0].strip(" |") for cell in row] for row in rows[2:]]
    assert words == [["caught", "caught", "clean", "clean"], ["caught", "missed", "clean", "clean"]]
    assert (tmp_path / "bugs.md").read_text() == result.stdout
    assert "Trace/breakpoint trap" in (tmp_path / "bugs.log").read_text()
