"""The samples' data: Fashion-MNIST from a folder of IDX files, or else scikit-learn's digits.

As a program, it writes that data uncompressed for the C sample: images.py TARGET [FOLDER]
"""

import gzip
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

IDX_OF_BYTES = b"\0\0\x08"
FILE_NAMES = (
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
)


class Images(NamedTuple):
    train: Bytes
    train_labels: Bytes
    test: Bytes
    test_labels: Bytes


def load(folder: str | None) -> Images:
    if folder is None:
        return load_digits()
    return Images(*(read_idx(Path(folder, name)) for name in FILE_NAMES))


def load_digits() -> Images:
    """Every fifth digit is for the test."""
    from sklearn import datasets

    digits = datasets.load_digits()
    images, labels = digits.images.astype(np.uint8), digits.target.astype(np.uint8)
    is_test = np.arange(len(images)) % 5 == 0
    return Images(images[~is_test], labels[~is_test], images[is_test], labels[is_test])


def read_idx(path: Path) -> Bytes:
    packed = path.with_suffix(".gz")
    if not path.is_file() and not packed.is_file():
        sys.exit(f"{path.parent} has neither {path.name} nor {packed.name}")
    content = path.read_bytes() if path.is_file() else gzip.decompress(packed.read_bytes())
    if not content.startswith(IDX_OF_BYTES):
        sys.exit(f"{path} is no IDX file of bytes")
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)


def write_idx(path: Path, array: Bytes) -> None:
    header = IDX_OF_BYTES + bytes([array.ndim]) + np.array(array.shape, ">u4").tobytes()
    path.write_bytes(header + array.tobytes())


def main(target: str, folder: str | None = None) -> None:
    Path(target).mkdir(parents=True, exist_ok=True)
    for name, array in zip(FILE_NAMES, load(folder), strict=True):
        write_idx(Path(target, name), array)


if __name__ == "__main__":
    main(*sys.argv[1:])
