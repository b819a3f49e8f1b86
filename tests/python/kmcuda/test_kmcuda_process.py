"""The drop-in in a process of its own: devices, memory, Ctrl-C, and programs in C and C++."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import libKMCUDA

PROGRAMS = Path(__file__).parents[2] / "c" / "kmcuda"
PACKAGE = Path(libKMCUDA.__file__).parent
CPU = {"HOTKILN_DEVICE": "cpu"}
NO_GPU = {"HOTKILN_DEVICE": "", "CUDA_VISIBLE_DEVICES": ""}
PRELUDE = """
import numpy as np, hotkiln as hk
from libKMCUDA import kmeans_cuda
rows = np.random.default_rng(0).random((600, 6), "float32")
def predict(samples=rows, **options):
    return kmeans_cuda(samples, 2, 1, rows[:2], **options)
"""


def test_the_mask_picks_the_devices(run_python):
    code = """
import os
for mask in 0, 1, 2, 6, 4:
    predict(device=mask, verbosity=2)
with hk.Device("cpu:2") as last:
    for mask in 0, 5, 3:
        predict(device=mask, verbosity=2)
    theirs = hk.asarray(rows)
for mask in 0, 1:
    predict((theirs.address, 2, rows.shape), device=mask, verbosity=2)
os.environ["HOTKILN_DEVICE"] = "cpu:0"
predict(verbosity=2)
with last:
    predict(verbosity=2)
for arguments in {"device": 8}, {"device": 9}, {"samples": (theirs.address, 1, rows.shape)}:
    try:
        predict(**arguments)
    except Exception as error:
        print("raised", type(error).__name__)
"""
    words = run_python(PRELUDE + code, {**CPU, "HOTKILN_CPU_DEVICES": 3}).stdout.split()
    used = "".join(word[-1] for word in words if word.startswith("cpu:"))
    assert used == "012 0 1 12 2 012 02 01 2 2 0 2".replace(" ", "")
    assert words[-5::2] == ["ValueError", "ValueError", "RuntimeError"]


def test_with_no_gpu_it_warns_once_and_shares_hotkilns_runtime(run_python):
    code = """
import warnings
warnings.simplefilter("always")
predict(device=1), predict()
print(hk.Device().memory_stats().pool_peak >= rows.nbytes)
print("libKMCUDA.so" in open("/proc/self/maps").read())
"""
    result = run_python(PRELUDE + code, NO_GPU)
    assert result.stdout.split() == ["True", "False"]
    assert result.stderr.count("no GPU was found") == 1


def test_a_large_call_gives_its_memory_back(run_python):
    code = """
predict()
print(hk.Device().memory_stats().pool_reserved > 0)
predict(np.tile(rows, (80, 1)))
print(hk.Device().memory_stats().pool_reserved)
"""
    result = run_python(PRELUDE + code, {**CPU, "HOTKILN_CPU_MEMORY": 16 << 20})
    assert result.stdout.split() == ["True", "0"]


def test_a_device_that_cannot_be_used_is_an_assertion_error(run_python, tmp_path):
    result = run_python(PRELUDE + "predict()", {**CPU, "HOTKILN_NVRTC": tmp_path}, check=False)
    assert "\nAssertionError: " in result.stderr and "NVRTC" in result.stderr


def test_ctrl_c_ends_a_fit(run_python):
    """The signal is sent once the loop has logged, and evenly spaced rows take long to settle."""
    code = """
import os, signal, sys, threading
reader, writer = os.pipe()
os.dup2(writer, 1)
def interrupt():
    with open(reader, closefd=False) as log:
        next(line for line in log if line.startswith("iteration 3:"))
        os.kill(os.getpid(), signal.SIGINT)
        for line in log:
            if line.endswith(": 0 reassignments\\n"):
                os._exit(3)
threading.Thread(target=interrupt, daemon=True).start()
line = np.zeros((20_000, 6), "float32")
line[:, 0] = np.arange(20_000)
try:
    kmeans_cuda(line, 100, 0, line[:100], verbosity=1)
except KeyboardInterrupt:
    print("interrupted", predict()[1][:2], file=sys.stderr, flush=True)
os._exit(0)
"""
    assert run_python(PRELUDE + code).stderr.endswith("interrupted [0 1]\n")


def build(compiler, source, folder, *flags):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    program, lib = folder / "program", PACKAGE / "lib"
    paths = f"-I{PACKAGE / 'include'}", f"-L{lib}", f"-Wl,-rpath,{lib}"
    strict = "-Wall", "-Wextra", "-pedantic", "-Werror"
    command = [compiler, *flags, *strict, *paths, PROGRAMS / source, "-lKMCUDA", "-o", program]
    subprocess.run(command, check=True)
    return program


def run(program, *arguments, env):
    return subprocess.run(
        [program, *arguments], env={**os.environ, **env}, capture_output=True, text=True
    )


def test_a_c_program(tmp_path, device):
    program = build("cc", "program.c", tmp_path, "-std=c11")
    result = run(program, env={"HOTKILN_DEVICE": device.id})
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines()[-4:] == [
        "iteration 2: 0 reassignments",
        "calculating the average distance...",
        "centroids 0x3e00 0x4900, distance 0.75",
        "neighbors 2 3 0 1",
    ]
    result = run(program, env={**NO_GPU, "HOTKILN_NVRTC": str(tmp_path)})
    assert result.returncode == 4
    assert "no GPU was found" in result.stderr and "NVRTC" in result.stderr


def test_a_cpp_program_with_the_maps(tmp_path, device):
    program = build("c++", "program.cpp", tmp_path, "-std=c++11")
    names = "k-means++", "euclidean", "afk-mc2", "angular"
    result = run(program, *names, env={"HOTKILN_DEVICE": device.id})
    assert result.stdout.splitlines() == ["5 6 6", "Success apart", "InvalidArguments together"]
    assert result.stderr.startswith("libKMCUDA: the angular metric needs samples of unit length")


def test_the_library_exports_only_kmcudas_functions():
    if not shutil.which("nm"):
        pytest.skip("needs nm")
    command = ["nm", "--dynamic", "--defined-only", PACKAGE / "lib" / "libKMCUDA.so"]
    names = subprocess.check_output(command, text=True).split()[2::3]
    assert [name for name in names if not name.startswith("_")] == ["kmeans_cuda", "knn_cuda"]
