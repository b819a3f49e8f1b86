"""The Python sample, and the data that it writes for the C sample."""

import gzip
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

SAMPLES = Path(__file__).parents[2] / "samples" / "python"
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


def run(script, *args):
    command = [sys.executable, SAMPLES / script, *args]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_the_digits_score_as_a_plain_search_does(tmp_path):
    images = runpy.run_path(str(SAMPLES / "images.py"))
    images["main"](tmp_path)
    plain = tmp_path / images["FILE_NAMES"][0]
    plain.with_suffix(".gz").write_bytes(gzip.compress(plain.read_bytes()))
    plain.unlink()

    data, correct = images["load_digits"](), 0
    for image, label in zip(data.test, data.test_labels, strict=True):
        distances = ((data.train - image.astype(float)) ** 2).sum(axis=(1, 2))
        nearest = np.argsort(distances, kind="stable")[:5]
        correct += np.bincount(data.train_labels[nearest]).argmax() == label
    output = run("classify.py", tmp_path)
    assert f"accuracy with k=5: {correct / len(data.test):.4f}" in output
    means = [data.train[data.train_labels == label].mean(axis=0) for label in range(10)]
    nearest = ((data.test[:, None] - np.array(means)) ** 2).sum(axis=(2, 3)).argmin(axis=1)
    assert f"accuracy with class means: {np.mean(nearest == data.test_labels):.4f}" in output
    assert float(output.partition("accuracy with 50 clusters: ")[2]) > 0.85  # chance is 0.1


@pytest.mark.gpu
@pytest.mark.skipif(not FASHION_MNIST.is_dir(), reason="needs Debian's dataset-fashion-mnist")
def test_fashion_mnist():
    assert "accuracy with k=5: 0.8554" in run("classify.py", FASHION_MNIST)
