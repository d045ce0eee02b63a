"""The job under one choice of settings: quickly for the search, and in full for the answer."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from wavecast.errors import InputError
from wavecast.learning.profile import Profile, StageProfile
from wavecast.learning.stage_fit import busy_nodes
from wavecast.models.estimate import Estimate
from wavecast.models.scaling import ScaledJob, scale_job
from wavecast.models.workload import expected_times, job_stages, simulated_cluster
from wavecast.predicting import forecast
from wavecast.prediction import Prediction
from wavecast.simulator.schedule import schedule
from wavecast.simulator.workload import Workload
from wavecast.tuning.knobs import Choice, Option, chosen_target

Key: TypeAlias = frozenset[tuple[str, Option]]
Price: TypeAlias = Callable[[ScaledJob, Estimate], float]
"""What is minimised."""

_QUICK_DRAWS = 24_000
_QUICK_EXACT_TASKS = 2_000
_QUICK_REPEATS = 48
_DRAWS_PER_STAGE = 4_000
"""Setting a stage up takes about as long as simulating this many tasks."""


@dataclass
class Trials:
    """Remembers each choice's result. All use one seed, so that they differ by their settings."""

    start: ScaledJob
    fits: Callable[[ScaledJob, ScaledJob], bool]
    price: Price
    level: float
    seed: int
    draws: int = 0
    """The work done so far, in simulated tasks. It bounds the search without a clock."""
    scores: dict[Key, float] = field(default_factory=dict)
    _predictions: dict[Key, Prediction] = field(default_factory=dict)

    def job(self, choice: Choice) -> ScaledJob:
        job = scale_job(self.start.profile, chosen_target(self.start.target, choice))
        if job.cluster.nodes == self.start.cluster.nodes:
            return job
        return scale_job(_on_the_same_hosts(job, self.start), job.target)

    def can_run(self, choice: Choice) -> bool:
        try:
            self.job(choice)
        except InputError:
            return False
        return True

    def score(self, choice: Choice) -> float:
        """The price by a short simulation. Infinite for settings that do not fit."""
        key = frozenset(choice.items())
        if key not in self.scores:
            try:
                job = self.job(choice)
                fitting = not choice or self.fits(self.start, job)
                self.scores[key] = self.price(job, self._quick(job)) if fitting else math.inf
            except InputError:  # no room for a container, or more tasks than can be simulated
                self.scores[key] = math.inf
        return self.scores[key]

    def prediction(self, choice: Choice) -> Prediction:
        key = frozenset(choice.items())
        if key not in self._predictions:
            job = self.job(choice)
            self._predictions[key] = forecast(job.profile, job.target, level=self.level, seed=self.seed)
        return self._predictions[key]

    def _quick(self, job: ScaledJob) -> Estimate:
        random, times = np.random.default_rng(abs(self.seed)), expected_times(job, _QUICK_EXACT_TASKS)
        entries = sum(len(each.weights) for each in times)
        repeats = int(np.clip(_QUICK_DRAWS // entries, 1, _QUICK_REPEATS))
        self.draws += entries * repeats + _DRAWS_PER_STAGE * len(times)
        cluster = simulated_cluster(job, repeats, random)
        seconds = schedule(Workload(job_stages(job, times, repeats, random), cluster)).seconds
        return Estimate(float(np.median(seconds)), task_seconds=tuple(each.mean_seconds() for each in times))


def _on_the_same_hosts(job: ScaledJob, start: ScaledJob) -> Profile:
    """Executors cut another way share the same disks and links, so their number must not change the crowding."""

    def pinned(stage: StageProfile, tasks: int) -> StageProfile:
        law, logged = stage.work.law, busy_nodes(stage.tasks, job.profile.capacity.busy_nodes)
        busy = busy_nodes(tasks, start.cluster.nodes) / logged
        moved = 1 + law.io_share * (busy**law.crowding - 1)
        law = replace(law, variable_seconds=law.variable_seconds * moved, io_share=0.0)
        return replace(stage, work=replace(stage.work, law=law))

    return replace(job.profile, stages=tuple(pinned(stage.profile, stage.tasks) for stage in job.stages))
