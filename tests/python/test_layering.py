"""Includes and imports point one way, as docs/architecture.md says."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
RUNTIME = ["base", "driver", "ptx", "jit", "check", "cpu", "core"]

# The runtime's parts that each folder may include, besides itself.
ALLOWED = {
    "base": [],
    "driver": ["base"],
    "ptx": ["base"],
    "jit": ["base", "driver"],
    "check": ["base", "driver", "ptx", "jit"],
    "cpu": ["base", "driver", "ptx", "jit"],
    "core": ["base", "driver", "jit", "check"],
}


def includes(folder):
    files = [path for path in (ROOT / folder).rglob("*") if path.suffix in (".c", ".h")]
    assert files
    for path in files:
        for name in re.findall(r'^#include [<"](.*)[>"]', path.read_text(), re.MULTILINE):
            yield path.relative_to(ROOT), name


def owner(name):
    for part in RUNTIME:
        if name.startswith(f"{part}/") and (ROOT / "runtime" / name).exists():
            return part
    is_host = (ROOT / "host" / name).exists() or (ROOT / "host" / "include" / name).exists()
    return "host" if is_host else None


def strays(folder, allowed):
    return [
        f"{path}: {name}"
        for path, name in includes(folder)
        if ".." in name or owner(name) not in (None, *allowed)
    ]


def test_the_runtimes_parts():
    for part, allowed in ALLOWED.items():
        assert strays(f"runtime/{part}", [part, *allowed]) == []
    assert strays("runtime/include", []) == []


def test_the_host_uses_only_the_runtimes_public_headers_and_base():
    assert strays("host", ["host", "base"]) == []


def test_the_kmcuda_adapter_uses_only_public_headers_and_base():
    private = [name for _, name in includes("bindings/kmcuda") if owner(name) not in (None, "base")]
    assert [name for name in private if not name.startswith("hotkiln/")] == []


def test_the_python_core_imports_none_of_its_adapters():
    package = ROOT / "bindings" / "python" / "hotkiln"
    adapters = {"pycuda", "estimators", "dask", "libKMCUDA"}
    for path in package.rglob("*.py"):
        if adapters & set(path.relative_to(package).parts):
            continue
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                names = [getattr(node, "module", None) or "", *(a.name for a in node.names)]
                assert not adapters & set(".".join(names).split(".")), path
