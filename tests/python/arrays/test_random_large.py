"""Random arrays and convolutions that only a GPU has the room and the time for."""

import numpy as np
import pytest
from philox_reference import words
from scipy import signal

import hotkiln as hk

pytestmark = pytest.mark.gpu

COUNT = 2**32 + 4096
SIDE = 2**16 + 64


def test_draws_past_2_to_the_32():
    tail = words(1, 0, 8192, "uint32", (COUNT - 8192) // 4)
    drawn = hk.random.default_rng(1).integers(256, size=COUNT, dtype="uint8")
    np.testing.assert_array_equal(drawn[-8192:].numpy(), tail >> 24)
    p = np.arange(4096) / 4096
    drawn = hk.random.default_rng(1).bernoulli(p, (COUNT // 4096, 4096))
    np.testing.assert_array_equal(drawn[-2:].numpy(), tail.reshape(2, 4096) < p * 2**32)


def test_an_image_past_2_to_the_32():
    x = hk.random.default_rng(2).integers(256, size=(SIDE, SIDE), dtype="uint8")
    w = np.arange(1, 10, dtype="uint8").reshape(3, 3)
    y = hk.conv2d(x, w)
    expected = signal.correlate2d(x[-100:, -100:].numpy().astype(int), w, "valid")
    np.testing.assert_array_equal(y[-98:, -98:].numpy(), expected.astype("uint8"))
    y[...] = 0
    y[-1, -1] = 1
    gradient = hk.conv2d_weight_gradient(x, y, 3)
    np.testing.assert_array_equal(gradient.numpy(), x[-3:, -3:].numpy())
