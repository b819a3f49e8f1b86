"""Runs workers side by side, each within a time limit, and keeps what they print."""

import contextlib
import json
import math
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from . import sanitizer

SETTINGS = {
    "CUDA_DEVICE_MAX_CONNECTIONS": "1",  # fewer queues to set up in each new context
    "OPENBLAS_NUM_THREADS": "1",
}


@dataclass(frozen=True)
class Verdict:
    word: str
    detail: str = ""

    def __str__(self):
        detail = " ".join(self.detail.split()).replace("|", "\\|")[:200]
        return f"{self.word}: {detail}" if detail else self.word


NOT_RUN = Verdict("not run", "the time was up")
CLEAN = Verdict("clean")


@dataclass
class Run:
    output: str = ""
    timed_out: bool = False
    facts: dict = field(default_factory=dict)  # from the journal, for each name that was begun

    def finished(self, name):
        return "error" in self.facts.get(name, ())

    def verdict_on_correct_code(self, names):
        reading = sanitizer.read(self.output)
        errors = [facts["error"] for facts in self.facts.values() if facts.get("error")]
        if reading.finding:
            return Verdict("reported", reading.finding)
        if self.timed_out:
            return Verdict("timed out")
        if reading.breakdown:
            return Verdict("tool failed", reading.breakdown)
        if errors or not all(map(self.finished, names)):
            return Verdict("failed", errors[0] if errors else "the process died")
        return CLEAN


class Runner:
    def __init__(self, options, device, log):
        self.pool = ThreadPoolExecutor(options.jobs)
        self._options, self._log, self._lock = options, log, threading.Lock()
        self._started = time.monotonic()
        self._environment = {**os.environ, **SETTINGS, "HOTKILN_DEVICE": device.id}
        self._environment.pop("HOTKILN_CHECKED", None)
        folders = [Path(__file__).parents[1], *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
        self._environment["PYTHONPATH"] = os.pathsep.join(
            os.path.abspath(folder) for folder in folders if folder
        )

    @property
    def elapsed(self):
        return time.monotonic() - self._started

    def say(self, line):
        with self._lock:
            print(f"[{self.elapsed:5.1f} s] {line}", file=sys.stderr, flush=True)
            print(f"[{self.elapsed:5.1f} s] {line}", file=self._log, flush=True)

    def run(self, mode, names, tool=None, **settings):
        """A worker's Run, under that tool of the sanitizer if one is given. None if time is up."""
        begun = self.elapsed
        seconds = min(self._options.timeout, self._options.budget - begun)
        if seconds < 1:
            return None
        command = sanitizer.command(self._options.sanitizer, tool) if tool else []
        with tempfile.TemporaryDirectory() as folder:
            journal, output = Path(folder, "journal"), Path(folder, "output")
            journal.touch()
            alarm = str(math.ceil(seconds) + 2)
            command += [sys.executable, "-m", "planted.worker", mode, str(journal), alarm, *names]
            run = Run(timed_out=self._wait(command, settings, output, seconds))
            run.output = output.read_text(errors="replace")
            for line in journal.read_text().split("\n")[:-1]:  # a kill may cut the last one short
                name, facts = json.loads(line)
                run.facts.setdefault(name, {}).update(facts)
        with self._lock:
            heading = f"\n### {begun:.1f} to {self.elapsed:.1f} s: {' '.join(command)}"
            print(heading, run.output, run.facts, sep="\n", file=self._log, flush=True)
        return run

    def _wait(self, command, settings, output, seconds):
        """Whether it timed out. The output is a file, since a pipe would wait for grandchildren."""
        with output.open("w") as file:
            child = subprocess.Popen(
                command,
                env=self._environment | settings,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        try:
            child.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(2)
            return True
        return False


def markdown(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)
