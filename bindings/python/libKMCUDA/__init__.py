"""kmcuda's `kmeans_cuda` and `knn_cuda`, on hotkiln.

For C programs, this package's folder also has include/kmcuda.h and lib/libKMCUDA.so.
"""

from hotkiln._publishing import publish as _publish

from ._functions import kmeans_cuda, knn_cuda

__all__ = ["kmeans_cuda", "knn_cuda", "supports_fp16"]

supports_fp16 = True

_publish(globals())
