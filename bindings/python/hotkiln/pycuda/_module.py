"""Loaded device code."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np

import hotkiln as hk

from ._context import current_device
from ._errors import LogicError, attempt, translate
from ._function import Function
from ._unsupported import refuse_textures

MessageHandler: TypeAlias = "Callable[[bool, str, str], object] | None"


class Module:
    """Kernels and their variables, on a device."""

    def __init__(self, module: hk.Module) -> None:
        self._module = module
        self._functions: dict[str | bytes, Function] = {}

    def get_function(self, name: str | bytes) -> Function:
        """A kernel by its name in the source, or by its mangled one."""
        if name not in self._functions:
            self._functions[name] = Function(attempt(self._module.__getitem__, os.fsdecode(name)))
        return self._functions[name]

    def get_global(self, name: str | bytes) -> tuple[int, int]:
        """The address and size of a __device__ or __constant__ variable."""
        array = attempt(self._module.global_array, os.fsdecode(name), np.uint8)
        return array.address, array.nbytes

    get_texref = get_surfref = staticmethod(refuse_textures)


@contextmanager
def reporting_to(handler: MessageHandler) -> Iterator[None]:
    """Tells the handler whether loading or linking worked, and why not."""
    try:
        yield
    except LogicError as error:
        if handler:
            handler(False, "", str(error))
        raise
    if handler:
        handler(True, "", "")


def module_from_buffer(
    buffer: Any, options: Iterable[object] = (), message_handler: MessageHandler = None
) -> Module:
    """Loads a cubin or PTX. The options only tune the driver's compiler, and have no effect."""
    image = buffer if isinstance(buffer, str) else bytes(memoryview(buffer))
    with reporting_to(message_handler):
        return Module(attempt(hk.Module.from_image, image, device=current_device()))


def read_file(filename: str | os.PathLike[str]) -> bytes:
    try:
        with open(filename, "rb") as file:
            return file.read()
    except OSError as error:
        raise translate(error) from None


def module_from_file(filename: str | os.PathLike[str]) -> Module:
    return module_from_buffer(read_file(filename))
