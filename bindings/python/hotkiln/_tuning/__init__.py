"""The autotuner."""

from .search import autotune
from .tuned import Trial, TunedKernel
from .variants import Variant

__all__ = ["Trial", "TunedKernel", "Variant", "autotune"]
