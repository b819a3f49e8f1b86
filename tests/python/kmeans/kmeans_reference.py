"""Lloyd's iterations in float64 by direct differences, and the comparison with them."""

import numpy as np

import hotkiln as hk


def blobs(seed, rows, features, count=12, spread=2.0, dtype="float32"):
    rng = np.random.default_rng(seed)
    centres = spread * rng.standard_normal((count, features))
    values = rng.standard_normal((rows, features)) + centres[rng.integers(count, size=rows)]
    if np.dtype(dtype).kind in "iu":
        limits = np.iinfo(dtype)
        values = np.clip(20 * values + (128 if limits.min == 0 else 0), limits.min, limits.max)
    return values.astype(dtype)


def unit(rows):
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.divide(rows, norms, out=np.zeros_like(rows), where=norms > 0)


def keys_of(data, centres, metric="l2"):
    """Squared distances, or 1 - cos, from each row to each centre."""
    data, centres = np.asarray(data, float), np.asarray(centres, float)
    if metric == "cosine":
        return 1 - np.einsum("if,jf->ij", unit(data), unit(centres))
    step = max(1, 2**21 // centres.size)
    parts = (data[first : first + step, None] - centres for first in range(0, len(data), step))
    return np.concatenate([np.einsum("ijf,ijf->ij", part, part) for part in parts])


def assert_nearest(labels, data, centres, metric="l2"):
    """Only the order of a float64 sum may explain another label. Gives each row's key."""
    keys = keys_of(data, centres, metric)
    assert labels.dtype == np.int32 and labels.shape == (len(data),)
    assert labels.min() >= 0
    ours, least = keys[np.arange(len(keys)), labels], keys.min(axis=1)
    rounding = (np.shape(data)[1] + 4) * 2.0**-51 * (least if metric == "l2" else 2)
    wrong = np.flatnonzero(ours - least > rounding)
    assert not wrong.size, f"rows {wrong}: {labels[wrong]} for {keys[wrong].argmin(axis=1)}"
    first_of_its_kind = np.unique(centres, axis=0, return_index=True)[1]
    assert np.isin(labels, first_of_its_kind).all()
    return ours


def check_fit(data, k, *, metric="l2", weights=None, **options):
    """The labels and inertia must belong to the returned centres."""
    fit = hk.kmeans(data, k, metric=metric, weights=weights, **options)
    assert fit.centers.shape == (k, data.shape[1]) and np.isfinite(fit.centers).all()
    keys = assert_nearest(fit.labels, data, fit.centers, metric)
    inertia = keys.sum() if weights is None else keys @ weights
    noise = 1e-14 * len(data) if metric == "cosine" else 0
    np.testing.assert_allclose(fit.inertia, inertia, rtol=1e-11, atol=noise)
    return fit


def lloyd(data, centres, iterations, metric="l2", weights=None):
    """The centres after so many iterations, and each one's labels. No cluster may empty."""
    data, centres, history = data.astype(float), centres.astype(float), []
    terms = unit(data) if metric == "cosine" else data
    weights = np.ones(len(data)) if weights is None else weights
    for _ in range(iterations):
        history.append(keys_of(data, centres, metric).argmin(axis=1))
        members = (history[-1] == np.arange(len(centres))[:, None]) * weights
        centres = members @ terms / members.sum(axis=1, keepdims=True)
        centres = unit(centres) if metric == "cosine" else centres
    return centres, history
