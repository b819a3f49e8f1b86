"""The autotuner."""

from .search import autotune
from .tuned import TunedKernel, TuningTrial
from .variants import TuningVariant

__all__ = ["TunedKernel", "TuningTrial", "TuningVariant", "autotune"]
