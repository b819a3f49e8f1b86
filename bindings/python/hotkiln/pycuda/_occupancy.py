"""A device's resources, and how many blocks they have room for."""

from __future__ import annotations

from ._context import Context, Device
from ._unsupported import refuse_textures

_REGISTERS_AT_A_TIME = 256  # that a warp is given
_CACHE_LINE = 128


def _round_up(number: int, step: int) -> int:
    return -(-number // step) * step


class DeviceData:
    def __init__(self, dev: Device | None = None) -> None:
        dev = Context.get_device() if dev is None else dev
        self.max_threads: int = dev.max_threads_per_block
        self.warp_size: int = dev.warp_size
        self.warps_per_mp: int = dev.max_threads_per_multiprocessor // self.warp_size
        self.thread_blocks_per_mp: int = dev.max_blocks_per_multiprocessor
        self.registers: int = dev.max_registers_per_block
        self.shared_memory: int = dev.max_shared_memory_per_block
        self.smem_granularity = 32
        self.smem_alloc_granularity = 128

    def align_bytes(self, word_size: int = 4) -> int:
        return _CACHE_LINE

    def align(self, bytes: int, word_size: int = 4) -> int:
        return _round_up(bytes, self.align_bytes(word_size))

    def align_words(self, word_size: int) -> int:
        if self.align_bytes(word_size) % word_size:
            raise ValueError(f"words of {word_size} bytes do not fill {_CACHE_LINE} bytes")
        return self.align_bytes(word_size) // word_size

    def align_dtype(self, elements: int, dtype_size: int) -> int:
        return _round_up(elements, self.align_words(dtype_size))

    make_valid_tex_channel_count = staticmethod(refuse_textures)


class OccupancyRecord:
    def __init__(
        self, devdata: DeviceData, threads: int, shared_mem: int = 0, registers: int = 0
    ) -> None:
        if not 0 < threads <= devdata.max_threads:
            raise ValueError(f"a block has 1 to {devdata.max_threads} threads, not {threads}")
        warps = -(-threads // devdata.warp_size)
        limits = {"device": devdata.thread_blocks_per_mp, "warps": devdata.warps_per_mp // warps}
        if registers:
            each_warp = _round_up(registers * devdata.warp_size, _REGISTERS_AT_A_TIME)
            limits["regs"] = devdata.registers // (warps * each_warp)
        if shared_mem:
            each_block = _round_up(shared_mem, devdata.smem_alloc_granularity)
            limits["smem"] = devdata.shared_memory // each_block
        self.limited_by = min(limits, key=limits.__getitem__)
        self.tb_per_mp = limits[self.limited_by]
        if not self.tb_per_mp:
            raise ValueError(f"no such block fits: the limit is {self.limited_by}")
        self.warps_per_mp = self.tb_per_mp * warps
        self.occupancy = self.warps_per_mp / devdata.warps_per_mp
