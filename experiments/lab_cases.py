"""Writes runs/cases.csv from the recorded runs: one row for each prediction that they can score."""

import csv
import statistics
from collections.abc import Iterator
from pathlib import Path

from lab_recording import RUNS, seconds
from lab_scaling import LONG, REPEATED, Size


def case(
    series: str, train: Path, train_nodes: int, targets: list[Path], **options: float
) -> dict[str, object]:
    return {
        "series": series,
        "train": train.relative_to(RUNS),
        "scale": options["scale"],
        "nodes": options["nodes"],
        "slots_per_node": "",
        "maps": "",
        "reducers": options["reducers"],
        "measured_seconds": round(statistics.median(map(seconds, targets)), 3),
        "repeats": len(targets),
        "linear_seconds": round(seconds(train) * options["scale"] * train_nodes / options["nodes"], 1),
        "slowstart": options["slowstart"],
        "boundary": "",
        "targets": ";".join(str(target.relative_to(RUNS)) for target in targets),
    }


def cases() -> Iterator[dict[str, object]]:
    """Each target is predicted from the small run on one node, and more data also from the first on two."""
    for target in [*REPEATED, LONG]:
        runs = sorted(RUNS.glob(str(target.folder("*").relative_to(RUNS))))
        for nodes in (1, 2) if target.scale > 1 else (1,):
            if runs:
                yield case(
                    f"lab-{target.series}" + ("-5-percent-pilot" if target == LONG else ""),
                    Size(target.job, target.slowstart, 1, nodes).folder(1),
                    nodes,
                    runs,
                    scale=target.scale,
                    nodes=target.nodes,
                    reducers=target.reducers,
                    slowstart=target.slowstart,
                )


if __name__ == "__main__":
    rows = list(cases())
    with (RUNS / "cases.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
