"""These tests use the algorithms' own references, and look at how rows were placed."""

import re
import sys
from pathlib import Path

import pytest

sys.path += [
    str(Path(__file__).parents[1] / name) for name in ("kmeans", "knn", "logistic", "kmcuda")
]


@pytest.fixture
def placed(monkeypatch, capsys):
    """Gives (kept rows, streamed rows, chunks) for each device's plan since its last call."""
    monkeypatch.setenv("HOTKILN_LOG", "info")
    pattern = r"keeps (\d+) rows, and streams (\d+) in (\d+) chunks"
    return lambda: [tuple(map(int, plan)) for plan in re.findall(pattern, capsys.readouterr().err)]
