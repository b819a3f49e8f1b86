from typing import Any

ffi: Any
lib: Any

# Added by lib.hk_python_attach.
PRINTED_TEXT: int
messages: list[tuple[int, bytes]]

def install_callbacks(main_thread_id: int, /) -> None: ...
def to_capsule(array: int, consumer: int, versioned: bool, /) -> tuple[int, object]: ...
def from_capsule(stream: int, capsule: object, /) -> tuple[int, int]: ...
def hold_owner(owner: object, /) -> int: ...
def launch_quickly(
    packers: dict[type, Any],
    kernel: int,
    stream: int,
    args: tuple[Any, ...],
    grid: object,
    block: object,
    shared: int,
    cooperative: bool,
    /,
) -> int | None: ...
