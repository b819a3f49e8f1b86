"""Run from tests/python, as `python -m differential COMMAND`. See docs/cpu-device.md."""

import argparse
import sys

import numpy as np

import hotkiln as hk

from . import agreement, corpus

GPU_NAME = "name of the GPU"


def dump(arguments):
    """Run the corpus on the GPU and save every result."""
    gpu = hk.Device("gpu")
    saved, problems = {GPU_NAME: gpu.name}, []
    for suite in chosen_suites(arguments):
        for name, outcome in corpus.run(suite, gpu).items():
            if isinstance(outcome, Exception):
                problems.append(f"{name}: {outcome}")
            else:
                saved[name] = outcome
    np.savez_compressed(arguments.file, **saved)
    return problems


def record(arguments):
    """Turn a dump into the compact record that the tests use, then compare."""
    saved = np.load(arguments.file)
    cases = [case for suite in corpus.suites().values() for case in suite.cases]
    agreement.write_record(str(saved[GPU_NAME]), cases, saved)
    return compare(arguments)


def compare(arguments):
    """Run the corpus on the CPU device and show where it differs from a dump."""
    saved, cpu = np.load(arguments.file), hk.Device("cpu")
    for suite in chosen_suites(arguments):
        outcomes = corpus.run(suite, cpu)
        for case in suite.cases_for(cpu):
            gpu = saved.get(case.name, LookupError("not in the dump"))
            yield agreement.mismatches(case, outcomes[case.name], gpu)


def check(arguments):
    """Run the corpus on the CPU device and show where it differs from the compact record."""
    cpu = hk.Device("cpu")
    for suite in chosen_suites(arguments):
        yield from agreement.check_against_record(suite.cases_for(cpu), corpus.run(suite, cpu))


def chosen_suites(arguments):
    return [corpus.suites()[name] for name in arguments.suite or corpus.suites()]


def main():
    parser = argparse.ArgumentParser(prog="python -m differential")
    commands = parser.add_subparsers(required=True)
    for command in (dump, record, compare, check):
        options = commands.add_parser(command.__name__, help=command.__doc__)
        options.set_defaults(command=command, suite=None)
        if command is not check:
            options.add_argument("file", help="an .npz file")
        if command is not record:
            options.add_argument("--suite", nargs="+", choices=corpus.suites())
    arguments = parser.parse_args()
    problems = [problem for problem in arguments.command(arguments) if problem]
    print(*problems, f"{len(problems)} cases failed", sep="\n")
    return bool(problems)


sys.exit(main())
