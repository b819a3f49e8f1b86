"""Estimators over Dask arrays, on the GPUs of the current client's workers."""

try:
    for _required in "dask.array", "distributed", "sklearn":
        __import__(_required)
except ImportError as error:
    raise ImportError(
        "hotkiln.dask needs Dask and scikit-learn: pip install 'hotkiln[dask]'"
    ) from error

from .._publishing import publish as _publish
from ._kmeans import KMeans
from ._logistic import LogisticRegression
from ._neighbors import NearestNeighbors

__all__ = ["KMeans", "LogisticRegression", "NearestNeighbors"]

_publish(globals())
