"""Records WordCount and TeraSort: a small run on one node, then twice the nodes, then much more data.

    python experiments/lab_scaling.py [small-N|N|long-N]...    # N is the round: 1, 2 or 3

The repeats are three rounds, each on a new lab, so that a slow spell of the machine hits only one of them.
All of it needs two idle cores for about an hour. Runs that are already under runs/ are not repeated.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

from lab_recording import RUNS, fresh_lab, record

SMALL_MAPS = 6
SMALL_REDUCERS = 2
SPLIT_MIB = {"wordcount": 3, "terasort": 8}


@dataclass(frozen=True)
class Size:
    job: str
    slowstart: float
    scale: int
    nodes: int

    @property
    def series(self) -> str:
        return f"{self.job}-slowstart-{self.slowstart}"

    @property
    def maps(self) -> int:
        return SMALL_MAPS * self.scale

    @property
    def reducers(self) -> int:
        """WordCount's output does not grow with its input. TeraSort's does."""
        return SMALL_REDUCERS * (self.scale if self.job == "terasort" else 1)

    def folder(self, repeat: int | str) -> Path:
        return RUNS / self.series / f"data-{self.scale}x-nodes-{self.nodes}-run-{repeat}"


SMALL = [Size(job, slowstart, 1, 1) for job in SPLIT_MIB for slowstart in (1.0, 0.05)]
REPEATED = [Size(small.job, small.slowstart, scale, 2) for small in SMALL for scale in (1, 8)]
LONG = Size("wordcount", 1.0, 28, 2)
"""Large enough for the small run to cost under 5% of its slot time."""
PARTS = {
    f"{prefix}{repeat}": (sizes, repeat)
    for repeat in (1, 2, 3)
    for prefix, sizes in (("small-", SMALL), ("", REPEATED), ("long-", [LONG]))
}


def record_part(sizes: list[Size], repeat: int) -> None:
    if all(size.folder(repeat).exists() for size in sizes):
        return
    with fresh_lab(sizes[0].nodes, pin_cores=True):
        for size in sizes:
            record(
                size.folder(repeat),
                size.job,
                data=f"{size.maps * SPLIT_MIB[size.job]}MiB",
                split_size=f"{SPLIT_MIB[size.job]}MiB",
                reducers=size.reducers,
                slowstart=size.slowstart,
            )


if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        record_part(*PARTS[part])
