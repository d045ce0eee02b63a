"""Logs of every format and place, read into records."""

from wavecast.readers.logs import read_logs

__all__ = ["read_logs"]
