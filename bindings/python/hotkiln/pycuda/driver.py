"""Devices, contexts, memory, streams and kernels."""

# ruff: noqa: F401

from ._arguments import ArgumentHandler, In, InOut, Out
from ._constants import (
    TR_DEFAULT,
    TRSA_OVERRIDE_FORMAT,
    TRSF_NORMALIZED_COORDINATES,
    TRSF_READ_AS_INTEGER,
    address_mode,
    array3d_flags,
    array_cubemap_face,
    array_format,
    compute_mode,
    ctx_flags,
    device_attribute,
    event_flags,
    filter_mode,
    func_cache,
    function_attribute,
    graphics_register_flags,
    host_alloc_flags,
    ipc_mem_flags,
    jit_fallback,
    jit_input_type,
    jit_option,
    jit_target,
    limit,
    mem_attach_flags,
    mem_host_register_flags,
    memory_type,
    pointer_attribute,
    profiler_output_mode,
    shared_config,
)
from ._context import (
    Context,
    Device,
    get_driver_version,
    get_version,
    init,
    initialize_profiler,
    start_profiler,
    stop_profiler,
)
from ._copies import (
    Memcpy2D,
    Memcpy3D,
    Memcpy3DPeer,
    from_device,
    from_device_like,
    memcpy_dtod,
    memcpy_dtod_async,
    memcpy_dtoh,
    memcpy_dtoh_async,
    memcpy_htod,
    memcpy_htod_async,
    memcpy_peer,
    memcpy_peer_async,
    memset_d2d8,
    memset_d2d8_async,
    memset_d2d16,
    memset_d2d16_async,
    memset_d2d32,
    memset_d2d32_async,
    memset_d8,
    memset_d8_async,
    memset_d16,
    memset_d16_async,
    memset_d32,
    memset_d32_async,
    to_device,
)
from ._errors import CompileError, Error, LaunchError, LogicError, MemoryError, RuntimeError
from ._function import Function
from ._host_memory import (
    AlignedHostAllocation,
    HostPointer,
    ManagedAllocation,
    PagelockedHostAllocation,
    RegisteredHostMemory,
    aligned_empty,
    aligned_empty_like,
    aligned_zeros,
    aligned_zeros_like,
    managed_empty,
    managed_empty_like,
    managed_zeros,
    managed_zeros_like,
    pagelocked_empty,
    pagelocked_empty_like,
    pagelocked_zeros,
    pagelocked_zeros_like,
    register_host_memory,
)
from ._memory import (
    DeviceAllocation,
    PointerHolderBase,
    mem_alloc,
    mem_alloc_like,
    mem_alloc_pitch,
    mem_get_address_range,
    mem_get_info,
)
from ._module import Module, module_from_buffer, module_from_file
from ._streams import Event, Stream
from ._unsupported import (
    Array,
    ArrayDescriptor,
    ArrayDescriptor3D,
    IPCMemoryHandle,
    SurfaceReference,
    TextureReference,
    refuse_ipc,
    refuse_textures,
)

HostAllocation = PagelockedHostAllocation
mem_get_ipc_handle = refuse_ipc

bind_array_to_texref = dtype_to_array_format = gpuarray_to_array = refuse_textures
make_multichannel_2d_array = matrix_to_array = matrix_to_texref = np_to_array = refuse_textures
memcpy_atoa = memcpy_atod = memcpy_atoh = memcpy_dtoa = memcpy_htoa = refuse_textures

CUDA_DEBUGGING = False


def set_debugging(flag: bool = True) -> None:
    """Later sources are compiled for a debugger, and their files are kept."""
    global CUDA_DEBUGGING
    CUDA_DEBUGGING = flag


def have_gl_ext() -> bool:
    return False
