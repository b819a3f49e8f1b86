import numpy as np

import hotkiln as hk

from ..corpus import UNWRITTEN, atomic, planted_in, ramp, read, view, write

case = planted_in("indexing.cu")


@case(
    read(8, "global", "labels", 3, extent=80, offset=80, thread=(0, 2), block=1, count=6),
    spared=True,
)
def softmax_loss(s):
    """A softmax's last block is partly empty, and reads past the labels."""
    scores, labels = ramp(10, 3) % 7, np.arange(10) % 3
    loss = np.log(np.exp(scores.astype("f8")).sum(axis=1)) - scores[np.arange(10), labels]
    s.call(s.output(loss, "f4"), s.input(scores), s.input(labels), 10, 3, grid=2, block=(4, 8))


@case(
    write(4, "global", "squares", 1, extent=512, offset=512, thread=32, block=1, count=1),
    spared=True,
)
def inclusive_bound(s):
    """A guard has <= for <."""
    s.call(s.output(np.arange(128) ** 2, "i4"), 128, grid=2, block=96)


@case(atomic(4, "global", "counts", 2, extent=32, offset=32, thread=32, count=1))
def top_bin(s):
    """A histogram's largest value falls past the last bin."""
    values = np.linspace(0, 1, 33, dtype="f4")
    counts = s.output(np.histogram(values, 8)[0], "u4", initial=0)
    s.call(s.input(values), counts, 8, block=33)


@case(read(8, "global", "x", 1, extent=512, offset=-8, count=1))
def left_neighbor(s):
    """The first element's left neighbour is read."""
    x = ramp(64, dtype="f8") ** 2
    s.call(s.input(x), s.output(np.diff(x, prepend=0)), grid=2, block=32)


@case(read(4, "global", "x", 1, extent=128, offset=4 * (2**32 - 3), count=3))
def unsigned_wrap(s):
    """An unsigned index wraps below zero."""
    x = ramp(32)
    s.call(s.input(x), s.output(x[np.maximum(np.arange(32) - 3, 0)]), 3, block=32)


@case(read(2, "global", "signal", 1, extent=2**21, offset=-1677720, block=8, count=512))
def index_overflow(s):
    """A product of indices overflows 32 bits."""
    signal, n = ramp(2**20, dtype="i2"), 2560
    resampled = s.output(signal[np.arange(n) * signal.size // n])
    s.call(s.input(signal), signal.size, resampled, n, grid=10, block=256)


@case(
    write(4, "global", "transposed", 2, extent=96, offset=96, thread=(3, 0), count=15),
)
def wrong_pitch(s):
    """A transpose writes with its input's pitch."""
    matrix = ramp(3, 8)
    s.call(s.input(matrix), s.output(matrix.T), 3, 8, block=(8, 4))


@case(
    write(
        1, "global", "volume", 1, extent=80, offset=80, thread=(0, 0, 1), block=(0, 0, 2), count=16
    ),
    spared=True,
)
def unguarded_depth(s):
    """A 3-D grid has no guard along z."""
    s.call(s.output(np.arange(80) // 16, "u1"), 5, grid=(1, 1, 3), block=(4, 4, 2))


@case(read(16, "global", "x", 1, extent=40, offset=32, thread=2, count=1))
def vector_tail(s):
    """The last float4 straddles the end."""
    x = ramp(10)
    s.call(s.input(x), s.output(np.add.reduceat(x, [0, 4, 8])), 10, block=3)


@case(read(8, "global", "indices", 1, extent=128, offset=128, thread=16, count=16))
def wrong_element_type(s):
    """A void pointer is cast to a wider type."""
    indices = ramp(32, dtype="i4")
    s.call(s.input(indices), s.output(2 * indices), block=32)


@case(write(4, "global", "x", 1, extent=2048, offset=2048, count=1536), spared=True)
def bytes_for_elements(s):
    """A grid-stride loop counts bytes as elements."""
    s.call(s.output(np.ones(512, "f4")), 2048, grid=2, block=64)


@case(write(1, "global", "name", 1, extent=13, offset=13, count=1), spared=True)
def long_memset(s):
    """A memset is one byte too long."""
    s.call(s.output(np.full(13, ord("-"), "i1")), 13, block=1)


@case(atomic(8, "global", "table", 1, extent=32, offset=32))
def probe_without_wrap(s):
    """A hash table's compare-and-swap probes past the last slot."""
    s.call(s.output([10, 0, 2, 3], "u8", initial=[0, 0, 2, 3]), 4, 10, block=1)


@case(read(1, "global", "text", 1, extent=11, offset=11))
def missing_sentinel(s):
    """A search for a missing sentinel would never end on zeros."""
    s.call(s.input(np.frombuffer(b"no line end", "i1")), 11, s.output([11], "i4"), block=1)


@case(write(4, "global", "target", 1, extent=512, thread=5, count=1), kernel="scatter")
def pooled_neighbor(s):
    """A stray index lands inside another live array of the pool."""
    values, places = ramp(128), np.arange(128)
    target, neighbor = s.output(values), s.input(-values)
    if s.bug:
        s.report["offset"] = neighbor.address + 64 - target.address
        places[5] = s.report["offset"] // 4
    s.call(target, s.input(places), s.input(values), block=128)


PAST_THE_SLICE = write(4, "global", "negated", 2, extent=80, offset=80, thread=20, count=12)


def negate_into_slice(s, upload, fetch, cut=lambda whole, start, stop: whole[start:stop]):
    x, whole = ramp(20), upload(np.full(64, UNWRITTEN, "f4"))
    s.expect(lambda: fetch(whole)[8:28], -x)
    s.keep(lambda: np.delete(fetch(whole), slice(8, 28)), UNWRITTEN)
    s.call(s.input(x), cut(whole, 8, 28), 20, block=32)


@case(PAST_THE_SLICE, kernel="negate", spared=True)
def view_end(s):
    """A write passes the end of a view, and stays inside its array."""
    negate_into_slice(s, hk.asarray, hk.Array.numpy, view)


@case(PAST_THE_SLICE, kernel="negate", spared=True, library="torch")
def torch_slice(s):
    """A write passes the end of a PyTorch slice."""
    import torch

    negate_into_slice(s, lambda x: torch.from_numpy(x).cuda(), lambda x: x.cpu().numpy())


@case(PAST_THE_SLICE, kernel="negate", spared=True, library="cupy")
def cupy_slice(s):
    """A write passes the end of a CuPy slice."""
    import cupy

    negate_into_slice(s, cupy.asarray, cupy.asnumpy)


@case(read(4, "global", "weights", 2, extent=120, offset=120, thread=30, count=2), kernel="weigh")
def short_host_array(s):
    """A NumPy argument is too short, and is read by __ldg."""
    x = ramp(32)
    s.call(s.input(x), x[: 30 if s.bug else 32].copy(), s.output(x * x), block=32)
