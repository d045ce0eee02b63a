"""The `lab` commands: a real Hadoop cluster on this machine."""

from wavecast.cluster.lab import down, run, status, up

__all__ = ["down", "run", "status", "up"]
