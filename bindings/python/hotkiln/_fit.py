"""The pickles of fits and estimators."""

from __future__ import annotations

from typing import Any

from ._array import Array


class Fit:
    """A fit's result. It pickles its attributes, with device arrays as NumPy's."""

    _pickle_format: int

    def __getstate__(self) -> dict[str, Any]:
        on_host = {
            name: held.numpy() for name, held in vars(self).items() if isinstance(held, Array)
        }
        return {**vars(self), **on_host, "format": self._pickle_format}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.pop("format") > self._pickle_format:
            raise ValueError("this fit was pickled by a newer hotkiln: upgrade to load it")
        vars(self).update(state)
