"""The stages that ran, joined into a graph, with reads of the cache told from reads of storage."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from wavecast.readers.spark.lineage import Lineage, Reach, input_name, is_named
from wavecast.readers.spark.tasks import StageLog
from wavecast.records import Attempts, Ints, Outcome, Stage


class StageGraph:
    """Takes the stages in order of submission, remembering what each left in shuffle files and in the cache."""

    def __init__(self, launch_ms: int, block_bytes: Mapping[str, float]) -> None:
        self.launch_ms = launch_ms
        self.block_bytes = block_bytes
        self.stages: dict[int, Stage] = {}
        self._yields: dict[int, int] = {}
        """The RDD that each stage yields."""
        self._shuffle_writers: dict[int, int] = {}
        self._cached_partitions: dict[int, set[int]] = {}
        self._scanned: dict[tuple[object, ...], tuple[frozenset[str], dict[int, float]]] = {}

    def add(self, log: StageLog) -> None:
        attempts, partition = log.fold(self.launch_ms)
        if not len(attempts):
            return
        lineage = Lineage(log.info.rdds)
        attempts, reaches = self._follow_cache(log, lineage, attempts, partition)
        # A cache that lost partitions shows as reads that the walk did not expect.
        whole = lineage.reach()
        scans = {rdd.id: rdd for reach in reaches for rdd in reach.scans}
        if not scans and attempts.total("input_bytes") > 0:
            scans = {rdd.id: rdd for rdd in whole.scans}
        shuffles = {number for reach in reaches for number in reach.shuffles}
        if not shuffles and attempts.total("shuffle_read_bytes") > 0:
            shuffles = set(whole.shuffles)

        rdd_inputs = [input_name(rdd) for rdd in scans.values() if is_named(rdd) or not log.scans]
        inputs = log.scans or tuple(dict.fromkeys(rdd_inputs))
        stage = Stage(
            id=log.info.id,
            name=log.info.name,
            kind="spark",
            attempts=attempts,
            parents=self._parents(log, attempts, shuffles),
            declared_tasks=log.info.tasks,
            submitted=self._moment(log.info.submitted_ms, float(attempts.start[0])),
            completed=self._moment(log.completed_ms, None),
            job=log.job,
            inputs=inputs,
            cached=lineage.cached_data(),
            operations=lineage.operations(),
        )
        self.stages[stage.id] = stage
        self._count_input(stage, lineage, tuple(scans), partition)
        if lineage.last:
            self._yields[stage.id] = lineage.last.id
            if log.writes_shuffle:
                self._shuffle_writers[lineage.last.id] = stage.id

    def input_bytes(self) -> int | None:
        """Bytes read from storage. An input that was scanned several times counts by its fullest scan."""
        fullest: dict[frozenset[str], float] = {}
        for inputs, partitions in self._scanned.values():
            fullest[inputs] = max(fullest.get(inputs, 0), sum(partitions.values()))
        total = sum(fullest.values())
        return round(total) if 0 < total < np.inf else None

    def _moment(self, at_ms: int | None, otherwise: float | None) -> float | None:
        return otherwise if at_ms is None else (at_ms - self.launch_ms) / 1000

    def _follow_cache(
        self, log: StageLog, lineage: Lineage, attempts: Attempts, partition: Ints
    ) -> tuple[Attempts, list[Reach]]:
        """Spark 2 and later report a read of the cache as input, so each task's path is worked out."""
        for unpersisted in lineage.rdds.keys() - {rdd.id for rdd in lineage.cached}:
            self._cached_partitions.pop(unpersisted, None)
        if not lineage.cached or not lineage.last:
            return attempts, [lineage.reach()]

        found = np.zeros((len(attempts), len(lineage.cached)), dtype=bool)
        for column, rdd in enumerate(lineage.cached):
            held = self._cached_partitions.setdefault(rdd.id, set())
            if held and len(held) >= rdd.partitions:
                found[:, column] = True
            elif held and rdd.partitions == lineage.last.partitions:
                found[:, column] = np.isin(partition, list(held))

        read, from_cache = attempts.metric("input_bytes").copy(), attempts.metric("cache_read_bytes").copy()
        written = attempts.metric("cache_write_bytes").copy()
        reaches = []
        for pattern in np.unique(found, axis=0):
            rows = (found == pattern).all(axis=1)
            reach = lineage.reach({rdd.id for rdd, hit in zip(lineage.cached, pattern, strict=True) if hit})
            reaches.append(reach)
            if reach.cache_hits and not reach.scans and not log.marks_cache_reads:
                from_cache[rows], read[rows] = read[rows], read[rows] * 0
            done = rows & (attempts.outcome == Outcome.SUCCEEDED)
            for number in reach.cache_fills:
                self._fill(number, lineage, partition[done].tolist(), whole_stage=log.succeeded)
            if self.block_bytes and reach.cache_fills:
                unknown = done & np.isnan(written)
                written[unknown] = [self._logged_bytes(reach.cache_fills, at) for at in partition[unknown]]

        metrics = dict(attempts.metrics)
        if "input_bytes" in metrics:
            metrics.update({"input_bytes": read, "cache_read_bytes": from_cache})
        if not np.isnan(written).all():
            metrics["cache_write_bytes"] = np.nan_to_num(written)
        return replace(attempts, metrics=metrics), reaches

    def _fill(self, number: int, lineage: Lineage, partitions: list[int], *, whole_stage: bool) -> None:
        count = lineage.rdds[number].partitions
        if lineage.last and count == lineage.last.partitions:
            self._cached_partitions[number].update(partitions)
        elif whole_stage:  # A union or a coalesce renumbers the partitions.
            self._cached_partitions[number].update(range(min(count, _MOST_PARTITIONS)))

    def _logged_bytes(self, rdds: Iterable[int], partition: int) -> float:
        return sum(self.block_bytes.get(f"rdd_{number}_{partition}", 0) for number in rdds)

    def _parents(self, log: StageLog, attempts: Attempts, shuffles: set[int]) -> tuple[int, ...]:
        same_job = [stage for stage in self.stages.values() if stage.job == log.job] if _is_1_3(log) else []
        if same_job and attempts.total("shuffle_read_bytes") > 0:
            taken = {parent for stage in same_job for parent in stage.parents}
            ended = (s for s in same_job if s.completed is not None and s.completed <= attempts.start[0])
            return tuple(sorted({stage.id for stage in ended} - taken))
        ran = [self.stages[number] for number in log.info.parents or () if number in self.stages]
        parents = {
            stage.id for stage in ran if stage.job == log.job or self._yields.get(stage.id) in shuffles
        }
        # A parent that was skipped has a number of its own; an earlier stage wrote that RDD's shuffle.
        skipped = shuffles - {self._yields.get(number) for number in parents}
        parents.update(self._shuffle_writers[rdd] for rdd in skipped if rdd in self._shuffle_writers)
        return tuple(sorted(parents))

    def _count_input(self, stage: Stage, lineage: Lineage, scans: tuple[int, ...], partition: Ints) -> None:
        done = stage.attempts.outcome == Outcome.SUCCEEDED
        sizes = np.nan_to_num(stage.attempts.metric("input_bytes")[done])
        if not sizes.any():
            return
        # Spark shortens long paths, and two that start alike need not be one input.
        plainly_named = stage.inputs and not any(name.endswith("...") for name in stage.inputs)
        inputs = frozenset(stage.inputs if plainly_named else [str(scans or stage.id)])
        key = (inputs, scans, lineage.last.partitions if lineage.last else None)
        fullest = self._scanned.setdefault(key, (inputs, {}))[1]
        for number, size in zip(partition[done].tolist(), sizes.tolist(), strict=True):
            # A task that rebuilds an evicted partition can read its input several times over.
            if not (lineage.cached and fullest.get(number)):
                fullest[number] = max(fullest.get(number, 0), size)


_MOST_PARTITIONS = 1_000_000


def _is_1_3(log: StageLog) -> bool:
    """Spark 1.3 logs no parents. A stage is taken to read those of its job that ended and have no reader yet."""
    return log.info.parents is None
