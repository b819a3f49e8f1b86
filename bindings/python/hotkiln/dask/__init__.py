"""Estimators over Dask arrays, on the GPUs of the current client's workers."""

try:
    import dask.array  # noqa: F401
    import distributed  # noqa: F401
    import sklearn  # noqa: F401
except ImportError as error:
    raise ImportError(
        "hotkiln.dask needs Dask and scikit-learn: pip install 'hotkiln[dask]'"
    ) from error

from ._kmeans import KMeans
from ._logistic import LogisticRegression
from ._neighbors import NearestNeighbors

__all__ = ["KMeans", "LogisticRegression", "NearestNeighbors"]

for _name in __all__:  # pickles name the classes by this path
    globals()[_name].__module__ = __name__
