"""The table of models."""

from collections.abc import Callable
from dataclasses import dataclass

from wavecast.models import baselines, sawtooth, wave
from wavecast.models.estimate import Estimate
from wavecast.models.scaling import ScaledJob
from wavecast.models.wave import Form


@dataclass(frozen=True)
class Model:
    estimate: Callable[[ScaledJob, Form | None, int], Estimate]
    """Takes the job, the form and the seed."""
    needs_tasks: bool = True
    has_forms: bool = False
    is_baseline: bool = False


def _simulate(job: ScaledJob, form: Form | None, seed: int) -> Estimate:
    from wavecast.models.simulate import simulate  # loads the compiler, which the formulas do without

    return simulate(job, seed)


def _phases(job: ScaledJob, form: Form | None, seed: int) -> Estimate:
    from wavecast.models.phases import phases

    return phases(job)


MODELS = {
    "simulate": Model(_simulate),
    "wave": Model(lambda job, form, _: wave.wave(job, form), has_forms=True),
    "sawtooth": Model(lambda job, form, _: sawtooth.sawtooth(job, form), has_forms=True),
    "phases": Model(_phases),
    "linear": Model(lambda job, *_: baselines.linear(job), needs_tasks=False, is_baseline=True),
    "aria": Model(lambda job, *_: baselines.aria(job), is_baseline=True),
    "ernest": Model(lambda job, *_: baselines.ernest(job), needs_tasks=False, is_baseline=True),
}
