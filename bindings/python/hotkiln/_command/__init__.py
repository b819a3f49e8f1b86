"""The `hotkiln` command."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from .._errors import Error
from .._ffi import VERSION
from . import cache, compiler, doctor


def make_parser() -> argparse.ArgumentParser:
    # An abbreviation that works today would be ambiguous once there are more flags.
    parser = argparse.ArgumentParser(
        prog="hotkiln", description="CUDA kernels, compiled at run time", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"hotkiln {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="{doctor,cache,compile}")
    for command in doctor, cache, compiler:
        command.add_to(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = make_parser()
    settings, others = parser.parse_known_args(arguments)
    if "options" in settings:
        settings.options = others
    elif others:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        return int(settings.run(settings))
    except (Error, OSError, ValueError) as error:
        print(str(error).rstrip(), file=sys.stderr)
        return 1
