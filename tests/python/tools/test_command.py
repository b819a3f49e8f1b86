"""`hotkiln doctor`, `cache` and `compile`."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import hotkiln as hk
from hotkiln._command import main

KERNELS = """
__global__ void __launch_bounds__(1024) spill(float *x) {
    float kept[96];
#pragma unroll
    for (int i = 0; i < 96; i++) kept[i] = x[i * threadIdx.x];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 96; i++) x[i] = kept[i] * x[i + 100];
}
template <class T> __global__ void reverse(T *x) {
    __shared__ T tile[SIZE];
    tile[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = tile[SIZE - 1 - threadIdx.x];
}
"""
OPTIONS = ["-DSIZE=4", "--instantiate", "reverse<double>"]


@pytest.fixture
def command(capsys):
    def run(*words):
        status = main(list(map(str, words)))
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def source(tmp_path):
    (tmp_path / "k.cu").write_text(KERNELS)
    return tmp_path / "k.cu"


def doctor(device, **variables):
    environment = {**os.environ, "HOTKILN_DEVICE": device.id, **variables}
    words = [sys.executable, "-m", "hotkiln", "doctor"]
    result = subprocess.run(words, env=environment, capture_output=True, text=True)
    assert "Traceback" not in result.stderr
    return result.returncode, result.stdout


def test_the_doctor_finds_all_well(device):
    status, text = doctor(device)
    labels = {line.split()[0] for line in text.splitlines() if line[:1].strip()}
    assert labels >= {"driver", "devices", "target", "NVRTC", "headers", "kernel", "cache"}
    assert re.search(r"libnvrtc\.so.*\n +chosen: \w", text)
    assert f"{device.id}, sm_{device.sm}" in text
    assert (status, text.splitlines()[-1]) == (0, "All is well.")


@pytest.mark.parametrize(
    ("variables", "cure"),
    [
        ({"HOTKILN_NVRTC": "/no/such/file"}, "pip install"),
        ({"HOTKILN_DRIVER": "/no/such/file", "HOTKILN_DEVICE": ""}, "Install NVIDIA's driver"),
        ({"HOTKILN_CACHE_DIR": "/dev/null/cache"}, "set HOTKILN_CACHE_DIR"),
        ({"HOTKILN_DEVICE": "tpu"}, "gpu:N"),
        ({"HOTKILN_ARCH": "fast"}, "HOTKILN_ARCH"),
    ],
)
def test_the_doctor_names_the_cure(device, variables, cure):
    status, text = doctor(device, **variables)
    assert status == 1
    assert cure in text.partition("PROBLEM")[2]


def test_the_doctor_tells_of_a_broken_compiler(device, tmp_path):
    (tmp_path / "libnvrtc.so.12").write_text("cut short")
    status, text = doctor(device, HOTKILN_NVRTC=str(tmp_path))
    assert status == 1
    assert re.search(rf"{re.escape(str(tmp_path))}/libnvrtc.so.12\n +passed over: ", text)


def test_the_cache_is_shown_and_only_its_entries_are_cleared(command, tmp_path, monkeypatch):
    monkeypatch.setenv("HOTKILN_CACHE_DIR", str(tmp_path))
    (tmp_path / "notes.txt").write_text("mine")
    assert command("cache") == (0, f"{tmp_path}: 0 entries, 0 bytes of 256 MiB\n", "")
    for name in "first", "second":
        hk.Module(f"__global__ void cached_{name}() {{}}")
    size = sum(entry.stat().st_size for entry in tmp_path.glob("*.hk"))
    assert f"2 entries, {size / 1024:.4g} KiB" in command("cache", "show")[1]
    assert command("cache", "clear")[1].startswith("removed 2 entries")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def figures(text, kernel):
    line = next(line for line in text.splitlines() if line.startswith(f"{kernel}: "))
    return [int(number) for number in re.findall(r" (\d+) ", line)]


def test_compile_reports_resources(command, source):
    status, text, _ = command("compile", source, "--sm", "8.6", *OPTIONS)
    assert (status, text.splitlines()[0]) == (0, f"{source}: 2 kernels for sm_86")
    assert figures(text, "reverse<double>")[1:] == [32, 0, 0, 0]
    registers, shared, stack, stores, loads = figures(text, "spill")
    assert (registers, shared) == (64, 0)
    assert min(stack, stores, loads) >= 4 * (96 - 64)


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas")
def test_the_figures_are_those_of_ptxas(command, source, tmp_path):
    _, text, _ = command("compile", source, "--sm=80", "-DSIZE=4", "--ptx", tmp_path / "k.ptx")
    words = ["ptxas", "-v", "-arch=sm_80", "-o", tmp_path / "k.cubin", tmp_path / "k.ptx"]
    result = subprocess.run(words, capture_output=True, text=True)
    if "Unsupported .version" in result.stderr:
        pytest.skip("ptxas is older than NVRTC")
    registers, _, stack, stores, loads = figures(text, "spill")
    assert f"Used {registers} registers" in result.stderr
    assert f"{stack} bytes stack frame, {stores} bytes spill stores, {loads} bytes" in result.stderr


def test_compile_writes_code_that_runs(command, source, tmp_path, device):
    outputs = ["--ptx", "-", "--cubin", tmp_path / "k.cubin"]
    status, ptx, report = command("compile", source, f"-arch=sm_{device.sm}", *OPTIONS, *outputs)
    assert status == 0 and "registers" in report
    assert (tmp_path / "k.cubin").read_bytes().startswith(b"\x7fELF")
    runs_cubin = device.kind == "gpu" and device.sm == device.hardware_sm
    module = hk.Module.from_file(tmp_path / "k.cubin") if runs_cubin else hk.Module.from_image(ptx)
    values = np.arange(4.0)
    module["reverse<double>"](values, grid=1, block=4)
    assert values.tolist() == [3, 2, 1, 0]


def test_compile_takes_an_architectures_own_features(command, tmp_path):
    (tmp_path / "h.cu").write_text('__global__ void h() { asm("wgmma.fence.sync.aligned;"); }')
    assert command("compile", tmp_path / "h.cu", "--sm", "90a")[0] == 0
    status, _, errors = command("compile", tmp_path / "h.cu", "--sm", "90")
    assert status == 1 and "wgmma" in errors


def test_compile_fails_with_the_cause(command, source, tmp_path):
    status, _, errors = command("compile", source, "--instantiate", "reverse<int>")
    assert status == 1 and f'{source}(11): error: identifier "SIZE" is undefined' in errors
    assert "No such file" in command("compile", tmp_path / "absent.cu")[2]
    assert "does not know sm_990" in command("compile", source, "--sm", 990, "-DSIZE=4")[2]
    assert "use --ptx OUTPUT" in command("compile", source, "-o", "k.ptx")[2]
    assert "is the source" in command("compile", source, "--ptx", source)[2]
    assert source.read_text() == KERNELS
    for words in ["compile", source, "--sm", "ampere"], ["cache", "-DN=1"], []:
        with pytest.raises(SystemExit, match="2"):
            command(*words)
