"""The flags that describe one machine type, declared once for every command that takes them."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option


def _option(kind: Any, metavar: str, text: str) -> Any:
    return Annotated[kind | None, Option(metavar=metavar, help=text)]


_OPTIONS = {
    "price": _option(float, "X", "What one host costs per hour."),
    "fixed_price": _option(float, "X", "What the cluster costs per hour besides: a primary node, a fee."),
    "billing_step": _option(str, "D", "Billed time is rounded up to this, such as 1s or 1h."),
    "billing_minimum": _option(str, "D", "The least time that is billed, such as 60s."),
    "cores": _option(int, "N", "A host's cores."),
    "memory": _option(str, "SIZE", "A host's memory, such as 32GiB."),
    "reserved_memory": _option(str, "SIZE", "The memory that containers cannot use. By default a fifth."),
    "disk": _option(str, "SIZE", "A host's local disk, to check the shuffle against."),
    "speed": _option(float, "X", "The speed of a core against the log's."),
    "idle_watts": _option(float, "W", "What a host draws when idle."),
    "peak_watts": _option(float, "W", "What a host draws with all cores busy."),
    "meter": _option(Path, "FILE", "A power meter's CSV of the first log's run, to fit those two to."),
    "pue": _option(float, "X", "The building's energy for each unit that the hosts draw."),
    "grid_carbon": _option(float, "G", "Grams of CO2 for each kWh."),
}


def takes_machine(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's parameter `described` by the flags. It gets those given, as a dict."""

    @functools.wraps(command)
    def expanded(**given: Any) -> None:
        described = {name: value for name in _OPTIONS if (value := given.pop(name)) is not None}
        command(described=described, **given)

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = []
    for parameter in inspect.signature(command, eval_str=True).parameters.values():
        if parameter.name == "described":
            parameters += [
                inspect.Parameter(name, keyword, default=None, annotation=kind)
                for name, kind in _OPTIONS.items()
            ]
        else:
            parameters.append(parameter.replace(kind=keyword))
    expanded.__dict__["__signature__"] = inspect.Signature(parameters)
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
