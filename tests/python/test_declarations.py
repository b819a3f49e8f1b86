"""Our declarations of the driver and NVRTC, against NVIDIA's headers where those are installed.

The two cannot meet in one file, so a program is built on each, and their outputs are compared.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from hotkiln._ffi import decode, fetch, lib

RUNTIME = Path(__file__).parents[2] / "runtime"
CXX = os.environ.get("CXX", "c++")

# Our name's start, and NVIDIA's.
PREFIXES = {
    "CU_ERROR_": "CUDA_ERROR_",
    "CU_DEVICE_": "CU_DEVICE_ATTRIBUTE_",
    "CU_FUNCTION_": "CU_FUNC_ATTRIBUTE_",
    "CU_POINTER_": "CU_POINTER_ATTRIBUTE_",
    "CU_MEMORY_TYPE_": "CU_MEMORYTYPE_",
    "CU_POOL_": "CU_MEMPOOL_ATTR_",
    "CU_LINK_INPUT_": "CU_JIT_INPUT_",
}
RENAMED = """
CU_SUCCESS CUDA_SUCCESS
CU_ERROR_CONTEXT_DESTROYED CUDA_ERROR_CONTEXT_IS_DESTROYED
CU_ERROR_ALREADY_REGISTERED CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
CU_ERROR_NOT_REGISTERED CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED
CU_ERROR_HARDWARE_STACK CUDA_ERROR_HARDWARE_STACK_ERROR
CU_ERROR_DRIVER_MISMATCH CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
CU_ERROR_COMPAT_NOT_SUPPORTED CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE
CU_DEVICE_MAX_BLOCK_X CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X
CU_DEVICE_MAX_GRID_X CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X
CU_DEVICE_SHARED_PER_BLOCK CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK
CU_DEVICE_CONSTANT_MEMORY CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY
CU_DEVICE_REGISTERS_PER_BLOCK CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK
CU_DEVICE_MULTIPROCESSORS CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
CU_DEVICE_SM_MAJOR CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
CU_DEVICE_SM_MINOR CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
CU_DEVICE_SHARED_PER_MULTIPROCESSOR CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR
CU_DEVICE_SHARED_PER_BLOCK_OPT_IN CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
CU_DEVICE_MEMORY_POOLS CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED
CU_FUNCTION_STATIC_SHARED CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
CU_FUNCTION_CONSTANT_MEMORY CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES
CU_FUNCTION_LOCAL_MEMORY CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES
CU_FUNCTION_REGISTERS CU_FUNC_ATTRIBUTE_NUM_REGS
CU_FUNCTION_MAX_DYNAMIC_SHARED CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
CU_FUNCTION_SHARED_CARVEOUT CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT
CU_FUNCTION_LAST_ATTRIBUTE CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE
CU_POINTER_ON_DEVICE CU_POINTER_ATTRIBUTE_DEVICE_POINTER
CU_POINTER_RANGE_START CU_POINTER_ATTRIBUTE_RANGE_START_ADDR
CU_POINTER_POOL CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE
CU_POOL_ALLOCATION_PINNED CU_MEM_ALLOCATION_TYPE_PINNED
CU_POOL_LOCATION_DEVICE CU_MEM_LOCATION_TYPE_DEVICE
CU_POOL_RESERVED_BYTES CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT
CU_POOL_USED_BYTES CU_MEMPOOL_ATTR_USED_MEM_CURRENT
CU_JIT_ERROR_LOG CU_JIT_ERROR_LOG_BUFFER
CU_JIT_ERROR_LOG_SIZE CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES
CU_EVENT_NO_TIMING CU_EVENT_DISABLE_TIMING
CU_HOST_ALLOC_PORTABLE CU_MEMHOSTALLOC_PORTABLE
CU_HOST_ALLOC_MAPPED CU_MEMHOSTALLOC_DEVICEMAP
CU_MANAGED_ATTACH_GLOBAL CU_MEM_ATTACH_GLOBAL
CU_LIMIT_HEAP_SIZE CU_LIMIT_MALLOC_HEAP_SIZE
CU_LAST_LIMIT CU_LIMIT_PERSISTING_L2_CACHE_SIZE
NVRTC_OUT_OF_MEMORY NVRTC_ERROR_OUT_OF_MEMORY
NVRTC_BUILTINS_FAILED NVRTC_ERROR_BUILTIN_OPERATION_FAILURE
"""
OUR_OWN = {"CU_DEVICE_ATTRIBUTE_LIMIT"}
NOT_IN_EARLY_CUDA_12 = {"CU_ERROR_CONTAINED", "CU_ERROR_TENSOR_MEMORY_LEAK"}

MEMBERS = {
    ("cu_pool_properties", "CUmemPoolProps"): """allocation_type allocType
        handle_types handleTypes location_type location.type location_id location.id""",
    ("cu_rows_copy", "CUDA_MEMCPY3D_v2"): """source.memory_type srcMemoryType source.host srcHost
        source.device srcDevice source.pitch srcPitch source.slice_rows srcHeight
        target.memory_type dstMemoryType target.host dstHost target.device dstDevice
        target.pitch dstPitch target.slice_rows dstHeight width WidthInBytes height Height
        depth Depth""",
    ("cu_launch_node", "CUDA_KERNEL_NODE_PARAMS_v1"): """function func grid[0] gridDimX
        block[0] blockDimX shared sharedMemBytes parameters kernelParams extra extra""",
    ("cu_fill_node", "CUDA_MEMSET_NODE_PARAMS_v1"): """target dst pitch pitch value value
        element_size elementSize width width height height""",
}

# A type is told by how it travels: its kind, its size, and the same of what it points to.
PROGRAM = """
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <type_traits>
%s
template <class T> auto size_of(int) -> decltype(sizeof(T)) { return sizeof(T); }
template <class T> size_t size_of(...) { return 0; }
template <class T> void tell() {
    using Bare = std::remove_cv_t<T>;
    if constexpr (std::is_pointer_v<Bare>) std::cout << '*', tell<std::remove_pointer_t<Bare>>();
    else if constexpr (std::is_void_v<Bare>) std::cout << "void ";
    else std::cout << (std::is_floating_point_v<Bare> ? 'f' : 'i') << size_of<Bare>(0) << ' ';
}
template <class R, class... A> void function(R (*)(A...)) { tell<R>(), (tell<A>(), ...); }
int main() {
%s
}
"""


def pairs(text):
    words = text.split()
    return list(zip(words[::2], words[1::2], strict=True))


def comparisons():
    """A label, and the statement that prints it on our side and on NVIDIA's."""
    driver, nvrtc = ((RUNTIME / "driver" / f"{n}.h").read_text() for n in ("driver", "nvrtc"))
    for table, text in ("hk_driver", driver), ("hk_nvrtc", nvrtc):
        for member, symbol in re.findall(r"^    X\((\w+), (\w+),", text, re.MULTILINE):
            ours = f"function(decltype({table}::{member}){{}})"
            yield symbol, ours, f"function(decltype(&{symbol}){{}})"

    constants = (RUNTIME / "driver" / "constants.h").read_text() + nvrtc
    for name in sorted(set(re.findall(r"\b((?:CU|NVRTC)_\w+) =", constants)) - OUR_OWN):
        start = next((start for start in PREFIXES if name.startswith(start)), "")
        theirs = dict(pairs(RENAMED)).get(name, PREFIXES.get(start, "") + name[len(start) :])
        yield name, f"std::cout << (intptr_t){name}", f"std::cout << (intptr_t){theirs}"

    for types, members in MEMBERS.items():
        for names in pairs(members):
            printed = [
                f"std::cout << sizeof({t}) << ' ' << offsetof({t}, {m}) << ' ' "
                f"<< sizeof({t}{{}}.{m})"
                for t, m in zip(types, names, strict=True)
            ]
            yield f"{types[0]}.{names[0]}", *printed


def output_of(program, includes, statements, folders):
    body = "\n".join(f"{statement}; std::cout << '\\n';" for statement in statements)
    flags = ["-std=c++17", "-w", "-xc++", "-", "-o", program, *(f"-I{f}" for f in folders)]
    subprocess.run([CXX, *flags], input=PROGRAM % (includes, body), text=True, check=True)
    return subprocess.check_output([program], text=True).splitlines()


@pytest.mark.skipif(not shutil.which(CXX), reason="needs a C++ compiler")
def test_functions_constants_and_structs(device, tmp_path):
    compiler = fetch(
        "hk_compiler_info *", lib.hk_compiler_find, lib.hk_device_target(device._handle)
    )
    folders = [decode(compiler.include_dirs[i]) for i in range(compiler.include_dir_count)]
    folders.append(Path(decode(compiler.path)).parents[1] / "include")
    if not all(any(Path(f, name).exists() for f in folders) for name in ("cuda.h", "nvrtc.h")):
        pytest.skip("needs cuda.h and nvrtc.h")

    # cudaProfiler.h is a package of its own.
    rows = [row for row in comparisons() if not row[0].startswith("cuProfiler")]
    if compiler.version < 12090:
        rows = [row for row in rows if row[0] not in NOT_IN_EARLY_CUDA_12]
    labels, ours, theirs = zip(*rows, strict=True)
    assert len(labels) > 200
    our_headers = '#include "driver/driver.h"\n#include "driver/nvrtc.h"'
    # With this macro, each name is the symbol itself and not its newest version.
    their_headers = "#define __CUDA_API_VERSION_INTERNAL\n#include <cuda.h>\n#include <nvrtc.h>"
    found = output_of(tmp_path / "ours", our_headers, ours, [RUNTIME, RUNTIME / "include"])
    right = output_of(tmp_path / "theirs", their_headers, theirs, folders)
    assert dict(zip(labels, found, strict=True)) == dict(zip(labels, right, strict=True))
