"""Words and tables: a module with a `summarise` function for each kind of result."""

from wavecast.render.lookup import module_for
from wavecast.render.summary import Summary
from wavecast.results import Result


def summarise(result: Result) -> Summary:
    module = module_for(__name__, result)
    assert module is not None, f"{type(result).__name__} has no summary"
    summary: Summary = module.summarise(result)
    return summary
