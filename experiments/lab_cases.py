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


def recorded(size: Size) -> list[Path]:
    return sorted(RUNS.glob(str(size.folder("*").relative_to(RUNS))))


def cases() -> Iterator[dict[str, object]]:
    """Each small run on one node predicts twice the nodes, and each on two predicts more data."""
    for target in [*REPEATED, LONG]:
        nodes = 2 if target.scale > 1 else 1
        for train in recorded(Size(target.job, target.slowstart, 1, nodes)) if recorded(target) else ():
            yield case(
                f"lab-{target.series}",
                train,
                nodes,
                recorded(target),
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
