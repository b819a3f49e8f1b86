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

class ArrayOwner:
    @property
    def _pointer(self) -> int: ...

def attach_arrays(
    array_type: type, scalar_codes: dict[type, int], current_streams: dict[int, Any], check: Any, /
) -> None: ...
def wrap_array(array: int, is_record: bool, /) -> Any: ...
def pack_operands(*operands: object) -> bytearray | None: ...
def apply_quickly(operator: int, out: object, /, *operands: object) -> Any: ...
