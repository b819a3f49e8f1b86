"""How objects appear in a notebook. All text goes through `table`, which escapes it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ._dtypes import name_of
from ._errors import Error

if TYPE_CHECKING:
    from ._array import Array
    from ._device import Device
    from ._kernel import Kernel
    from ._module import Module

Rows = list[tuple[object, object]]

_LEFT = 'style="text-align:left"'
_BLOCK_SIZES = (32, 64, 128, 256, 512, 1024)


def table(title: str, rows: Iterable[tuple[object, object]], text: str = "") -> str:
    from html import escape  # slow to import

    lines = [f'<tr><th colspan="2" {_LEFT}>{escape(title)}</th></tr>']
    for row in rows:
        cells = "".join(f"<td {_LEFT}>{escape(str(cell))}</td>" for cell in row)
        lines.append(f"<tr>{cells}</tr>")
    if text:
        block = f'<pre style="font-family:monospace">{escape(text)}</pre>'
        lines.append(f'<tr><td colspan="2" {_LEFT}>{block}</td></tr>')
    return f"<table>{''.join(lines)}</table>"


def format_bytes(size: float) -> str:
    for unit in "bytes", "KiB", "MiB":
        if size < 1024:
            return f"{size:.4g} {unit}"
        size /= 1024
    return f"{size:.4g} GiB"


def format_version(version: int) -> str:
    return f"{version // 1000}.{version % 1000 // 10}"


def array_html(array: Array) -> str:
    traits = [f"{name_of(array.dtype)} {array.shape} on {array.device}", format_bytes(array.nbytes)]
    if array.memory != "device":
        traits.append(array.memory)
    if not array.contiguous:
        traits.append(f"strides {array.strides}")
    if array.read_only:
        traits.append("read-only")
    return table(", ".join(traits), [], str(array))


def _occupancy(kernel: Kernel) -> str:
    most = kernel.device.max_threads_per_multiprocessor
    sizes = [size for size in _BLOCK_SIZES if size < kernel.max_threads_per_block]
    sizes.append(kernel.max_threads_per_block)
    return ", ".join(f"{size}: {size * kernel.occupancy(size) / most:.0%}" for size in sizes)


def kernel_html(kernel: Kernel) -> str:
    registers, spills, local = str(kernel.registers), "unknown", kernel.local_memory
    try:
        report = kernel.resources()
    except (Error, ValueError):  # a loaded image has no report
        pass
    else:
        registers, local = f"{report.registers} on sm_{report.sm}", report.stack
        spills = f"{report.spill_stores} bytes stored, {report.spill_loads} loaded"
        if not report.spill_stores:
            spills = "none"
    dynamic = format_bytes(kernel.max_dynamic_shared)
    rows: Rows = [
        ("device", f"{kernel.device}{', in checked mode' if kernel.checked else ''}"),
        ("registers", registers),
        ("shared memory", f"{format_bytes(kernel.static_shared)}, and up to {dynamic} dynamic"),
        ("local memory", format_bytes(local)),
        ("spills", spills),
        ("occupancy by block size", _occupancy(kernel)),
    ]
    return table(kernel.signature, rows + [("unchecked", what) for what in kernel.unchecked])


def module_html(module: Module) -> str:
    rows: Rows = [(name, module[name].signature) for name in module]
    return table(f"Module on {module.device}", rows, module.log)


def device_rows(device: Device) -> Rows:
    acting = f" (acting as sm_{device.sm})" if device.sm != device.hardware_sm else ""
    return [
        ("architecture", f"sm_{device.hardware_sm}{acting}"),
        ("multiprocessors", device.multiprocessors),
        ("memory", format_bytes(device.total_memory)),
        ("L2 cache", format_bytes(device.l2_cache_size)),
        ("shared memory for a block", format_bytes(device.max_shared_per_block)),
    ]


def device_html(device: Device) -> str:
    rows = device_rows(device)
    if device.kind == "gpu":
        rows.append(("driver", f"CUDA {format_version(device.driver_version)}"))
    return table(f"{device.id}: {device.name}", rows)
