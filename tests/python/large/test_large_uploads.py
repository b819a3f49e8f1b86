"""Rows that fit on the device may still be more than the host can copy."""

CODE = """
import numpy as np, hotkiln as hk
def peak():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))
values = np.arange(2**15 + 1030, dtype="float32")
rows = np.lib.stride_tricks.sliding_window_view(values, 1024)[::-1]  # 128 MiB, in little memory
hk.asarray(rows[:2])
before = peak()
uploaded = hk.asarray(rows)
print((peak() - before) / rows.nbytes)
assert (uploaded.numpy() == rows).all()
"""


def test_strided_rows_are_packed_a_few_at_a_time(run_python):
    copies = float(run_python(CODE, {"HOTKILN_DEVICE": "cpu"}).stdout)
    assert 1 <= copies < 1.6  # the first is the CPU device's own
