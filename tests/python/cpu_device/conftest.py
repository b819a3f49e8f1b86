import textwrap
from pathlib import Path

import pytest

import hotkiln as hk

SOURCE = Path(__file__).with_name("kernels.cu")


@pytest.fixture(autouse=True)
def cpu():
    with hk.Device("cpu") as device:
        yield device


@pytest.fixture(scope="session")
def kernels():
    return hk.Module.from_file(SOURCE, device="cpu")


@pytest.fixture(scope="session")
def line_of():
    """The number of the line of kernels.cu that ends in that comment."""
    comments = [line.partition("// ")[2] for line in SOURCE.read_text().splitlines()]
    return lambda comment: comments.index(comment) + 1


@pytest.fixture(scope="session")
def run_on_cpu(run_python):
    """Runs code in a new interpreter with `hk`, `np` and `kernels`, and gives its output."""

    def run(code, **settings):
        prelude = f"""
        import numpy as np, hotkiln as hk
        kernels = hk.Module.from_file({str(SOURCE)!r})
        """
        env = {f"HOTKILN_CPU_{name.upper()}": value for name, value in settings.items()}
        script = textwrap.dedent(prelude) + textwrap.dedent(code)
        return run_python(script, {"HOTKILN_DEVICE": "cpu", **env}, timeout=60).stdout

    return run
