"""Times wavecast against Hadoop's JobHistoryParser on generated histories, process against process.

    python benchmarks/reader_speed.py [--tasks 100000] [--repeats 3] [--folder DIR]

Needs Java 17, Maven, and 13 kB of disk a task. Exits 1 if a target is missed.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PEER = Path(__file__).with_name("reader_peer")
ENCODINGS = {"Avro-Json": "JSON", "Avro-Binary": "BINARY"}
MIN_SPEEDUP, MAX_MEMORY_SHARE, MAX_TENFOLD_COST = 4, 0.25, 11

READ = """
import sys
from wavecast.readers.logs import read_logs

[run] = read_logs(sys.argv[1]).runs
tasks = [stage.tasks for stage in run.stages]
millis = sum((done.seconds * 1000).round().sum() for done in tasks)
print(run.task_count, round(millis), round(sum(done.total("spilled_records") for done in tasks)))
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: float
    totals: str
    """Tasks, their milliseconds and their spilled records: proof that both read the same job."""


def build_peer(folder: Path) -> list[str]:
    """The command that starts a JVM with Hadoop and the two classes on its path."""
    listing = folder / "classpath.txt"
    if not listing.exists():
        goal = ["dependency:build-classpath", f"-Dmdep.outputFile={listing}"]
        subprocess.run(["mvn", "-q", "-B", "-f", PEER / "pom.xml", *goal], check=True)
    classpath = os.pathsep.join([str(folder), listing.read_text().strip()])
    subprocess.run(["javac", "-proc:none", "-cp", classpath, "-d", folder, *PEER.glob("*.java")], check=True)
    return ["java", "-cp", classpath]


def history(java: list[str], folder: Path, mode: str, tasks: int) -> Path:
    path = folder / f"{mode.lower()}-{tasks}.jhist"
    if not path.exists():
        partial = path.with_suffix(".partial")
        run_once(
            [*java, "org.apache.hadoop.mapreduce.jobhistory.WriteHistory", str(partial), mode, str(tasks)]
        )
        partial.rename(path)
    return path


def run_once(command: list[str]) -> Cost:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{command[0]} failed:\n{errors.read()}")
        return Cost(
            seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), output.read().strip()
        )


def median_costs(commands: list[list[str]], repeats: int) -> list[Cost]:
    """The commands take turns, so that a busy spell on the machine falls on all of them."""
    rounds = [[run_once(command) for command in commands] for _ in range(repeats)]
    return [
        Cost(
            statistics.median(cost.seconds for cost in costs),
            statistics.median(cost.peak_bytes for cost in costs),
            costs[0].totals,
        )
        for costs in zip(*rounds, strict=True)
    ]


def compare(java: list[str], folder: Path, encoding: str, tasks: int, repeats: int) -> bool:
    small, large = (history(java, folder, ENCODINGS[encoding], count) for count in (tasks // 10, tasks))
    wavecast = [sys.executable, "-c", READ]
    run_once([*wavecast, str(large)])  # Fills the page cache for both readers, and wavecast's own caches.
    commands = [[*java, "ParseHistory", str(large)], [*wavecast, str(large)], [*wavecast, str(small)]]
    peer, ours, tenth = median_costs(commands, repeats)
    if peer.totals != ours.totals:
        sys.exit(f"The readers disagree: Hadoop has {peer.totals}, wavecast has {ours.totals}.")

    speedup, memory_share = peer.seconds / ours.seconds, ours.peak_bytes / peer.peak_bytes
    tenfold_cost = ours.seconds / tenth.seconds
    print(f"{encoding}, {tasks:,} tasks, {large.stat().st_size / 1e6:,.0f} MB")
    for name, cost in (
        ("JobHistoryParser", peer),
        ("wavecast", ours),
        ("wavecast, a tenth of the tasks", tenth),
    ):
        print(f"  {name:<32}{cost.seconds:6.2f} s {cost.peak_bytes / 1e6:7,.0f} MB")
    print(f"  {speedup:.1f} times as fast (target: at least {MIN_SPEEDUP})")
    print(f"  {memory_share:.0%} of the memory (target: at most {MAX_MEMORY_SHARE:.0%})")
    print(f"  ten times the tasks take {tenfold_cost:.1f} times as long (target: at most {MAX_TENFOLD_COST})")
    return speedup >= MIN_SPEEDUP and memory_share <= MAX_MEMORY_SHARE and tenfold_cost <= MAX_TENFOLD_COST


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="keep the generated histories here, for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        # Python gets to keep its bytecode, as after any pip install, wherever this happens to run.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")
        java = build_peer(folder)
        met = [compare(java, folder, encoding, options.tasks, options.repeats) for encoding in ENCODINGS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
