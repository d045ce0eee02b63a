"""`predict`: how long a target will take, and why."""

import math
from dataclasses import replace
from typing import Unpack, cast, get_args

from wavecast.errors import InputError
from wavecast.learning.profile import Profile
from wavecast.loading import LogsLike, load_profile
from wavecast.models import uncertainty
from wavecast.models.risks import target_warnings
from wavecast.models.scaling import ScaledJob, scale_job
from wavecast.models.settings import settings_for
from wavecast.models.table import MODELS
from wavecast.models.wave import Form, waves
from wavecast.prediction import ModelAnswer, PredictedStage, PredictedTarget, Prediction
from wavecast.progress import Progress, silent
from wavecast.target import Target, TargetOptions, target_from


def predict(
    logs: LogsLike,
    *,
    model: str | None = None,
    form: str | None = None,
    level: float = 0.9,
    seed: int = 0,
    job: str | None = None,
    pool: bool = False,
    progress: Progress = silent,
    **options: Unpack[TargetOptions],
) -> Prediction:
    """Predict the target that the options describe, from the logs of one job.

    The model is `simulate` unless one is named; for a run table, which has no tasks, it is `ernest`.
    """
    target = target_from(options)
    uncertainty.check_level(level)
    model, form = model and model.lower(), form and form.lower()
    _check_names(model, form)
    profile = load_profile(logs, job=job, pool=pool, progress=progress)
    if any(options.get(name) is not None for name in ("machines", "machine", "from_machine")):
        from wavecast.planning.placement import place

        profile, target = place(profile, target, options)
    progress("Predicting", 0, None)
    chosen = default_model(profile, target, form) if model in (None, "all") else str(model)
    prediction = forecast(profile, target, model=chosen, form=cast(Form | None, form), level=level, seed=seed)
    if model == "all":
        prediction = replace(prediction, models=_all_models(prediction, target, level, seed))
    if chosen == "simulate":
        from wavecast.next_run import best_next_run

        prediction = replace(prediction, next_run=best_next_run(prediction))
    return prediction


def forecast(
    profile: Profile,
    target: Target,
    *,
    model: str = "simulate",
    form: Form | None = None,
    level: float = 0.9,
    seed: int = 0,
) -> Prediction:
    """One model's prediction from a learned profile. It touches no file, so planners call it many times."""
    if MODELS[model].needs_tasks and not profile.stages:
        raise InputError(
            f"{profile.run.source}: a run table has no tasks, and the {model} model needs them. Use --model "
            "ernest or --model linear, or give a job's log."
        )
    job = scale_job(profile, target)
    estimate = MODELS[model].estimate(job, form, seed)
    interval = uncertainty.interval(estimate.seconds, estimate.spread, level) if estimate.spread else None
    stages = tuple(
        PredictedStage(
            name=stage.profile.name,
            tasks=stage.tasks,
            waves=waves(job, stage),
            seconds=estimate.stage_seconds[index] if estimate.stage_seconds else None,
            task_seconds=estimate.task_seconds[index] if estimate.task_seconds else None,
            phases=estimate.phases[index] if estimate.phases else None,
        )
        for index, stage in enumerate(job.stages)
    )
    return Prediction(
        model=model,
        seconds=estimate.seconds,
        interval=interval,
        target=_described(job),
        stages=stages,
        warnings=(*profile.warnings, *estimate.warnings, *target_warnings(job, estimate)),
        startup_seconds=profile.run.startup_seconds,
        logs=tuple(dict.fromkeys(run.source for run in profile.runs)),
        form=form if MODELS[model].has_forms else None,
        job=job,
        estimate=estimate,
    )


def _check_names(model: str | None, form: str | None) -> None:
    if model is not None and model != "all" and model not in MODELS:
        raise InputError(f"--model {model} is not known. Give one of {', '.join(MODELS)} or all.")
    if form is not None and form not in get_args(Form):
        raise InputError(f"--form {form} is not known. Give one of {', '.join(get_args(Form))}.")
    if form is not None and model in MODELS and not MODELS[model].has_forms:
        raise InputError(
            f"--form belongs to the wave and sawtooth models, not to {model}. Give --model wave."
        )


def default_model(profile: Profile, target: Target, form: str | None) -> str:
    if profile.stages:
        return "simulate" if form is None else "wave"
    try:
        forecast(profile, target, model="ernest")
    except InputError:
        return "linear"
    return "ernest"


def _all_models(first: Prediction, target: Target, level: float, seed: int) -> dict[str, ModelAnswer]:
    answers = {}
    for name in MODELS:
        try:
            each = forecast(
                first.job.profile,
                target,
                model=name,
                form=cast(Form | None, first.form),
                level=level,
                seed=seed,
            )
        except InputError:
            continue  # the target passed with the first model, so this one does not apply
        answers[name] = ModelAnswer(name, each.seconds, each.interval, each.stages)
    return answers


def _described(job: ScaledJob) -> PredictedTarget:
    run, cluster, scan, shuffle = job.profile.run, job.cluster, job.main_scan, job.main_shuffle
    per_host = max(1.0, job.profile.capacity.nodes / max(1, run.host_count))
    placed = sum(group.hosts or group.nodes for group in job.target.fleet)
    return PredictedTarget(
        data_bytes=job.data_bytes,
        scale=job.scale,
        nodes=cluster.nodes,
        hosts=placed or math.ceil(cluster.nodes / per_host - 1e-9),
        slots_per_node=cluster.slots_per_node,
        slots=cluster.slots,
        maps=scan.tasks if scan else None,
        split_bytes=round(scan.task_bytes) if scan and scan.task_bytes else None,
        reducers=shuffle.tasks if shuffle else 0 if job.stages else None,
        slowstart=job.slowstart if shuffle and shuffle.kind == "reduce" else None,
        settings=settings_for(job),
    )
