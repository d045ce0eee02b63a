"""How much one set of settings saves against another, and how sure that is.

Both predictions come from the same logs, so most of their errors cancel. What stays, in the gain's logarithm:

    laws        both jobs are timed again under task costs drawn from what the logs leave open
    sampling    the error of each simulation's median
    unmodelled  a quarter of the gain itself
"""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from wavecast.learning.cost import Conditions, CostLaw
from wavecast.learning.profile import StageProfile
from wavecast.models.task_times import TaskTimes
from wavecast.models.uncertainty import thinned
from wavecast.models.workload import expected_times, repeats_for
from wavecast.prediction import Prediction
from wavecast.records import Floats
from wavecast.tuning.result import Gain

NOISE = 0.04
"""The spread between repeats of a real run."""
_UNMODELLED = 0.25
_MEDIAN_ERROR = 1.25
_DRAWS = 100
_SMALLEST_SHARE = 0.005


def plausible_log_seconds(prediction: Prediction) -> Floats:
    """How far the logarithm of the job's time moves under each of a fixed set of draws."""
    job, times = prediction.job, expected_times(prediction.job)
    change = np.zeros(_DRAWS)
    for index, (stage, each) in enumerate(zip(job.stages, times, strict=True)):
        share = (prediction.stages[index].seconds or 0.0) / prediction.seconds
        if share >= _SMALLEST_SHARE:
            # The draws depend on the stage alone, so that two predictions of one job meet the same ones.
            random = np.random.default_rng(index)
            ratios = _task_ratios(stage.profile, thinned(each), random, job.target.platform is not None)
            change += share * (ratios - 1)
    return np.log1p(change)


def sampling_error(prediction: Prediction) -> float:
    return _MEDIAN_ERROR * prediction.estimate.chance / math.sqrt(repeats_for(expected_times(prediction.job)))


def gain_between(ratio: float, differences: Floats, sampling: float, level: float) -> Gain:
    """`ratio` is the new price over the old, and `differences` the draws of its logarithm's error."""
    centre = math.log(ratio)
    other = NormalDist().inv_cdf(0.5 + level / 2) * math.hypot(sampling, _UNMODELLED * centre)
    lowest, highest = np.quantile(differences, [0.5 - level / 2, 0.5 + level / 2]).tolist()
    worst, best = math.hypot(max(0.0, highest), other), math.hypot(min(0.0, lowest), other)
    return Gain(1 - ratio, level, -math.expm1(centre + worst), -math.expm1(centre - best))


def _task_ratios(
    stage: StageProfile, times: TaskTimes, random: np.random.Generator, profiled: bool
) -> Floats:
    logged = stage.observed[0]
    at = Conditions(
        np.ones(1),
        np.array([logged.samples.cold.mean()]),
        np.array([logged.samples.load.mean() / logged.slots_per_node]),
        np.ones(1),
    )
    works = _drawn_laws(times.work_law, at, random, profiled)
    copies = _drawn_laws(times.copy_law, at, random, profiled) if times.copy_law else [None] * _DRAWS
    seconds = [
        replace(times, work_law=w, copy_law=c).mean_seconds() for w, c in zip(works, copies, strict=True)
    ]
    return np.array(seconds) / times.mean_seconds()


def _drawn_laws(
    law: CostLaw, logged: Conditions, random: np.random.Generator, profiled: bool
) -> list[CostLaw]:
    """Laws that explain the log as well as this one: each gives the log's mean task the same time."""
    if law.covariance is None:
        return [law] * _DRAWS
    steps = random.multivariate_normal(np.zeros(5), law.covariance, _DRAWS, check_valid="ignore")
    if profiled:
        steps[:, :3] = 0.0  # a platform profile has measured how a task answers its size
    usual, laws = float(law.seconds(logged)[0]), []
    for fixed, variable, cold, contention, crowding in steps.tolist():
        drawn = replace(
            law,
            fixed_seconds=law.fixed_seconds * math.exp(fixed),
            variable_seconds=law.variable_seconds * math.exp(variable),
            cold_seconds=law.cold_seconds * math.exp(cold),
            contention=min(1.0, max(0.0, law.contention + contention)),
            crowding=min(1.0, max(0.0, law.crowding + crowding)) if law.crowding else 0.0,
        )
        back = usual / float(drawn.seconds(logged)[0])
        laws.append(
            replace(
                drawn,
                fixed_seconds=drawn.fixed_seconds * back,
                variable_seconds=drawn.variable_seconds * back,
                cold_seconds=drawn.cold_seconds * back,
            )
        )
    return laws
