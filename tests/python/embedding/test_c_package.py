"""A C or C++ application's ways to hotkiln: find_package, pkg-config and add_subdirectory."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import hotkiln as hk

ROOT = Path(__file__).parents[3]
BUILD = Path(hk._native.__file__).parents[2]
CC, CXX = os.environ.get("CC", "cc"), os.environ.get("CXX", "c++")

pytestmark = pytest.mark.skipif(
    not (BUILD / "CMakeCache.txt").exists(), reason="needs the build folder of tests/run"
)
needs_cxx = pytest.mark.skipif(not shutil.which(CXX), reason="needs a C++ compiler")


def run(*words, **variables):
    environment = {**os.environ, "HOTKILN_DEVICE": hk.Device().id, **variables}
    result = subprocess.run(list(map(str, words)), env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build(source, folder, *options):
    run("cmake", "-S", source, "-B", folder, *options)
    run("cmake", "--build", folder)


@pytest.fixture(scope="module")
def prefix(device, tmp_path_factory):
    """An installation that has been moved."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--component", "library", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def found(prefix, name):
    return next(prefix.rglob(name))


def needs_shared_library(program):
    return "libhotkiln.so.0" in run("readelf", "-d", program)


def peak_of_the_rod():
    heat = np.eye(512)[256]
    for _ in range(100):
        heat = np.convolve(heat, [0.25, 0.5, 0.25], "same")
    return heat[256]


def test_the_samples_build_against_the_installed_package(prefix, tmp_path):
    build(ROOT / "samples" / "c", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    heat, classify = tmp_path / "hotkiln_heat", tmp_path / "hotkiln_sample"
    assert needs_shared_library(classify) and not needs_shared_library(heat)
    assert float(run(heat).split()[-1]) == pytest.approx(peak_of_the_rod(), abs=1e-6)
    runpy.run_path(str(ROOT / "samples" / "python" / "images.py"))["main"](tmp_path / "data")
    assert float(re.search(r"k=5: accuracy ([\d.]+)", run(classify, tmp_path / "data"))[1]) > 0.95


@pytest.mark.skipif(not shutil.which("pkg-config"), reason="needs pkg-config")
@pytest.mark.parametrize("static", [False, True])
def test_the_manuals_program_builds_by_pkg_config(prefix, tmp_path, static):
    (tmp_path / "main.c").write_text(c_blocks("c-api.md")[0])
    folder = found(prefix, "hotkiln.pc").parent
    query = ["pkg-config", "--cflags", "--libs", *["--static"] * static, "hotkiln"]
    flags = shlex.split(run(*query, PKG_CONFIG_PATH=str(folder)))
    if static:
        flags[flags.index("-lhotkiln")] = "-l:libhotkiln.a"
    program = tmp_path / "main"
    run(CC, "-std=c11", tmp_path / "main.c", *flags, f"-Wl,-rpath,{folder.parent}", "-o", program)
    assert needs_shared_library(program) != static
    assert run(program) == "12 24 36\n"


FRAGMENTS = """
#include <hotkiln/hotkiln.h>
int main(void) {
    enum { row_count = 4, features = 2, k = 2 };
    float values[] = {0, 0, 0, 1, 9, 9, 9, 8}, totals[features];
    int32_t labels[row_count] = {0};
    hk_device *devices[2];
    hk_stream *stream;
    hk_array *x, *centers;
    if (hk_device_open_default(true, devices) || hk_stream_default(*devices, &stream) ||
        hk_array_from_host(stream, values, HK_FLOAT32, 2, (int64_t[]){4, 2}, NULL, &x))
        return 1;
    devices[1] = devices[0];
    %s
    if (failed || hk_array_to_host(stream, sums, sizeof totals, totals)) return 2;
    return totals[0] != 36 || labels[0] != labels[1] || labels[1] == labels[2];
}"""


def c_blocks(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"```c\n(.*?)```", text, re.DOTALL)


def test_the_manuals_fragments_run(prefix, tmp_path):
    fragments = c_blocks("c-api.md")[1:] + c_blocks("large-data.md")
    (tmp_path / "main.c").write_text(FRAGMENTS % "".join(fragments))
    library = [found(prefix, "libhotkiln.a"), "-pthread", "-lm", "-ldl"]
    run(CC, tmp_path / "main.c", f"-I{prefix}/include", *library, "-o", tmp_path / "main")
    run(tmp_path / "main")


@pytest.mark.parametrize(
    "compiler",
    [(CC, "-xc", "-std=c11"), pytest.param((CXX, "-xc++", "-std=c++11"), marks=needs_cxx)],
)
def test_each_header_stands_alone(prefix, compiler):
    headers = sorted((prefix / "include" / "hotkiln").iterdir())
    assert len(headers) == len(list(ROOT.glob("*/include/hotkiln/*.h")))
    strictly = ["-pedantic-errors", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    run(*compiler, *strictly, f"-I{prefix}/include", *headers)


def exports(library):
    return {line.split()[-1] for line in run("nm", "-D", "--defined-only", library).splitlines()}


def test_the_exports_are_the_headers_functions(prefix):
    folder = prefix / "include"
    text = run(CC, "-E", "-P", "-DHK_API=@", f"-I{folder}", folder / "hotkiln" / "hotkiln.h")
    declared = set(re.findall(r"@[^(;]*?(\w+)\(", text))
    in_any_header = sum(
        len(re.findall(r"^HK_API ", header.read_text(), re.MULTILINE))
        for header in (folder / "hotkiln").iterdir()
    )
    assert len(declared) == in_any_header
    assert exports(found(prefix, "libhotkiln.so")) == declared
    assert all(name.startswith("hk_") for name in declared)
    assert exports(hk._native.__file__) == {"PyInit__native"}


def test_the_static_library_takes_no_name_of_the_applications(prefix):
    symbols = run("nm", "--defined-only", "--extern-only", found(prefix, "libhotkiln.a"))
    names = re.findall(r"^\w+ \w (\S+)$", symbols, re.MULTILINE)
    assert names and [name for name in names if not name.startswith("hk_")] == []


APPLICATION = """
cmake_minimum_required(VERSION 3.22)
project(application LANGUAGES CXX)
{get_hotkiln}
add_executable(application main.cpp)
set_target_properties(application PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(application PRIVATE hotkiln::hotkiln)
add_subdirectory(device)
"""
EMBEDDING = 'hotkiln_embed_sources(application NAME texts FILES [[o\'dd "name".cu]] lib/empty.cuh)'
MAIN = r"""
#include <hotkiln/hotkiln.h>
#include <cstdio>
#include "texts.h"
int main() {
    for (size_t i = 0; i < texts_count; i++) std::printf("%s=%s|", texts[i].name, texts[i].text);
    std::printf("%s%s", texts_lib_empty_cuh, hk_version());
}
"""
ODD_NAME = 'o\'dd "name".cu'


def write_application(folder, get_hotkiln, text):
    (folder / "device" / "lib").mkdir(parents=True)
    (folder / "CMakeLists.txt").write_text(APPLICATION.format(get_hotkiln=get_hotkiln))
    (folder / "device" / "CMakeLists.txt").write_text(EMBEDDING)
    (folder / "main.cpp").write_text(MAIN)
    (folder / "device" / "lib" / "empty.cuh").touch()
    (folder / "device" / ODD_NAME).write_text(text, encoding="utf-8")


def output_for(text):
    return f"{ODD_NAME}={text}|lib/empty.cuh=|{hk.__version__}"


@needs_cxx
def test_embedded_files_stay_text_and_follow_edits(prefix, tmp_path):
    awkward = '"}; */ \\ ??/ ${x} ; @y@ \u00e9\n'
    write_application(tmp_path, "find_package(hotkiln 0.1 REQUIRED)", "first")
    build(tmp_path, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert run(tmp_path / "build" / "application") == output_for("first")
    assert not {"texts", "texts_count"} & exports(tmp_path / "build" / "application")
    (tmp_path / "device" / ODD_NAME).write_text(awkward, encoding="utf-8")
    run("cmake", "--build", tmp_path / "build")
    assert run(tmp_path / "build" / "application") == output_for(awkward)


@needs_cxx
def test_add_subdirectory(device, tmp_path):
    write_application(tmp_path, f'add_subdirectory("{ROOT}" hotkiln EXCLUDE_FROM_ALL)', "text")
    build(tmp_path, tmp_path / "build", *["-GNinja"] * bool(shutil.which("ninja")))
    assert run(tmp_path / "build" / "application") == output_for("text")
