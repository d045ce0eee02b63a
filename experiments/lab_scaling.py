"""Records WordCount and TeraSort: a small run on one node, then twice the nodes, then much more data.

    python experiments/lab_scaling.py [SERIES...]

It needs two idle cores for about half an hour. Runs that are already under runs/ are not repeated.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

from lab_recording import RUNS, fresh_lab, record

SMALL_MAPS = 4
SMALL_REDUCERS = 2
SPLIT_MIB = {"wordcount": 6, "terasort": 16}


@dataclass(frozen=True)
class Series:
    job: str
    slowstart: float
    repeats_by_scale: dict[int, int]
    """What is run on two nodes."""

    @property
    def name(self) -> str:
        return f"{self.job}-slowstart-{self.slowstart}"

    def folder(self, scale: int, nodes: int, repeat: int = 1) -> Path:
        return RUNS / self.name / f"data-{scale}x-nodes-{nodes}-run-{repeat}"

    def reducers(self, scale: int) -> int:
        """WordCount's output does not grow with its input. TeraSort's does."""
        return SMALL_REDUCERS * (scale if self.job == "terasort" else 1)

    def record_on(self, nodes: int, runs: list[tuple[int, int]]) -> None:
        if all(self.folder(scale, nodes, repeat).exists() for scale, repeat in runs):
            return
        with fresh_lab(nodes, pin_cores=True):
            for scale, repeat in runs:
                record(
                    self.folder(scale, nodes, repeat),
                    self.job,
                    data=f"{scale * SMALL_MAPS * SPLIT_MIB[self.job]}MiB",
                    split_size=f"{SPLIT_MIB[self.job]}MiB",
                    reducers=self.reducers(scale),
                    slowstart=self.slowstart,
                )


SERIES = [Series(job, slowstart, {1: 3, 8: 3}) for slowstart in (1.0, 0.05) for job in SPLIT_MIB]

if __name__ == "__main__":
    for series in SERIES:
        if series.name in sys.argv[1:] or not sys.argv[1:]:
            series.record_on(1, [(1, 1)])
            # Repeats of one size lie apart in time, so that a slow spell of the machine hits only one.
            wanted = series.repeats_by_scale.items()
            series.record_on(2, [(scale, run) for run in (1, 2, 3) for scale, runs in wanted if run <= runs])
