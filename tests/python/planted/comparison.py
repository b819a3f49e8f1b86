"""The table of which bugs checked mode and compute-sanitizer catch."""

import collections
import contextlib
from concurrent.futures import ThreadPoolExecutor

import hotkiln as hk

from . import sanitizer
from .corpus import build
from .runner import CLEAN, NOT_RUN, Verdict, markdown

COLUMNS = ("checked mode", "compute-sanitizer", "twin, checked", "twin, compute-sanitizer")
CHECKED_BUG, SANITIZED_BUG, CHECKED_TWIN, SANITIZED_TWIN = COLUMNS
PER_PROCESS = 20  # of the cases that leave their process alive


def checked_verdicts(run, name):
    """On the bug and on its twin."""
    facts = run.facts.get(name, {})
    unfinished = Verdict("timed out") if run.timed_out else Verdict("failed", "the process died")
    if facts.get("error"):
        unfinished = Verdict("failed", facts["error"])
    if "twin" not in facts:
        return unfinished, Verdict("not run")
    twin = Verdict("failed", facts["twin"]) if facts["twin"] else CLEAN
    if not facts["raised"]:
        return Verdict("missed"), twin
    if facts["flaw"]:
        return Verdict("caught with a flaw", facts["flaw"]), twin
    return Verdict("caught", facts["raised"]), twin


def sanitizer_verdict(run, name):
    reading, facts = sanitizer.read(run.output), run.facts.get(name, {})
    if reading.finding and facts.get("launched"):
        return Verdict("caught", reading.finding.partition(" at ")[0])
    if run.timed_out:
        return Verdict("timed out")
    trouble = reading.breakdown or reading.finding or facts.get("error")
    if trouble or not run.finished(name):
        return Verdict("tool failed", trouble or "the process died")
    return Verdict("missed", "the driver reports a fault" if facts.get("raised") else "")


class Comparison:
    def __init__(self, runner, device, cases):
        self._runner, self._device, self._cases = runner, device, cases
        self._verdicts = {case.name: {} for case in cases}

    def _give(self, case, column, verdict):
        self._verdicts[case.name][column] = verdict
        self._runner.say(f"{case.name}, {column}: {verdict}")

    def _check(self, cases):
        """If a case ends its process, the rest go on in another."""
        while cases and (run := self._runner.run("checked", [case.name for case in cases])):
            begun = max(len(run.facts), 1)
            for case in cases[:begun]:
                bug, twin = checked_verdicts(run, case.name)
                self._give(case, CHECKED_BUG, bug)
                self._give(case, CHECKED_TWIN, twin)
            cases = cases[begun:]

    def _sanitize_bug(self, case):
        for _ in range(2):  # among many instances, one may fail to attach
            if run := self._runner.run("bug", [case.name], case.tool):
                verdict = sanitizer_verdict(run, case.name)
                self._give(case, SANITIZED_BUG, verdict)
                if verdict.word != "tool failed":
                    return

    def _sanitize_twins(self, cases):
        """A batch with a report is halved, to find the twin that has it."""
        names = [case.name for case in cases]
        if not (run := self._runner.run("twin", names, cases[0].tool)):
            return
        verdict = run.verdict_on_correct_code(names)
        if verdict.word in ("reported", "failed") and len(cases) > 1:
            self._sanitize_twins(cases[: len(cases) // 2])
            self._sanitize_twins(cases[len(cases) // 2 :])
        else:
            for case in cases:
                self._give(case, SANITIZED_TWIN, verdict)

    def _compile_into_the_disk_cache(self, cases):
        def compile_one(file, bug):
            with contextlib.suppress(hk.Error):  # the workers will tell
                build(file, bug, False, self._device)

        with ThreadPoolExecutor(8) as threads:
            for file in {case.file for case in cases}:
                for bug in (True, False):
                    threads.submit(compile_one, file, bug)

    def run(self):
        cases = [case for case in self._cases if not case.obstacle(self._device)]
        cases.sort(key=lambda case: not case.library)  # their imports are slow, so they go first
        submit = self._runner.pool.submit
        jobs = [submit(self._check, batch) for batch in batches(cases, lambda c: c.is_hazard)]
        self._compile_into_the_disk_cache(cases)
        jobs += [submit(self._sanitize_twins, batch) for batch in batches(cases, lambda c: c.tool)]
        jobs += [submit(self._sanitize_bug, case) for case in cases]
        for job in jobs:
            job.result()

    def _row(self, case):
        obstacle = case.obstacle(self._device)
        default = Verdict("skipped", obstacle) if obstacle else NOT_RUN
        return [self._verdicts[case.name].get(column, default) for column in COLUMNS]

    def report(self):
        """The text, and whether all is as it should be. The sanitizer may miss a bug."""
        rows = [self._row(case) for case in self._cases]
        titles = [
            f"{case.title} (CPU device; {case.tool})" if case.is_hazard else case.title
            for case in self._cases
        ]
        lines = [[title, *row] for title, row in zip(titles, rows, strict=True)]
        text, passed = markdown(["bug", *COLUMNS], lines) + "\n", True
        for column, verdicts in zip(COLUMNS, zip(*rows, strict=True), strict=True):
            counts = collections.Counter(verdict.word for verdict in verdicts)
            text += f"\n- {column}: " + ", ".join(f"{n} {word}" for word, n in counts.items())
            allowed = {"caught", "clean", "skipped"}
            passed &= set(counts) <= (allowed | {"missed"} if column == SANITIZED_BUG else allowed)
        return text, passed


def batches(cases, kind_of):
    kinds = collections.defaultdict(list)
    for case in cases:
        kinds[case.library, kind_of(case)].append(case)
    for group in kinds.values():
        for start in range(0, len(group), PER_PROCESS):
            yield group[start : start + PER_PROCESS]
