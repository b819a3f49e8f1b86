"""What the adapter lacks: each name exists, and using it says what to do instead."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn

from ._errors import UnsupportedError

TEXTURES = (
    "texture and surface references were removed in CUDA 12: pass the data as a "
    "`const T *__restrict__` argument, and index or interpolate it in the kernel"
)
OPENGL = (
    "hotkiln has no OpenGL interoperation: copy the data to the host with memcpy_dtoh or "
    "GPUArray.get, and give it to OpenGL from there"
)
IPC = "hotkiln does not share device memory or events between processes: send a NumPy array"
PEERS = "hotkiln's kernels cannot reach another GPU's memory: copy it with memcpy_peer"


def refusing(reason: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise UnsupportedError(reason)

    return refuse


refuse_textures = refusing(TEXTURES)
refuse_ipc = refusing(IPC)


class _OfTextures:
    __init__ = refuse_textures


class Array(_OfTextures): ...


class ArrayDescriptor(_OfTextures): ...


class ArrayDescriptor3D(_OfTextures): ...


class TextureReference(_OfTextures): ...


class SurfaceReference(_OfTextures): ...


class IPCMemoryHandle:
    __init__ = refuse_ipc
