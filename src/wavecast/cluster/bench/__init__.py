"""The micro-benchmarks that give a cluster's platform profile, and the probe that times their phases."""

from wavecast.cluster.bench.probe import ProbeOptions
from wavecast.cluster.bench.report import Bench
from wavecast.cluster.bench.runner import bench, probe_options

__all__ = ["Bench", "ProbeOptions", "bench", "probe_options"]
