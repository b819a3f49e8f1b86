"""The flags of commands, and the environment variables."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path


def flags(command: str, parser: argparse.ArgumentParser) -> Iterator[tuple[str, str]]:
    yield command, "command"
    places = [action for action in parser._actions if not action.option_strings]
    for action in parser._actions:
        if isinstance(action.choices, dict):
            for name, its_parser in action.choices.items():
                yield from flags(f"{command} {name}", its_parser)
            continue
        takes = "flag" if action.nargs == 0 else "value"
        if isinstance(action, argparse._AppendAction):
            takes = "values"
        is_required = action.required if action.option_strings else action.nargs is None
        default = f", by default {action.default}" if action.choices and action.default else ""
        for name in action.option_strings or [f"argument {places.index(action) + 1}"]:
            key = f"{command} {name}"
            yield key, f"{'required' if is_required else 'optional'} {takes}{default}"
            yield from ((f"{key} = {choice}", "choice") for choice in action.choices or ())


def variables(folders: list[Path]) -> set[str]:
    """Those of hotkiln and of PyCUDA that the sources name."""
    files = (path for folder in folders for path in folder.rglob("*"))
    texts = (path.read_text(encoding="utf-8") for path in files if path.suffix in (".c", ".py"))
    pattern = r'"((?:HOTKILN|PYCUDA)_[A-Z_]+|CUDA_DEVICE)"'
    return {name for text in texts for name in re.findall(pattern, text)}
