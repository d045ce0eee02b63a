"""Which settings make a job faster or cheaper, on the hardware that it has."""

from wavecast.tuning.result import Tuning
from wavecast.tuning.tuner import tune

__all__ = ["Tuning", "tune"]
