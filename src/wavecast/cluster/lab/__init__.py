"""A real Apache Hadoop cluster on this machine, sealed in namespaces of its own.

`WAVECAST_LAB_DIR` chooses the lab. Labs in different folders can be up at the same time.
"""

from wavecast.cluster.lab.jars import examples_jar, streaming_jar
from wavecast.cluster.lab.jobs import LabRun, dataset, run
from wavecast.cluster.lab.lifecycle import LabStatus, client, down, status, up

__all__ = [
    "LabRun",
    "LabStatus",
    "client",
    "dataset",
    "down",
    "examples_jar",
    "run",
    "status",
    "streaming_jar",
    "up",
]
