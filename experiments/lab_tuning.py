"""Records the runs behind docs/background/tuning.md into runs/tuning/. Nothing else should be running.

    python experiments/lab_tuning.py [terasort|wordcount]...

A job takes about 10 minutes. It is run from each start, and `tune` gets that one log and the platform
profile. Then the grid is run with the tuned settings in between, so that a slow spell of the machine hits
both. What is already there is kept. `tuning.py` scores it.
"""

import json
import sys
from itertools import product

from lab_recording import RUNS, fresh_lab, record

from wavecast import tune

TUNING = RUNS / "tuning"
PLATFORM = RUNS / "phases" / "platform.json"
DATA_MIB = {"terasort": 288, "wordcount": 48}
REPEATS = 3
SNAPPY = {
    "mapreduce.map.output.compress": "true",
    "mapreduce.map.output.compress.codec": "org.apache.hadoop.io.compress.SnappyCodec",
}


def configuration(split_mib: int, reducers: int, sort_mb: int, factor: int = 10, slowstart: float = 1.0):
    return {
        "mapreduce.input.fileinputformat.split.minsize": str(split_mib << 20),
        "mapreduce.input.fileinputformat.split.maxsize": str(split_mib << 20),
        "mapreduce.job.reduces": str(reducers),
        "mapreduce.task.io.sort.mb": str(sort_mb),
        "mapreduce.task.io.sort.factor": str(factor),
        "mapreduce.job.reduce.slowstart.completedmaps": str(slowstart),
    }


def starts(job: str) -> dict[str, dict[str, str]]:
    return {
        "poor": configuration(DATA_MIB[job] // 12, 6, 4, factor=2, slowstart=0.05),
        "defaults": configuration(128, 1, 100, slowstart=0.05),
    }


def grid(job: str) -> dict[str, dict[str, str]]:
    """Around what two slots call for: one or two waves of each stage, with and without a second spill."""
    half = DATA_MIB[job] // 2
    points = {
        f"split-{split}-reducers-{reducers}-sort-{sort}": configuration(split, reducers, sort)
        for split, reducers, sort in product(
            (half, half // 2), (2, 4 if job == "terasort" else 1), (100, 256)
        )
    }
    name = f"split-{half}-reducers-2-sort-256"
    return points | {
        f"{name}-snappy": points[name] | SNAPPY,
        f"{name}-early": configuration(half, 2, 256, 10, 0.05),
    }


def run(job: str, name: str, settings: dict[str, str]) -> None:
    """All runs of a job read one file, in blocks of Hadoop's default size."""
    record(TUNING / job / name, job, data=f"{DATA_MIB[job]}MiB", split_size="128MiB", settings=settings)


def promise(job: str, start: str) -> dict:
    """What `tune` said, stored before any of it is run."""
    path = TUNING / job / f"{start}-promise.json"
    if not path.exists():
        answer = tune(TUNING / job / start, nodes=2, platform=PLATFORM).to_dict()
        kept = {name: answer[name] for name in ("settings", "gain")}
        kept |= {
            side: {key: answer[side][key] for key in ("seconds", "interval")} for side in ("before", "after")
        }
        path.write_text(json.dumps(kept, indent=2) + "\n", encoding="utf-8")
    return json.loads(path.read_text(encoding="utf-8"))


def record_job(job: str) -> None:
    for start, settings in starts(job).items():
        run(job, start, settings)
    tuned = {start: settings | promise(job, start)["settings"] for start, settings in starts(job).items()}
    for repeat in range(REPEATS):
        for start, settings in tuned.items():
            run(job, f"{start}-tuned-{repeat + 1}", settings)
        for name, settings in list(grid(job).items())[repeat::REPEATS]:
            run(job, f"grid-{name}", settings)


if __name__ == "__main__":
    for job in sys.argv[1:] or DATA_MIB:
        with fresh_lab(2, pin_cores=True):
            record_job(job)
