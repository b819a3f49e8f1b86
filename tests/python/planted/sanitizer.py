"""Starting compute-sanitizer, and reading what it prints."""

import itertools
import os
import re
import shutil
from dataclasses import dataclass

PREFIX = "========= "
SUMMARY = re.compile(r"(?:ERROR|RACECHECK) SUMMARY: (\d+) (?:error|hazard)")
BREAKDOWN = re.compile(
    "Internal Sanitizer|not supported|No attachable process|terminated before first"
    "|Could not |Failed to |couldn't find"
)
NO_FINDING = re.compile(
    "COMPUTE-SANITIZER|SUMMARY|Program hit|Target application|process didn't terminate"
)

_starts = itertools.count(os.getpid() * 100)


def find():
    home = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    folders = [os.environ.get("PATH", ""), f"{home}/bin", f"{home}/compute-sanitizer"]
    return shutil.which("compute-sanitizer", path=os.pathsep.join(folders))


def command(program, tool):
    """The tool's default checks. A failed API call is no finding: it follows any fault."""
    port = 49152 + 10 * (next(_starts) % 1500)  # each instance tries ten ports from its base
    options = ["--tool", tool, "--port", str(port), "--launch-timeout", "60"]
    options += ["--show-backtrace", "device", "--print-limit", "10"]
    if tool == "memcheck":
        options += ["--report-api-errors", "no"]
    if tool == "racecheck":
        options += ["--racecheck-num-workers", "2"]  # by default it takes every core
    return [program, *options]


@dataclass(frozen=True)
class Reading:
    finding: str | None  # the headline of the first report
    breakdown: str | None  # why the lack of a finding proves nothing


def read(output):
    lines = [line.partition(PREFIX)[2] for line in output.splitlines() if PREFIX in line]
    count = next((int(match[1]) for match in map(SUMMARY.search, lines) if match), None)
    headlines = [line for line in lines if line[:1].strip() and not NO_FINDING.search(line)]
    located = [
        line
        for line, following in itertools.pairwise(lines)
        if line in headlines and re.match(r"\s+(at|by thread|and \w+ access at) ", following)
    ]
    if located:
        return Reading(located[0], None)
    if breakdown := next(filter(BREAKDOWN.search, lines), None):
        return Reading(None, breakdown)
    if count is None:
        return Reading(None, "it printed no summary")
    if count and not headlines:
        return Reading(None, "it counted errors that it did not describe")
    return Reading(headlines[0] if count else None, None)
