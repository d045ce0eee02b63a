"""Tasks as a timeline needs them, whether a log recorded them or the simulator played them."""

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wavecast.records import Floats, Ints, Outcome, Run
from wavecast.simulator.workload import Timeline


@dataclass(frozen=True, eq=False)
class Spans:
    """A row per attempt, or per bundle of `weight` tasks that ran back to back."""

    stage: Ints
    node: Ints
    start: Floats
    copy_end: Floats
    """The start, for a task that copies nothing."""
    end: Floats
    outcome: Ints
    weight: Ints
    stage_names: tuple[str, ...]
    node_names: tuple[str, ...]
    seconds: float
    """The whole run."""

    def seconds_by_stage(self) -> Floats:
        return np.bincount(self.stage, self.end - self.start, len(self.stage_names)).astype(np.float64)


def observed_spans(run: Run) -> Spans:
    """For a run with attempts. One that never ended is drawn to the log's last moment."""
    attempts = [stage.attempts for stage in run.stages]
    node, start, end, outcome = (
        np.concatenate([getattr(each, column) for each in attempts])
        for column in ("node", "start", "end", "outcome")
    )
    last = float(np.nanmax(np.concatenate([start, end, [run.seconds or 0.0]])))
    end = np.maximum(start, np.nan_to_num(end, nan=last))
    copy_end = np.concatenate([each.metric("copy_end") for each in attempts])
    return Spans(
        stage=np.repeat(np.arange(len(attempts)), [len(each) for each in attempts]),
        node=np.where(node < 0, len(run.nodes), node),
        start=start,
        copy_end=np.minimum(np.fmax(copy_end, start), end),
        end=end,
        outcome=outcome,
        weight=np.ones(len(start), np.int64),
        stage_names=tuple(
            f"{stage.id}: {stage.name}" if stage.kind == "spark" else stage.name for stage in run.stages
        ),
        node_names=(*(each.name for each in run.nodes), "unknown"),
        seconds=last,
    )


def simulated_spans(timeline: Timeline, seconds: float) -> Spans:
    copies = np.array([name in ("reduce", "copy") for name in timeline.stage_names])[timeline.stage]
    return Spans(
        stage=timeline.stage,
        node=timeline.node,
        start=timeline.start,
        copy_end=np.where(copies, np.clip(timeline.copy_end, timeline.start, timeline.end), timeline.start),
        end=timeline.end,
        outcome=np.full(len(timeline.start), Outcome.SUCCEEDED),
        weight=timeline.weight,
        stage_names=timeline.stage_names,
        node_names=tuple(str(number + 1) for number in range(int(timeline.node.max()) + 1)),
        seconds=max(seconds, float(timeline.end.max())),
    )


def group_stages(names: Sequence[str], seconds: Sequence[float], most: int) -> dict[str, str]:
    """By stage name, the series to draw it in: its own, or its call site's, or that of all the rest."""
    if len(names) <= most:
        return {name: name for name in names}
    site = {name: name.partition(": ")[2] or name for name in names}
    totals: dict[str, float] = {}
    for name, each in zip(names, seconds, strict=True):
        totals[site[name]] = totals.get(site[name], 0.0) + each
    kept = sorted(totals, key=lambda each: -totals[each])[: most if len(totals) <= most else most - 1]
    counts = Counter(site.values())
    return {
        name: OTHER_STAGES
        if site[name] not in kept
        else name
        if counts[site[name]] == 1
        else f"{site[name]} ({counts[site[name]]:,} stages)"
        for name in names
    }


OTHER_STAGES = "other stages"


def released(start: Floats, end: Floats) -> Floats:
    """Ends, a little early: a slot's next task is often logged before the end of its last one."""
    return end - np.minimum(0.5, 0.1 * (end - start))


def lanes(spans: Spans) -> Ints:
    """A lane for each row, in which no two overlap. Logs name no slots, so a task takes its node's first free one."""
    lane, ends = np.zeros(len(spans.start), np.int64), released(spans.start, spans.end)
    count = 0
    for node in np.unique(spans.node):
        rows = np.flatnonzero(spans.node == node)
        busy: list[tuple[float, int]] = []
        free: list[int] = []
        for row in rows[np.argsort(spans.start[rows], kind="stable")]:
            while busy and busy[0][0] <= spans.start[row]:
                heapq.heappush(free, heapq.heappop(busy)[1])
            if not free:
                free, count = [count], count + 1
            lane[row] = heapq.heappop(free)
            heapq.heappush(busy, (ends[row], lane[row]))
    return lane


def running(start: Floats, end: Floats, edges: Floats) -> Floats:
    """The mean number of intervals that are open between each two of the evenly spaced edges."""
    step = edges[1] - edges[0]

    def seconds_since(moments: Floats) -> Floats:
        edge = np.clip(np.ceil((moments - edges[0]) / step), 0, len(edges)).astype(np.int64)
        count, total = (np.bincount(edge, each, len(edges) + 1)[:-1].cumsum() for each in (None, moments))
        return np.asarray(count * edges - total, np.float64)

    return np.maximum(0.0, np.diff(seconds_since(start) - seconds_since(end)) / step)
