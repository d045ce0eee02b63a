"""Predict a large Hadoop or Spark job from the log of a small run.

    import wavecast

    prediction = wavecast.predict("job.jhist", data="1TB", nodes=100)
    prediction.seconds, prediction.interval

The names here are the public interface. Each is imported on first use, so that the command starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wavecast.errors import ClusterError, InputError, WavecastError

if TYPE_CHECKING:
    from wavecast import lab
    from wavecast.backtesting import Backtest, backtest
    from wavecast.bottleneck import Boundary, boundary, boundary_from_hardware
    from wavecast.cluster.bench import Bench, bench, probe_options
    from wavecast.cluster.pilot import Pilot, PilotOptions, PilotPlan, plan_pilot, run_pilot
    from wavecast.inspecting import Inspection, inspect
    from wavecast.planning.answer import Plan
    from wavecast.planning.planner import plan
    from wavecast.predicting import predict
    from wavecast.prediction import Prediction
    from wavecast.render.html import write_html
    from wavecast.render.spreadsheet import write_csv
    from wavecast.tuning import Tuning, tune
    from wavecast.workflows import Workflow, workflow, workflow_from_logs

_NAMES_BY_MODULE = {
    "backtesting": ("Backtest", "backtest"),
    "bottleneck": ("Boundary", "boundary", "boundary_from_hardware"),
    "cluster.bench": ("Bench", "bench", "probe_options"),
    "cluster.pilot": ("Pilot", "PilotOptions", "PilotPlan", "plan_pilot", "run_pilot"),
    "inspecting": ("Inspection", "inspect"),
    "planning.answer": ("Plan",),
    "planning.planner": ("plan",),
    "predicting": ("predict",),
    "prediction": ("Prediction",),
    "render.html": ("write_html",),
    "render.spreadsheet": ("write_csv",),
    "tuning": ("Tuning", "tune"),
    "workflows": ("Workflow", "workflow", "workflow_from_logs"),
}

__all__ = [
    "Backtest",
    "Bench",
    "Boundary",
    "ClusterError",
    "InputError",
    "Inspection",
    "Pilot",
    "PilotOptions",
    "PilotPlan",
    "Plan",
    "Prediction",
    "Tuning",
    "WavecastError",
    "Workflow",
    "backtest",
    "bench",
    "boundary",
    "boundary_from_hardware",
    "inspect",
    "lab",
    "plan",
    "plan_pilot",
    "predict",
    "probe_options",
    "run_pilot",
    "tune",
    "workflow",
    "workflow_from_logs",
    "write_csv",
    "write_html",
]


def __getattr__(name: str) -> Any:
    if name == "lab":
        return import_module("wavecast.lab")
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"wavecast.{module}"), name)
    raise AttributeError(f"module 'wavecast' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
