"""Where a MapReduce job's copy stops scaling, from runs of the empty job or from stated hardware."""

from wavecast.bottleneck.hardware import Hardware
from wavecast.bottleneck.limits import Boundary, CopyLimits, load_boundary
from wavecast.bottleneck.stated import boundary_from_hardware
from wavecast.bottleneck.verdict import boundary

__all__ = ["Boundary", "CopyLimits", "Hardware", "boundary", "boundary_from_hardware", "load_boundary"]
