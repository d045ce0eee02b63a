"""What the cost law leaves unexplained: slow nodes, and the scatter of tasks on one node."""

from dataclasses import dataclass

import numpy as np

from wavecast.records import Floats, Ints

_GRID = 2048
_SCATTER_OF_FEW = 0.04
"""The logarithmic scatter assumed where a stage has too few tasks to show its own."""


@dataclass(frozen=True, eq=False)
class Noise:
    """Equally likely factors on a task's time, in rising order."""

    factors: Floats

    @property
    def mean(self) -> float:
        return float(self.factors.mean())

    def draw(self, random: np.random.Generator, shape: tuple[int, int]) -> Floats:
        return self.factors[random.integers(0, len(self.factors), shape, dtype=np.int16)]


def learn_noise(ratios: Floats, weights: Floats) -> Noise:
    """The observed ratios, with a tail: the slowest of 1,000 tasks is slower than the slowest of 10.

    Past the largest ratio the tail falls off exponentially, at the rate at which the top of the sample does.
    The factors' mean is such that the observed tasks' total time is kept.
    """
    ordered, count = np.sort(ratios), len(ratios)
    grid = (np.arange(_GRID) + 0.5) / _GRID
    factors = np.interp(grid, (np.arange(count) + 0.5) / count, ordered)
    top = np.log(ordered[-max(2, round(np.sqrt(count))) - 1 :])
    # Rank-weighted spacings of an exponential tail are all alike; their median shrugs off one straggler.
    rate = float(np.median(np.diff(top) * np.arange(len(top) - 1, 0, -1))) if count > 3 else _SCATTER_OF_FEW
    factors *= np.exp(min(rate, 0.15) * np.maximum(0.0, np.log(0.5 / count / (1 - grid))))
    return Noise(factors * np.average(ratios, weights=weights) / factors.mean())


def node_slowness(node: Ints, ratios: Floats, weights: Floats, nodes: int) -> Floats:
    """Each node's factor, drawn towards 1 by as much as the scatter within nodes could explain it."""
    known = node >= 0
    node, value, weights = node[known], np.log(ratios[known]), weights[known]
    total = np.bincount(node, weights, nodes)
    seen = total > 0
    if seen.sum() < 2 or len(node) < 1.5 * seen.sum():
        return np.ones(nodes)
    value = value - np.average(value, weights=weights)
    mean = np.bincount(node, weights * value, nodes) / np.where(seen, total, 1)
    tasks = np.where(seen, total**2 / np.maximum(np.bincount(node, weights**2, nodes), 1e-300), 1)
    within = np.average((value - mean[node]) ** 2, weights=weights) / max(
        0.1, 1 - seen.sum() / tasks[seen].sum()
    )
    between = max(0.0, float(np.mean(mean[seen] ** 2 - within / tasks[seen])))
    slowness: Floats = np.exp(mean * between / np.maximum(between + within / tasks, 1e-12))
    return slowness
