"""The Python examples in the docs run, in order, and their assertions hold."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
NOT_RUN_HERE = "import torch|dask_cuda"


def examples(page):
    """Each code block, padded so that a traceback gives the page's line numbers."""
    text = (DOCS / page).read_text(encoding="utf-8")
    blocks = re.finditer(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    return ["\n" * text.count("\n", 0, block.start(1)) + block[1] for block in blocks]


def run(page, blocks):
    assert blocks
    names = {}
    for block in blocks:
        exec(compile(block, DOCS / page, "exec"), names)


@pytest.mark.parametrize(
    "page",
    [
        "../README.md",
        "kernels.md",
        "compiling.md",
        "cpu-device.md",
        "tuning.md",
        "python.md",
        "arrays.md",
        "checked-mode.md",
        "knn.md",
        "kmeans.md",
        "logistic.md",
        "large-data.md",
        "estimators.md",
        "kmcuda.md",
    ],
)
def test_examples(page):
    run(page, [block for block in examples(page) if not re.search(NOT_RUN_HERE, block)])


@pytest.mark.gpu
def test_examples_with_torch():
    pytest.importorskip("torch")
    imports, *blocks = examples("python.md")
    run("python.md", [imports, *(block for block in blocks if "import torch" in block)])
