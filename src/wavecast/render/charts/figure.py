"""What all charts share: their record, their looks, and the one way in which text reaches Plotly."""

import html
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from wavecast.render.summary import shorten
from wavecast.render.terminal import printable

Spec: TypeAlias = dict[str, Any]
"""A trace, an axis or a layout, in plotly.js's own terms."""

INK, GREY, FAINT = "#1b2430", "#5b6573", "#e4e7eb"


@dataclass(frozen=True)
class Look:
    """A series differs from the others in its pattern, dash and marker, as well as in colour."""

    colour: str
    pattern: str
    dash: str
    symbol: str


# The colours are Okabe and Ito's, which stay apart under the common kinds of colour blindness.
LOOKS = (
    Look("#0072b2", "", "solid", "circle"),
    Look("#e69f00", "/", "dash", "square"),
    Look("#009e73", ".", "dot", "diamond"),
    Look("#cc79a7", "\\", "dashdot", "triangle-up"),
    Look("#56b4e9", "+", "longdash", "triangle-down"),
    Look("#8a6d3b", "|", "longdashdot", "cross"),
    Look("#8b949e", "-", "2px,6px", "star"),
)
ALARM = Look("#d55e00", "x", "dash", "x")


@dataclass(frozen=True)
class Panel:
    traces: Sequence[Spec]
    x: Spec
    y: Spec
    title: str = ""
    height: int = 300
    layout: Spec = field(default_factory=dict)

    @property
    def figure(self) -> Spec:
        layout = {"xaxis": self.x, "yaxis": self.y, "height": self.height, **self.layout}
        return {"data": list(self.traces), "layout": layout}


@dataclass(frozen=True)
class Key:
    """A line of the legend. The page draws it, so that it wraps like any text."""

    name: str
    look: Look
    mark: str = "area"
    """`area`, `band`, `line`, `point`, or `line point` for both."""


@dataclass(frozen=True)
class Chart:
    """Several panels stand side by side where the page is wide enough."""

    title: str
    note: str
    """How to read it, and what it leaves out."""
    panels: Sequence[Panel]
    keys: Sequence[Key] = ()


def label(text: str, most: int = 60) -> str:
    """Text as Plotly must be given it, since it reads tags and entities in labels and hovers."""
    return html.escape(shorten(printable(text), most), quote=False)


def hover(texts: Iterable[Sequence[str]]) -> Spec:
    """Per point, its lines. Templates are not used, because they would read `%{...}` in a name."""
    return {
        "hoverinfo": "text",
        "hovertext": ["<br>".join(map(label, filter(None, lines))) for lines in texts],
    }


def numbers(values: Iterable[float | None]) -> list[float | None]:
    """Six digits are finer than any screen. What is not a number leaves a gap."""
    return [float(f"{value:.6g}") if value is not None and math.isfinite(value) else None for value in values]


def fill(look: Look) -> Spec:
    return {"shape": look.pattern, "bgcolor": look.colour, "fgcolor": "#fff", "size": 6, "solidity": 0.25}


def scatter(x: Iterable[float | None], y: Iterable[float | None], look: Look, mode: str, **more: Any) -> Spec:
    return {
        "type": "scatter",
        "x": numbers(x),
        "y": numbers(y),
        "mode": mode,
        "line": {"color": look.colour, "dash": look.dash, "width": 2},
        "marker": {"color": look.colour, "symbol": look.symbol, "size": 7},
        "hoverinfo": "skip",
        **more,
    }


def band(x: Sequence[float], low: Sequence[float], high: Sequence[float], look: Look) -> Spec:
    return scatter(
        [*x, *x[::-1]], [*high, *low[::-1]], look, "none", fill="toself", fillcolor=look.colour + "30"
    )


def rule(axis: str, at: float, look: Look) -> Spec:
    """A shape: a line across the whole panel, at a value of the axis `x` or `y`."""
    other = "y" if axis == "x" else "x"
    return {
        "type": "line",
        f"{axis}0": at,
        f"{axis}1": at,
        f"{other}ref": "paper",
        f"{other}0": 0,
        f"{other}1": 1,
        "line": {"color": look.colour, "dash": look.dash, "width": 1.5},
    }
