"""scikit-learn's estimators for k-means, nearest neighbours and logistic regression, on the GPU."""

try:
    from sklearn.utils.validation import validate_data as _  # noqa: F401, new in 1.6
except ImportError as error:
    raise ImportError(
        "hotkiln.estimators needs scikit-learn 1.6 or later: "
        'run pip install "scikit-learn>=1.6", or install hotkiln with its extra [sklearn]'
    ) from error

from .._publishing import publish as _publish
from ._kmeans import KMeans
from ._logistic import LogisticRegression
from ._neighbors import NearestNeighbors
from ._voting import KNeighborsClassifier, KNeighborsRegressor

__all__ = [
    "KMeans",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "LogisticRegression",
    "NearestNeighbors",
]

_publish(globals())
