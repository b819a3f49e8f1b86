"""Philox 4x32-10 in NumPy, from the paper's description, and the counters that hotkiln gives it."""

import numpy as np

MULTIPLIERS = np.array([[0xD2511F53], [0xCD9E8D57]], np.uint64)
KEY_STEPS = np.array([[0x9E3779B9], [0xBB67AE85]], np.uint32)


def philox(counters, key):
    """Four words for each row of four."""
    state, key = np.array(counters, np.uint32).T, np.array(key, np.uint32)[:, None]
    for _ in range(10):
        products = (state[0::2] * MULTIPLIERS)[::-1]
        state[0::2] = (products >> np.uint64(32)).astype(np.uint32) ^ state[1::2] ^ key
        state[1::2] = products.astype(np.uint32)
        key = key + KEY_STEPS
    return np.ascontiguousarray(state.T)


def words(seed, call, count, dtype, first_block=0):
    """The words of 32 or 64 bits that a call's first `count` elements start from."""
    counters = np.empty((count, 2), np.uint64)
    counters[:, 0], counters[:, 1] = first_block + np.arange(count), call
    key = np.array([seed], np.uint64).view(np.uint32)
    return philox(counters.view(np.uint32), key).view(dtype).ravel()[:count]
