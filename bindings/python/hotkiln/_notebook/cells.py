"""The %%cuda cell."""

from __future__ import annotations

import argparse
import builtins
import keyword
import re
import shlex
import sys
from collections import Counter
from typing import Any, NoReturn

from .._errors import CompileError
from .._kernel import Kernel
from .._module import Module


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise sys.modules["IPython.core.error"].UsageError(f"%%cuda: {message}; see %%cuda?")


def _is_variable(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("--checked", action="store_true")
    parser.add_argument("--instantiate", action="append", default=[])
    parser.add_argument("--module")
    parser.add_argument("--source")
    return parser


def _read_line(line: str) -> tuple[argparse.Namespace, list[str]]:
    parser = make_parser()
    try:
        words = shlex.split(line)
    except ValueError as error:
        parser.error(str(error).lower())
    settings, options = parser.parse_known_args(words)
    for name in settings.module, settings.source:
        if name is not None and not _is_variable(name):
            parser.error(f"{name!r} is no name for a variable")
    return settings, options


def _bare_name(name: str) -> str:
    qualified = re.split(r"[<(]", name.replace("(anonymous namespace)", ""))[0]
    return qualified.rpartition("::")[2]


def _variables(module: Module) -> dict[str, str | None]:
    """The variable for each kernel, if its bare name is its alone and hides nothing of Python."""
    bare = {name: _bare_name(name) for name in module}
    uses = Counter(bare.values())
    return {
        name: word
        if uses[word] == 1 and _is_variable(word) and word not in vars(builtins)
        else None
        for name, word in bare.items()
    }


def _cell_name(shell: Any) -> str:
    """IPython's history has the running cell already, which its execution_count may not."""
    return f"Cell In[{len(shell.user_ns.get('In', [''])) - 1}]"


def run_cell(shell: Any, line: str, cell: str) -> None:
    """Compiles the cell as CUDA C++, and defines a variable for each of its kernels.

    %%cuda [--checked] [--instantiate TEMPLATE]... [--module NAME] [--source NAME] [OPTION...]

      --checked      a stray access raises KernelFault, which names its line
      --instantiate  a template kernel to compile, such as "scale<float>"
      --module       also keeps the Module in that variable
      --source       also keeps the text in that variable, as for hotkiln.autotune
      OPTION         as for nvcc, such as -DN=4 or --use_fast_math
    """
    settings, options = _read_line(line)
    source = "\n" + cell  # the first line is the magic's
    if settings.source:  # first, since a source to tune may lack its macros
        shell.push({settings.source: source})
    try:
        module = Module(
            source,
            file_name=_cell_name(shell),
            options=options,
            instantiate=settings.instantiate,
            checked=settings.checked,
        )
    except CompileError as error:
        lines = [f"CompileError: {error}"]
        error._render_traceback_ = lambda: lines  # type: ignore[attr-defined]
        raise
    print(module.log, end="", file=sys.stderr)

    variables = _variables(module)
    defined: dict[str, object] = {word: module[name] for name, word in variables.items() if word}
    if settings.module:
        defined[settings.module] = module
    for word in {_bare_name(name) for name in variables} - defined.keys():
        if isinstance(shell.user_ns.get(word), Kernel):  # or the old code would run on
            del shell.user_ns[word]
    shell.push(defined)
    unnamed = ", ".join(name for name, word in variables.items() if not word)
    if unnamed and not settings.module:
        advice = "add `--module NAME`, and use NAME[kernel]"
        print(f"No variable is defined for {unnamed}: {advice}.", file=sys.stderr)
    elif not variables and not (settings.module or settings.source):
        print("The cell has no kernel. A template needs --instantiate.", file=sys.stderr)
