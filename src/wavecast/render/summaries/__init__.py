"""One module per kind of result, named after its class: `PlanResult` would be in `plan_result.py`."""

import re
from importlib import import_module

from wavecast.render.summary import Summary
from wavecast.results import Result


def summarise(result: Result) -> Summary:
    """Describe any result, through the `summarise` function of its module."""
    module = re.sub(r"(?<!^)(?=[A-Z])", "_", type(result).__name__).lower()
    summary: Summary = import_module(f"{__name__}.{module}").summarise(result)
    return summary
