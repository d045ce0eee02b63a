"""Score the models that need no tasks on published tables of run times.

Each job is learned from the runs on the smaller half of its node counts, and scored against the median run at
each larger count.
"""

import csv
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from cases import DATA

from wavecast import predict

MODELS = ("ernest", "linear")
Runs = dict[int, list[float]]


def errors_by_source() -> dict[str, dict[str, list[float]]]:
    errors = defaultdict(lambda: defaultdict(list))
    for source, runs in _series():
        counts = sorted(runs)
        smaller, larger = counts[: (len(counts) + 1) // 2], counts[(len(counts) + 1) // 2 :]
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder, "runs.csv")
            # The linear model scales the first rows, so it starts from the largest cluster that it may see.
            rows = [f"{nodes},{seconds}" for nodes in reversed(smaller) for seconds in runs[nodes]]
            table.write_text("\n".join(["nodes,seconds", *rows]))
            for nodes in larger:
                for model in MODELS:
                    seconds = predict(table, model=model, nodes=nodes).seconds
                    errors[source][model].append(abs(seconds / statistics.median(runs[nodes]) - 1))
    return errors


def _series() -> Iterator[tuple[str, Runs]]:
    for path in sorted((DATA / "tables" / "bell").glob("*.csv")):
        runs = defaultdict(list)
        for row in csv.DictReader(path.read_text().splitlines()):
            runs[int(row["Nodes"])].append(float(row["Runtime"]) / 1000)
        yield "Bell", runs
    for path in sorted((DATA / "tables" / "c3o").glob("*.tsv")):
        series = defaultdict(lambda: defaultdict(list))
        for row in csv.DictReader(path.read_text().splitlines(), delimiter="\t"):
            job = tuple(
                row.get(name) for name in ("machine_type", "data_size_MB", "line_length", "p_occurrence")
            )
            series[job][int(row["instance_count"])].append(float(row["gross_runtime"]))
        yield from (("C3O", runs) for runs in series.values())
