"""%%cuda cells and the sample notebook, in a real Jupyter kernel."""

import os
import re
from pathlib import Path

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

SAMPLE = Path(__file__).parents[3] / "samples" / "tour.ipynb"

CELLS = {
    "load": "%load_ext hotkiln\n%reload_ext hotkiln\nimport numpy as np, hotkiln as hk\nn = 3",
    "define": """%%cuda -DFACTOR={n} --module both --source text --instantiate "fill<int>"
namespace mine { __global__ void scale(float *x) { x[threadIdx.x] *= FACTOR; } }
template <class T> __global__ void fill(T *x) { *x = 7; }""",
    "use": """x, i = np.ones(2, "float32"), np.zeros(1, "int32")
scale(x, grid=1, block=2)
fill(i, grid=1, block=1)
print(x, i, both["mine::scale"] is scale, "FACTOR" in text)""",
    "error": "%%cuda\n\n__global__ void scale(float *x) {\n    x[0] = missing;\n}",
    "kept": "scale.signature",
    "checked": "%%cuda --checked\n__global__ void stray(int *x) {\n    x[9] = 1;\n}",
    "fault": "stray(i, grid=1, block=1)",
    "printer": '%%cuda\n__global__ void greet(int n) { printf("hello %d\\n", n); }',
    "print": "greet(1, grid=1, block=1)",
    "driver": "import ctypes\n_ = ctypes.CDLL(None).printf(b'as a driver prints\\n')",
    "quiet": "pass",
    "clash": """%%cuda
__global__ void twin(int *) {}
__global__ void twin(float *) {}
__global__ void print() {}""",
    "usage": "%%cuda --module 'a b'\n__global__ void k() {}",
    "warning": "%%cuda\n__global__ void idle() { int unused; }",
    "overload": "%%cuda\n__global__ void idle(int) {}\n__global__ void idle(float) {}",
    "stale": "'idle' in globals()",
}


def execute(notebook, device, **settings):
    environment = {**os.environ, "HOTKILN_DEVICE": device.id}
    environment.pop("PYTEST_CURRENT_TEST")  # with it, ipykernel is not as users have it
    nbclient.NotebookClient(notebook, timeout=300, **settings).execute(env=environment)
    return notebook.cells


def text_of(cell):
    parts = []
    for output in cell.get("outputs", ()):
        parts += [output.get("text", ""), *output.get("traceback", ())]
        parts.append(output.get("data", {}).get("text/plain", ""))
    return "".join(parts)


@pytest.fixture(scope="module")
def shown(device):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS.values())))
    cells = execute(notebook, device, allow_errors=True)
    return dict(zip(CELLS, map(text_of, cells), strict=True))


def test_cells(shown):
    """One test, so that one worker starts the kernel."""
    assert shown["define"] == ""
    assert shown["use"] == "[3. 3.] [7] True True\n"

    assert shown["error"].startswith('CompileError: Cell In[4](4): error: identifier "missing"')
    assert "mine::scale(float *)" in shown["kept"]
    assert "Cell In[2]" not in shown["fault"]
    assert re.search(r"Cell In\[6\]:3.*\s+x\[9\] = 1;", shown["fault"])
    assert "Cell In[14](2): warning" in shown["warning"]

    assert shown["print"] == "hello 1\n"
    assert shown["driver"] == "as a driver prints\n"
    assert shown["quiet"] == ""

    assert all(name in shown["clash"] for name in ("twin(int *)", "twin(float *)", "print"))
    assert shown["stale"] == "False"
    assert "--module" in shown["clash"]
    assert "'a b' is no name for a variable" in shown["usage"]


@pytest.mark.unchecked
def test_a_fault_that_the_extension_waits_for_fails_its_cell(device):
    source = '%%cuda\n__global__ void fail() { printf("last words"); __trap(); }'
    cells = map(nbformat.v4.new_code_cell, ["%load_ext hotkiln", source, "fail(grid=1, block=1)"])
    with pytest.raises(nbclient.exceptions.CellExecutionError, match="KernelFault"):
        execute(nbformat.v4.new_notebook(cells=list(cells)), device)


def test_the_sample_notebook(device):
    pytest.importorskip("matplotlib")
    cells = execute(nbformat.read(SAMPLE, as_version=4), device)
    text = "\n".join(map(text_of, cells))
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", ()) for output in outputs) == 4
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert re.search(r"past the end of images(?s:.*)Cell In\[\d+\]:\d+", text)
    assert "rejected: " in "".join(o.get("data", {}).get("text/html", "") for o in outputs)
    assert float(re.search(r"5 nearest neighbours: ([\d.]+)%", text)[1]) > 95
    assert float(re.search(r"logistic regression: ([\d.]+)%", text)[1]) > 93
