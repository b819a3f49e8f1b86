"""The IPython extension."""

from __future__ import annotations

from typing import Any

from .cells import run_cell
from .printing import CellPrinting


def load(shell: Any) -> None:
    def cuda(line: str, cell: str) -> None:
        run_cell(shell, line, cell)

    cuda.__doc__ = run_cell.__doc__
    shell.register_magic_function(cuda, magic_kind="cell")
    if not hasattr(shell, "_hotkiln_printing"):  # %reload_ext comes here again
        shell._hotkiln_printing = CellPrinting(shell)
