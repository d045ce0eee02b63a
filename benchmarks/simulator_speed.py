"""Times the simulator against SimPy on one schedule, and a million maps against the demo.

    python benchmarks/simulator_speed.py

Exits 1 if a target is missed.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from importlib.resources import files

import numpy as np
import simpy

from wavecast.simulator.schedule import schedule
from wavecast.simulator.workload import Cluster, StageWork, Workload

MAPS, REDUCERS, NODES, SLOTS, LAUNCH_SECONDS = 180_000, 20_000, 100, 4, 1.0
MIN_SPEEDUP, MAX_DEMO_MULTIPLE, MAX_BYTES = 50, 5, 1e9
REPEATS = 5


def with_wavecast(stages: list[np.ndarray]) -> float:
    work = tuple(
        StageWork(str(index), seconds[None] + LAUNCH_SECONDS, parents=(index - 1,) if index else ())
        for index, seconds in enumerate(stages)
    )
    cluster = Cluster(np.full((NODES, 1), SLOTS), np.ones((1, NODES)), np.zeros(NODES))
    return float(schedule(Workload(work, cluster)).seconds[0])


def with_simpy_resource(stages: list[np.ndarray]) -> float:
    """The usual SimPy model: each task is a process that requests a container."""
    world = simpy.Environment()
    containers = simpy.Resource(world, NODES * SLOTS)

    def task(seconds: float) -> Iterator[simpy.Event]:
        with containers.request() as granted:
            yield granted
            yield world.timeout(LAUNCH_SECONDS + seconds)

    for seconds in stages:
        for each in seconds.tolist():
            world.process(task(each))
        world.run()
    return world.now


def with_simpy_slots(stages: list[np.ndarray]) -> float:
    """The leanest SimPy model: a process per slot, with no resource, containers or priorities."""
    world = simpy.Environment()

    def slot(waiting: Iterator[float]) -> Iterator[simpy.Event]:
        for seconds in waiting:
            yield world.timeout(LAUNCH_SECONDS + seconds)

    for seconds in stages:
        waiting = iter(seconds.tolist())
        for _ in range(NODES * SLOTS):
            world.process(slot(waiting))
        world.run()
    return world.now


def timed(simulate: Callable[[list[np.ndarray]], float], stages: list[np.ndarray]) -> tuple[float, float]:
    """The median seconds of a call, and the simulated length."""
    simulate([seconds[:10] for seconds in stages])
    times = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        length = simulate(stages)
        times.append(time.perf_counter() - began)
    return statistics.median(times), length


def process(*options: str) -> tuple[float, float]:
    """The median seconds and the peak bytes of a whole `wavecast predict`."""
    log = files("wavecast") / "examples" / "wordcount"
    times, peak = [], 0
    for _ in range(REPEATS):
        began = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, "-m", "wavecast", "predict", str(log), *options],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"wavecast predict {' '.join(options)} failed")
        times.append(time.perf_counter() - began)
        peak = max(peak, usage.ru_maxrss * 1024)
    return statistics.median(times), peak


def main() -> None:
    # First, while this process is small: a child's peak memory counts from its parent's.
    demo_seconds, _ = process("--scale", "100", "--nodes", "20")
    million = ("--scale", "100000", "--maps", "1000000", "--nodes", "1024", "--reducers", "4096")
    large = {slots: process(*million, "--slots-per-node", str(slots)) for slots in (1, 8)}
    print(f"The demo prediction: {demo_seconds:.2f} s")
    for slots, (seconds, peak) in large.items():
        print(
            f"A million maps on 1,024 nodes × {slots} slots: {seconds:.2f} s, {seconds / demo_seconds:.2f} "
            f"times the demo, {peak / 1e6:.0f} MB"
        )

    random = np.random.default_rng(0)
    stages = [random.lognormal(3, 0.3, MAPS), random.lognormal(4, 0.5, REDUCERS)]
    seconds, length = timed(with_wavecast, stages)
    print(f"wavecast: {(MAPS + REDUCERS) / seconds / 1e6:.2f} M tasks/s")
    speedups = []
    for peer in (with_simpy_resource, with_simpy_slots):
        peer_seconds, peer_length = timed(peer, stages)
        if abs(peer_length / length - 1) > 1e-9:
            sys.exit(f"{peer.__name__} ends at {peer_length} and wavecast at {length}: not the same schedule")
        speedups.append(peer_seconds / seconds)
        print(
            f"{peer.__name__}: {(MAPS + REDUCERS) / peer_seconds / 1e6:.2f} M tasks/s; wavecast is "
            f"{speedups[-1]:.1f} times as fast"
        )
    within = all(
        seconds <= MAX_DEMO_MULTIPLE * demo_seconds and peak < MAX_BYTES for seconds, peak in large.values()
    )
    sys.exit(0 if within and speedups[0] >= MIN_SPEEDUP else 1)


if __name__ == "__main__":
    main()
