"""k-NN beside PyTorch, FlashLib and a PyCUDA program, each result checked against float64."""

from __future__ import annotations

import contextlib
import gzip
import io
import runpy
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from harness import Context, Row, median_ms, peer, require

import hotkiln as hk

QUERIES_AT_ONCE = 1000
CHECKED_WITHOUT_PYTORCH = 20


def read_idx(path: Path) -> np.ndarray:
    raw = gzip.decompress(path.read_bytes())
    shape = np.frombuffer(raw, ">u4", raw[3], offset=4)
    values = np.frombuffer(raw, "uint8", offset=4 + shape.nbytes)
    return values.reshape(shape[0], -1).squeeze().copy()


def fashion_mnist(folder: Path) -> list[np.ndarray]:
    """The training images and labels, then the test ones."""
    parts = "images-idx3", "labels-idx1"
    return [read_idx(folder / f"{s}-{part}-ubyte.gz") for s in ("train", "t10k") for part in parts]


def true_neighbours(data: np.ndarray, queries: np.ndarray, k: int, torch: Any) -> np.ndarray:
    """Of every query if PyTorch can use the GPU, else of the first few."""
    if not torch:
        rows = data.astype(float)
        keys = (((rows - query) ** 2).sum(axis=1) for query in queries[:CHECKED_WITHOUT_PYTORCH])
        return np.array([np.argsort(key, kind="stable")[:k] for key in keys])
    exact = torch.as_tensor(data, device="cuda").double()
    squares = (exact * exact).sum(1)
    found = []
    for part in torch.as_tensor(queries, device="cuda").double().split(QUERIES_AT_ONCE // 4):
        # A float64 product picks more than enough rows; direct differences order them.
        near = torch.addmm(squares, part, exact.T, alpha=-2).topk(2 * k + 20, largest=False).indices
        near = near.sort().values
        order = ((exact[near] - part[:, None]) ** 2).sum(2).argsort(stable=True)
        found.append(near.gather(1, order[:, :k]))
    return np.asarray(torch.cat(found).cpu())


def wrong_share(found: np.ndarray, truth: np.ndarray) -> float:
    """The share of queries with another set of neighbours."""
    return float((np.sort(found[: len(truth)]) != np.sort(truth)).any(axis=1).mean())


def float32_peers(torch: Any) -> dict[str, Callable[[Any, Any, int], Any]]:
    def by_pytorch(data: Any, queries: Any, k: int) -> Any:
        squares = (data * data).sum(1)
        scores = (torch.addmm(squares, q, data.T, alpha=-2) for q in queries.split(QUERIES_AT_ONCE))
        return torch.cat([score.topk(k, largest=False).indices for score in scores])

    peers: dict[str, Callable[[Any, Any, int], Any]] = {"PyTorch": by_pytorch} if torch else {}
    if torch and (flashlib := peer("flashlib")):
        peers["FlashLib"] = lambda data, queries, k: flashlib.flash_knn(queries, data, k)[1]
    return peers


def on_device(
    name: str,
    data: np.ndarray,
    queries: np.ndarray,
    k: int,
    torch: Any,
    target: float | None = None,
) -> Row:
    """The whole of hk.knn, set-up included, from and to device memory."""
    truth = true_neighbours(data, queries, k, torch)
    ours = hk.asarray(data), hk.asarray(queries)
    found = hk.knn(*ours, k)[1].numpy()
    require(np.array_equal(found[: len(truth)], truth), f"{name}: a wrong neighbour")
    row = Row(f"k-NN, {name}, k={k}", "ms", median_ms(lambda: hk.knn(*ours, k)), target=target)
    wrong = [f"hotkiln 0 of {len(truth)}"]
    for peer_name, search in float32_peers(torch).items():
        theirs = torch.as_tensor(data, device="cuda"), torch.as_tensor(queries, device="cuda")

        def wait_for(search: Any = search, theirs: Any = theirs) -> Any:
            result = search(*theirs, k)
            torch.cuda.synchronize()
            return result

        try:
            row.peers[peer_name] = median_ms(wait_for)
        except Exception as error:  # a peer's limits are no reason to lose the row
            wrong.append(f"{peer_name} failed with {type(error).__name__}")
            continue
        wrong.append(f"{peer_name} {wrong_share(np.asarray(wait_for().cpu()), truth):.1%}")
    row.note = "wrong: " + ", ".join(wrong)
    return row


def one_query(data: np.ndarray, query: np.ndarray, torch: Any) -> Iterator[Row]:
    direct = on_device(f"one query x {len(data)} x {data.shape[1]}", data, query, 10, torch)
    if torch:
        rows = torch.as_tensor(data, device="cuda")
        direct.note += f"; one read of the data {median_ms(lambda: rows.sum().item()):.3g} ms"
    yield direct
    index, wanted = hk.Index(hk.asarray(data)), hk.asarray(query)
    truth = true_neighbours(data, query, 10, torch)
    require(np.array_equal(index.search(wanted, 10)[1].numpy(), truth), "a wrong neighbour")
    yield Row(
        "the same from an Index", "ms", median_ms(lambda: index.search(wanted, 10)), direct.peers
    )


def from_numpy(context: Context, dataset: list[np.ndarray]) -> Row:
    train, labels, test, answers = dataset

    def classify() -> np.ndarray:
        votes = labels[hk.knn(train, test, 5)[1]]
        counts = np.bincount(
            (10 * np.arange(len(test))[:, None] + votes).ravel(), minlength=10 * len(test)
        )
        return np.asarray(counts.reshape(-1, 10).argmax(axis=1))

    accuracy = (classify() == answers).mean()
    require(round(accuracy, 4) == 0.8554, f"Fashion-MNIST's accuracy is {accuracy}")
    row = Row(
        "classify Fashion-MNIST from NumPy uint8", "ms", median_ms(classify), target=200, limit=25
    )
    row.note = f"accuracy: hotkiln {accuracy}"
    if context.pycuda_knn and peer("pycuda"):
        search = runpy.run_path(str(context.pycuda_knn))["parallel_neighbor_search"]
        labelled = np.column_stack([labels, train])
        start = time.perf_counter()
        with contextlib.redirect_stdout(io.StringIO()):
            predicted = search(labelled, test, len(test), len(train), 5)
        row.peers["PyCUDA program"] = 1e3 * (time.perf_counter() - start)
        row.note += f", PyCUDA program {(np.array(predicted) == answers).mean()}"
    return row


def rows(context: Context) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    if not context.on_gpu:
        values = rng.standard_normal((10_200, 64), np.float32)
        yield on_device("200 x 10,000 x 64", values[200:], values[:200], 10, None)
        return

    torch = peer("torch")
    if torch and not torch.cuda.is_available():
        torch = None
    dataset = fashion_mnist(context.fashion_mnist) if context.fashion_mnist else None
    if dataset:
        train, test = (images / np.float32(255) for images in dataset[::2])
        yield on_device("Fashion-MNIST / 255", train, test, 5, torch, target=2)
    data, queries = (rng.standard_normal((count, 128), np.float32) for count in (2**20, 10_000))
    for k in (10, 100):
        yield on_device("10,000 x 2^20 x 128", data, queries, k, torch, target=2)
    yield from one_query(data, queries[:1], torch)
    yield on_device("10,000 x 2^20 x 3", data[:, :3].copy(), queries[:, :3].copy(), 10, torch)
    if dataset:
        yield from_numpy(context, dataset)
