"""Charts, as figures for plotly.js. Like summaries, a result's are in the module named after its class."""

import re
from importlib import import_module
from importlib.util import find_spec

from wavecast.render.charts.figure import Chart
from wavecast.results import Result


def charts_of(result: Result) -> tuple[Chart, ...]:
    """A result without a module has its base class's charts, or none."""
    for kind in type(result).__mro__:
        module = f"{__name__}.{re.sub(r'(?<!^)(?=[A-Z])', '_', kind.__name__).lower()}"
        if find_spec(module) is not None:
            return tuple(import_module(module).charts(result))
    return ()
