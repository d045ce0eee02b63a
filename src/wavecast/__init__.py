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
    from wavecast.backtesting import backtest
    from wavecast.inspecting import inspect
    from wavecast.predicting import predict

_HOMES = {
    "backtest": "backtesting",
    "inspect": "inspecting",
    "predict": "predicting",
}

__all__ = ["ClusterError", "InputError", "WavecastError", "backtest", "inspect", "predict"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wavecast' has no attribute {name!r}")
    return getattr(import_module(f"wavecast.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
