"""`tune`: search a job's settings with the simulator, and keep the changes that clearly gain."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Unpack, cast, get_args

from wavecast.errors import InputError
from wavecast.loading import LogsLike, load_profile
from wavecast.models.scaling import ScaledJob, scale_job
from wavecast.models.settings import settings_for
from wavecast.models.uncertainty import check_level
from wavecast.prediction import Prediction
from wavecast.progress import Progress, silent
from wavecast.results import Notice
from wavecast.target import MAX_SLOTS, Target, TargetOptions, target_from
from wavecast.tuning import buffer_knobs, mapreduce_memory, spark_knobs, spark_memory, task_knobs
from wavecast.tuning.container_knobs import container
from wavecast.tuning.gain import NOISE, gain_between, plausible_log_seconds, sampling_error
from wavecast.tuning.knobs import Choice, Held, Knob
from wavecast.tuning.result import Change, Gain, Objective, Side, Tuning, Unchanged
from wavecast.tuning.search import prune, search
from wavecast.tuning.trials import Trials


def tune(
    logs: LogsLike,
    *,
    minimize: str = "time",
    cores_per_node: int | None = None,
    level: float = 0.9,
    seed: int = 0,
    job: str | None = None,
    pool: bool = False,
    progress: Progress = silent,
    **options: Unpack[TargetOptions],
) -> Tuning:
    """Find the settings with which the target takes the least time, cost or energy.

    A setting that the options state, such as `reducers`, is held.
    """
    target, objective = target_from(options), _objective(minimize)
    check_level(level)
    profile = load_profile(logs, job=job, pool=pool, progress=progress)
    if not profile.stages:
        raise InputError(
            f"{profile.run.source}: a run table has no tasks, so it does not show what a setting would change. "
            "Give a job's log."
        )
    start = scale_job(profile, target)
    is_spark = profile.run.engine == "spark"
    fits = spark_memory.fits if is_spark else mapreduce_memory.fits
    trials = Trials(start, fits, lambda _, estimate: estimate.seconds, level, seed)
    before = trials.prediction({})
    knobs = _knobs(start, cores_per_node)
    found = search(trials, [knob for knob in knobs if isinstance(knob, Knob)], progress)

    progress("Checking each change against the noise", 0, None)
    errors = cache(lambda prediction: (plausible_log_seconds(prediction), sampling_error(prediction)))

    def gain(old: Choice, new: Choice) -> Gain:
        first, second = trials.prediction(old), trials.prediction(new)
        if first is second:
            return Gain(0.0, level, 0.0, 0.0)
        (old_draws, old_error), (new_draws, new_error) = errors(first), errors(second)
        ratio = second.seconds / first.seconds
        return gain_between(ratio, new_draws - old_draws, math.hypot(old_error, new_error), level)

    choice, others = prune(trials, found, gain)
    after = trials.prediction(choice)
    changes = tuple(
        Change(
            knob.name,
            knob.start,
            choice[knob.name].label,
            choice[knob.name].properties,
            gain(others[knob.name], choice),
            knob.reason(trials.prediction(others[knob.name]), after),
        )
        for knob in knobs
        if isinstance(knob, Knob) and knob.name in choice
    )
    return Tuning(
        minimize=objective,
        settings=_target_settings(start) | {n: v for each in changes for n, v in each.settings.items()},
        before=_side(before),
        after=_side(after),
        gain=gain({}, choice),
        noise=NOISE,
        changes=changes,
        unchanged=tuple(_unchanged(knob, found) for knob in knobs if knob.name not in choice),
        trials=sum(map(math.isfinite, trials.scores.values())),
        warnings=tuple(_warnings(knobs, choice, before, after)),
        logs=before.logs,
    )


def _objective(minimize: str) -> Objective:
    word = str(minimize).strip().lower()
    if word not in get_args(Objective):
        raise InputError(f"--minimize is {minimize!r}. Give time, cost or energy.")
    return cast(Objective, word)


def _knobs(start: ScaledJob, cores_per_node: int | None) -> list[Knob | Held]:
    if start.profile.run.engine == "spark":
        return [spark_knobs.partitions(start), spark_knobs.executors(start)]
    return [
        task_knobs.reducers(start),
        task_knobs.slow_start(start),
        task_knobs.split(start),
        buffer_knobs.sort_buffer(start),
        buffer_knobs.merge_factor(start),
        buffer_knobs.compression(start),
        container(start, "map", cores_per_node),
        container(start, "reduce", cores_per_node),
    ]


def _target_settings(start: ScaledJob) -> dict[str, str]:
    """What the target sets otherwise than the first log did, such as more reducers for more data."""
    logged = settings_for(scale_job(start.profile, Target()))
    return {name: value for name, value in settings_for(start).items() if logged.get(name) != value}


def _side(prediction: Prediction) -> Side:
    return Side(
        prediction.seconds, prediction.interval, None, None, prediction.target, prediction.stages, prediction
    )


def _unchanged(knob: Knob | Held, found: Choice) -> Unchanged:
    if isinstance(knob, Held):
        return Unchanged(knob.name, knob.start, False, knob.reason)
    verdict = "No value that fits does better."
    if knob.name in found:
        verdict = (
            f"The best value found, {found[knob.name].label}, does not gain clearly more than the noise."
        )
    return Unchanged(knob.name, knob.start, True, f"{verdict} {knob.limit}".strip())


def _warnings(
    knobs: Sequence[Knob | Held], choice: Choice, before: Prediction, after: Prediction
) -> Iterator[Notice]:
    yield from (notice for option in choice.values() for notice in option.warnings)
    waiting = [
        knob.name for knob in knobs if isinstance(knob, Held) and knob.reason == buffer_knobs.NEEDS_PROFILE
    ]
    if waiting:
        yield Notice(
            "no-platform",
            f"Without a platform profile only what the log supports was tuned, and {len(waiting)} settings were not: "
            f"{', '.join(waiting)}. Run `wavecast bench -o FILE`, then give --platform FILE.",
        )
    # An unused option can only be one of the user's own.
    yield from (notice for notice in before.warnings if notice.code == "option-unused")
    yield from (notice for notice in after.warnings if notice.code != "option-unused")
