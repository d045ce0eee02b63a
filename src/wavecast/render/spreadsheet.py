"""A result's main table as CSV. Numbers are raw, and a column's name gives its unit."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

from wavecast.errors import InputError
from wavecast.render.terminal import printable
from wavecast.results import Result
from wavecast.storage import PathLike, write_whole

Row: TypeAlias = dict[str, Any]

# Where the decimal mark is a comma, spreadsheets begin a new cell at a semicolon.
_FORMULA_START = re.compile(r"(^|;)(?=[\s\"]*[-=+@\uff0d\uff1d\uff0b\uff20])")


def write_csv(result: Result, path: PathLike) -> None:
    """Write the result's main table. Text that starts like a formula gets an apostrophe before it."""
    kind = next((each.__name__ for each in type(result).__mro__ if each.__name__ in _TABLES), None)
    rows = list(_TABLES[kind](result.to_dict())) if kind else []
    if not rows:
        raise InputError(f"{path}: this result has no table to write. Use --json for its figures.")
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    write_whole(path, text.getvalue())


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return _FORMULA_START.sub(r"\1'", printable(value)) if isinstance(value, str) else value


def _pick(record: Mapping[str, Any], names: str) -> Row:
    return {name: record[name] for name in names.split()}


def _interval(interval: Mapping[str, float] | None) -> Row:
    names = {"interval_level": "level", "low_seconds": "low", "high_seconds": "high"}
    return {column: interval[key] if interval else None for column, key in names.items()}


def _runs(inspection: Row) -> Iterator[Row]:
    for run in inspection["runs"]:
        yield {
            **_pick(run, "source engine id attempt name job status seconds startup_seconds input_bytes"),
            **_pick(run, "nodes hosts slots tasks fit_to_learn"),
            "warnings": " ".join(dict.fromkeys(notice["code"] for notice in run["warnings"])),
        }


def _stages(prediction: Row) -> Iterator[Row]:
    """Per model, its stages and then the whole job."""
    for answer in (prediction["models"] or {"": prediction}).values():
        for stage in answer["stages"]:
            yield {
                "model": answer["model"],
                "part": "stage",
                **_pick(stage, "name tasks waves task_seconds seconds"),
                **_interval(None),
            }
        yield {
            "model": answer["model"],
            "part": "job",
            "name": None,
            "tasks": sum(stage["tasks"] for stage in answer["stages"]) or None,
            "waves": None,
            "task_seconds": None,
            "seconds": answer["seconds"],
            **_interval(answer["interval"]),
        }


def _pairs(backtest: Row) -> Iterator[Row]:
    for pair in backtest["pairs"]:
        yield {
            **_pick(pair, "job train test model predicted_seconds measured_seconds"),
            "error_fraction": pair["error"],
            **_pick(pair, "within_10_percent covered"),
            **_interval(pair["interval"]),
        }


def _points(bench: Row) -> Iterator[Row]:
    for point in bench["points"]:
        yield _pick(point, "phase setting bytes measured_seconds predicted_seconds held_out counted")


def _sizes(boundary: Row) -> Iterator[Row]:
    for size in boundary["sizes"]:
        yield _pick(size, "nodes slots reducers reducer_bytes copy_seconds copy_ratio")


_TABLES: dict[str, Callable[[Row], Iterator[Row]]] = {
    "Inspection": _runs,
    "Prediction": _stages,
    "Backtest": _pairs,
    "Bench": _points,
    "Boundary": _sizes,
}
"""By the name of the result's class. Each reads the result's JSON form."""
