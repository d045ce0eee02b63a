"""Records WordCount and TeraSort each alone, and then both at once, on two nodes with one slot each.

    python experiments/lab_concurrent.py [fifo|fair]

The capacity scheduler has one queue, whose ordering policy is `fifo` (Hadoop's default) or `fair`.
"""

import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab_recording import RUNS, fresh_lab, noting_load, record, store

from wavecast.cluster import lab

SIZES = {"wordcount": ("48MiB", "6MiB"), "terasort": ("96MiB", "16MiB")}
SETTINGS = {"mapreduce.job.reduces": 2, "mapreduce.job.reduce.slowstart.completedmaps": 1.0}


def record_together(folder: Path) -> None:
    """TeraSort's client starts as soon as WordCount has been submitted."""
    hadoop, submitted = lab.client(), threading.Event()
    inputs = {job: lab.dataset(job, *sizes) for job, sizes in SIZES.items()}

    def run(job: str) -> str:
        command = ["hadoop", "jar", str(lab.examples_jar()), job, *hadoop.options(SETTINGS), inputs[job], job]
        said = hadoop.run(command, on_line=lambda line: "Submitted application" in line and submitted.set())
        return said.err.partition("Running job: ")[2].split()[0]

    with ThreadPoolExecutor() as pool, tempfile.TemporaryDirectory() as out:
        first = pool.submit(run, "wordcount")
        submitted.wait(60)
        job_ids = {"terasort": run("terasort"), "wordcount": first.result()}
        for job, job_id in job_ids.items():
            files = hadoop.fetch_history(job_id, Path(out))
            store(files.history, files.conf, folder / job)


if __name__ == "__main__":
    for policy in sys.argv[1:] or ("fifo", "fair"):
        together = RUNS / "concurrent" / f"together-{policy}"
        if together.exists():
            continue
        ordering = {"yarn.scheduler.capacity.root.default.ordering-policy": policy}
        with fresh_lab(2, pin_cores=True, settings=ordering):
            for job, (data, split_size) in SIZES.items():
                alone = RUNS / "concurrent" / "alone" / job
                record(alone, job, data=data, split_size=split_size, settings=SETTINGS)
            with noting_load(together):
                record_together(together)
