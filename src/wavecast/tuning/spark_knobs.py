"""Spark's knobs: shuffle partitions, and how the same cores and memory are cut into executors."""

import math

from wavecast.errors import InputError
from wavecast.learning.capacity import number
from wavecast.models.cluster import executor_memory_bytes
from wavecast.models.scaling import ScaledJob, ScaledStage
from wavecast.models.task_times import pressure
from wavecast.prediction import Prediction
from wavecast.results import Notice
from wavecast.tuning.knobs import GIVEN, Held, Knob, Option, is_given, task_counts
from wavecast.tuning.spark_memory import spill_ratio
from wavecast.tuning.wording import count_reason
from wavecast.units import format_count, format_size, parse_size

MIB = 1 << 20
SQL_PARTITIONS, PARALLELISM = "spark.sql.shuffle.partitions", "spark.default.parallelism"
_OVERHEAD = "spark.executor.memoryOverhead"
_LEAST_OVERHEAD_MB = 384
_HEAP_MB = (512, 31 * 1024)
"""Spark refuses a heap much smaller, and a larger one loses the JVM's compressed pointers."""
_MOST_CORES = 5
"""Beyond this, tasks queue for one executor's HDFS client and collector, which no model here knows."""


def _is_sql(stage: ScaledStage) -> bool:
    return any("Exchange" in name or "ShuffleRead" in name for name in stage.profile.stage.operations)


def partitions(start: ScaledJob) -> Knob | Held:
    name, stage, settings = "shuffle partitions", start.main_shuffle, start.profile.run.settings
    if stage is None:
        return Held(name, "", "No stage reads a shuffle.")
    if start.target.reducers is not None or is_given(start, SQL_PARTITIONS, PARALLELISM):
        return Held(name, f"{stage.tasks:,}", GIVEN)
    governing = SQL_PARTITIONS if _is_sql(stage) else PARALLELISM
    stated = int(number(settings, governing, 200 if _is_sql(stage) else stage.profile.tasks))
    adaptive = any("ShuffleRead" in each for each in stage.profile.stage.operations)
    if stage.profile.tasks == 1 and not adaptive and settings.get(governing) != "1":
        return Held(name, "1", "The shuffle gathers one result, which no setting splits.")
    shuffles = [each for each in start.stages if each.profile.growth == "shuffle"]
    names = sorted(
        {governing, *(SQL_PARTITIONS if _is_sql(s) else PARALLELISM for s in shuffles if s.tasks > 1)}
    )
    now = max(stated, stage.tasks) if adaptive else stage.tasks

    def option(count: int) -> Option:
        notices = [
            Notice(
                "output-files-change",
                f"A stage that writes after a shuffle leaves a file for each of its partitions: up to {count:,}, "
                f"not {stage.tasks:,}. If a reader needs the present files, hold the count with --reducers same.",
            )
        ]
        if not adaptive and stated != stage.profile.tasks:
            notices.append(
                Notice(
                    "partitions-in-code",
                    f"Stage '{stage.profile.name}' had {stage.profile.tasks:,} tasks while {governing} was "
                    f"{stated:,}, so the job's code sets the count. Change it there to {count:,}.",
                )
            )
        return Option(f"{count:,}", dict.fromkeys(names, str(count)), {"reducers": count}, tuple(notices))

    def options(job: ScaledJob) -> list[Option]:
        no_spill = max(
            each.tasks * spill_ratio(job, each) for each in job.stages if each.profile.growth == "shuffle"
        )
        return [option(count) for count in task_counts(job.cluster.slots, now, [1.1 * no_spill + 1])]

    def reason(old: Prediction, new: Prediction) -> str:
        return _relief(old.job, new.job) + count_reason(old, new, "task", shuffle=True)

    return Knob(name, f"{now:,}", options, reason)


def executors(start: ScaledJob) -> Knob | Held:
    run, target, cluster = start.profile.run, start.target, start.cluster
    heap_mb = (target.executor_memory_bytes or executor_memory_bytes(start.profile)) // MIB
    cpus = round(number(run.settings, "spark.task.cpus", 1))
    nodes, slots = cluster.nodes, cluster.slots_per_node
    label = _shape(nodes, slots * cpus, heap_mb)
    if run.settings.get("spark.master", "").partition("[")[0] == "local":
        return Held("executors", "", "In local mode the driver runs the tasks.")
    if target.slots_per_node or target.executor_memory_bytes:
        return Held("executors", label, GIVEN)
    if target.slots or target.fleet:
        return Held("executors", label, "The target is stated in slots or machines, which sets their shape.")
    if len(set(cluster.room.tolist())) > 1:
        return Held("executors", label, "The log's executors differ in their cores.")

    def option(count: int, new_slots: int) -> Option | None:
        memory = _memory(start, heap_mb, nodes / count)
        if memory is None:
            return None
        dynamic = run.settings.get("spark.dynamicAllocation.enabled", "").lower() == "true"
        properties = {"spark.executor.cores": str(new_slots * cpus)}
        if count != nodes:
            properties["spark.dynamicAllocation.maxExecutors" if dynamic else "spark.executor.instances"] = (
                str(count)
            )
            properties |= {name: f"{mb}m" for name, mb in memory.items()}
        if run.settings.get("spark.master") in ("spark", "mesos"):
            properties["spark.cores.max"] = str(count * new_slots * cpus)
        new_heap_mb = memory["spark.executor.memory"]
        fields = {"nodes": count, "slots_per_node": new_slots, "executor_memory_bytes": new_heap_mb * MIB}
        return Option(_shape(count, new_slots * cpus, new_heap_mb), properties, fields)

    # Executors are joined only where they shared a host. Fewer cores leave more memory to each task.
    logged = start.profile.capacity.nodes
    per_host = math.gcd(nodes, logged // run.host_count if logged % max(1, run.host_count) == 0 else 1)
    shapes = [
        (nodes * slots // each, each)
        for each in range(1, max(slots, _MOST_CORES // cpus) + 1)
        if per_host * slots % each == 0 and each != slots
    ]
    shapes += [(nodes, each) for each in sorted({slots - 1, slots // 2} - {0}, reverse=True)]
    options = [found for shape in shapes if (found := option(*shape))]

    def reason(old: Prediction, new: Prediction) -> str:
        before, after = old.job.cluster, new.job.cluster
        if after.slots < before.slots:
            cause = "Fewer tasks share each executor's memory."
        elif after.nodes < before.nodes:
            cause = "The same cores and memory in fewer JVMs: less is reserved, and less code is loaded."
        else:
            cause = "The same cores and memory in more JVMs."
        return _relief(old.job, new.job) + cause

    return Knob("executors", label, lambda _: options, reason, partner="shuffle partitions")


def _shape(count: int, cores: int, heap_mb: int) -> str:
    return f"{count:,} × {format_count(cores, 'core')}, {format_size(heap_mb * MIB, binary=True)}"


def _memory(start: ScaledJob, heap_mb: int, times: float) -> dict[str, int] | None:
    """An executor's sizes in MiB, such that its whole container is `times` the present one."""
    settings = start.profile.run.settings
    sizes = {"spark.executor.memory": heap_mb}
    if times == 1:
        return sizes
    for name in (_OVERHEAD, "spark.executor.pyspark.memory", "spark.memory.offHeap.size"):
        text = settings.get(name, "").strip().lower().removesuffix("b")
        try:
            if text:
                sizes[name] = (
                    parse_size(text + "m" if text.isdecimal() and "offHeap" not in name else text) // MIB
                )
        except InputError:
            return None
    scaled = {name: int(mb * times) for name, mb in sizes.items()}
    factor = number(settings, "spark.executor.memoryOverheadFactor", 0.1)
    if _OVERHEAD not in sizes and settings.get("spark.master") != "spark":
        whole = (heap_mb + max(_LEAST_OVERHEAD_MB, factor * heap_mb)) * times
        scaled["spark.executor.memory"] = int(min(whole - _LEAST_OVERHEAD_MB, whole / (1 + factor)))
    too_thin = times < 1 and scaled.get(_OVERHEAD, _LEAST_OVERHEAD_MB) < _LEAST_OVERHEAD_MB
    return None if too_thin or not _HEAP_MB[0] <= scaled["spark.executor.memory"] <= _HEAP_MB[1] else scaled


def _relief(old: ScaledJob, new: ScaledJob) -> str:
    """What stops overflowing, as the opening of a reason."""
    for measure, gone, less in (
        (spill_ratio, "Tasks no longer spill to disk. ", "Tasks spill less to disk. "),
        (pressure, "The cached data now fits. ", "More of the cached data fits. "),
    ):
        before, after = (max(measure(job, stage) for stage in job.stages) for job in (old, new))
        if before > 1 and after < before:
            return gone if after <= 1 else less
    return ""
