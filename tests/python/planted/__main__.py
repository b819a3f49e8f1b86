"""Checked mode beside compute-sanitizer, on a GPU. Run from tests/python.

  python -m planted            which of the planted bugs each catches
  python -m planted builtins   the built-in kernels under memcheck and racecheck

The Markdown table goes to stdout, and each verdict to stderr as it comes.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import hotkiln as hk

from . import sanitizer
from .cases import CASES
from .comparison import Comparison
from .reach import unreached
from .runner import CLEAN, NOT_RUN, Runner, Verdict, markdown
from .workloads import TOO_LARGE_FOR_RACECHECK, WORKLOADS

TOOLS = ("memcheck", "racecheck")
TOO_LARGE = Verdict("skipped", "too large")


def bugs(runner, device, names):
    comparison = Comparison(runner, device, [CASES[name] for name in names])
    comparison.run()
    return comparison.report()


def builtins(runner, device, names):
    logs = []

    def sanitize(name, tool):
        if tool == "racecheck" and name in TOO_LARGE_FOR_RACECHECK:
            return TOO_LARGE
        run = runner.run("workload", [name], tool, HOTKILN_LOG="debug")
        verdict = run.verdict_on_correct_code([name]) if run else NOT_RUN
        if run:
            logs.append((name, run.output))
        runner.say(f"{name}, {tool}: {verdict}")
        return verdict

    slowest_first = [(name, tool) for tool in reversed(TOOLS) for name in reversed(names)]
    jobs = {job: runner.pool.submit(sanitize, *job) for job in slowest_first}
    rows = [[name, *(jobs[name, tool].result() for tool in TOOLS)] for name in names]
    missed = list(unreached(logs, device.sm))
    text = markdown(["workload", *TOOLS], rows)
    text += f"\n\nBuilt-in kernels that no workload reached: {', '.join(missed) or 'none'}."
    is_complete = not missed or set(names) < set(WORKLOADS)
    return text, is_complete and all(job.result() in (CLEAN, TOO_LARGE) for job in jobs.values())


COMMANDS = {"bugs": (bugs, CASES), "builtins": (builtins, WORKLOADS)}


def parse_options():
    parser = argparse.ArgumentParser(
        "python -m planted", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("command", nargs="?", choices=COMMANDS, default="bugs")
    add("--only", nargs="+", metavar="NAME", help="these cases or workloads")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="processes at a time")
    add("--timeout", type=float, default=30, metavar="SECONDS", help="for one process (30)")
    add("--budget", type=float, default=90, metavar="SECONDS", help="for all of them (90)")
    add(
        "--output", type=Path, metavar="DIR", help="saves COMMAND.md, and all output in COMMAND.log"
    )
    add("--sanitizer", default=sanitizer.find(), metavar="PROGRAM")
    options = parser.parse_args()
    known = COMMANDS[options.command][1]
    if unknown := set(options.only or ()) - set(known):
        parser.error(f"unknown: {', '.join(unknown)}; choose from {', '.join(known)}")
    if not (options.sanitizer and shutil.which(options.sanitizer)):
        parser.error("compute-sanitizer was not found: give its path with --sanitizer")
    return options


def main():
    options = parse_options()
    command, known = COMMANDS[options.command]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("HOTKILN_CHECKED", None)
        os.environ.setdefault("HOTKILN_CACHE_DIR", scratch)
        folder = options.output or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        device = hk.Device()
        with (folder / f"{options.command}.log").open("w") as log:
            runner = Runner(options, device, log)
            table, passed = command(runner, device, options.only or list(known))
        text = f"{device.name}, in {runner.elapsed:.0f} s\n\n{table}\n"
        (folder / f"{options.command}.md").write_text(text)
    print(text, end="")
    return 0 if passed else 1


sys.exit(main())
