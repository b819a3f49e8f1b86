"""Bad arguments raise the exception that kmcuda raises."""

import numpy as np
import pytest
from kmcuda_reference import blobs, unit

from libKMCUDA import kmeans_cuda, knn_cuda

ROWS = blobs(20)
AT = ROWS.ctypes.data
POINTER = AT, -1, ROWS.shape


def stretched(row):
    rows = unit(ROWS)
    rows[row] *= 1.00002
    return rows


EITHER = [
    (TypeError, "samples", {"samples": "text"}),
    (TypeError, "samples", {"samples": None}),
    (TypeError, "samples", {"samples": [[1, 2], [3]]}),
    (TypeError, "real numbers", {"samples": ROWS + 1j}),
    (TypeError, "mask", {"samples": np.ma.array(ROWS)}),
    (ValueError, "2-dimensional", {"samples": ROWS[0]}),
    (ValueError, "3 items|2 items", {"samples": POINTER[:2]}),
    (ValueError, "pointer to samples", {"samples": ("text", -1, ROWS.shape)}),
    (ValueError, "pointer to samples", {"samples": (0, -1, ROWS.shape)}),
    (TypeError, "device index", {"samples": (AT, "0", ROWS.shape)}),
    (TypeError, "shape", {"samples": (AT, -1, [20, 6])}),
    (TypeError, "shape", {"samples": (AT, -1, (20,))}),
    (TypeError, "metric", {"metric": 2}),
    (ValueError, "metric", {"metric": "COS"}),
    (TypeError, "device", {"device": "0"}),
    (ValueError, "No such CUDA device exists", {"device": 1 << 31}),
    (ValueError, "No such CUDA device exists", {"device": -1}),
    (TypeError, "verbosity", {"verbosity": 1.0}),
]

KMEANS = [
    (TypeError, "clusters", {"clusters": "3"}),
    (TypeError, "clusters", {"clusters": 3.0}),
    *((ValueError, "clusters", {"clusters": count}) for count in (1, 21, -1, 2**31, 2**32)),
    (TypeError, "tolerance", {"tolerance": "0.1"}),
    *((ValueError, "tolerance", {"tolerance": share}) for share in (-0.1, 1.1, np.nan)),
    *((ValueError, "yinyang_t", {"yinyang_t": share}) for share in (-0.1, 0.6, np.nan)),
    (TypeError, "seed", {"seed": None}),
    *((ValueError, "init", {"init": init}) for init in ("Random", (None, 1), (), ("what", 1))),
    (TypeError, "init", {"init": object()}),
    (TypeError, "AFK-MC2", {"init": ("afkmc2", "5")}),
    (ValueError, "at most half", {"init": ("afkmc2", 11)}),
    *((ValueError, "init", {"init": init}) for init in (ROWS[:4], ROWS[:3, :2], ROWS[0])),
    (ValueError, "every starting centroid", {"init": ROWS[:3] * np.nan}),
    (ValueError, "every sample", {"samples": ROWS * np.nan, "init": ROWS[:3]}),
    (ValueError, "rows", {"samples": np.vstack([ROWS[:2], ROWS * np.nan])}),
    (ValueError, "0 features", {"samples": ROWS[:, :0]}),
    (ValueError, "65535", {"samples": np.zeros((3, 65_536), "float32")}),
    (ValueError, "131070", {"samples": np.zeros((3, 131_072), "float16")}),
    (ValueError, "even", {"samples": ROWS[:, :3].astype("float16")}),
    (ValueError, "4 items", {"samples": (*POINTER, AT)}),
    (ValueError, "pointer to assignments", {"samples": (AT, 0, ROWS.shape, AT, 0)}),
    (ValueError, "No such CUDA device exists", {"samples": (AT, 99, ROWS.shape)}),
    *((ValueError, f"row {i} ", {"samples": stretched(i), "metric": "cos"}) for i in (0, 10, 19)),
]

KNN = [
    (TypeError, "k must", {"k": 1.0}),
    *((ValueError, "k is", {"k": k}) for k in (0, -1, 65_536)),
    (TypeError, "centroids", {"centroids": "text"}),
    (ValueError, "centroids", {"centroids": ROWS[:3, :2]}),
    (ValueError, "centroids", {"centroids": ROWS[0]}),
    (TypeError, "assignments", {"assignments": np.zeros(20)}),
    (ValueError, "assignments", {"assignments": np.zeros(19, "uint32")}),
    (ValueError, "5 items", {"samples": (*POINTER, AT, AT)}),
    (ValueError, "centroids", {"samples": POINTER}),
    (ValueError, "centroids", {"samples": POINTER, "centroids": ("text", 3), "assignments": AT}),
    (ValueError, "assignments", {"samples": POINTER, "centroids": (AT, 3), "assignments": "text"}),
]


@pytest.mark.parametrize(("error", "words", "arguments"), EITHER + KMEANS)
def test_kmeans_refuses(error, words, arguments):
    with pytest.raises(error, match=words):
        kmeans_cuda(**{"samples": ROWS, "clusters": 3, **arguments})


@pytest.mark.parametrize(("error", "words", "arguments"), EITHER + KNN)
def test_knn_refuses(error, words, arguments):
    good = {"k": 2, "samples": ROWS, "centroids": ROWS[:3], "assignments": np.zeros(20, "uint32")}
    with pytest.raises(error, match=words):
        knn_cuda(**{**good, **arguments})


def test_running_out_of_memory_leaves_the_device_working(device):
    device.set_pool_limit(100)
    try:
        with pytest.raises(MemoryError):
            kmeans_cuda(ROWS, 3)
    finally:
        device.set_pool_limit(None)
    assert set(kmeans_cuda(ROWS, 3, seed=0)[1]) == {0, 1, 2}
