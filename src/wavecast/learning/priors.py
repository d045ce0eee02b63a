"""What is assumed until a log shows otherwise. None of it depends on a job's name.

These values were chosen on real runs, so `experiments/accuracy.py` also scores each job family with values
chosen without that family.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Priors:
    start_seconds: float = 4.0
    """The most that a MapReduce task's JVM is taken to need to start."""
    warm_up_seconds: float = 3.0
    """What a fresh JVM loses before its code is compiled."""
    stage_warm_up_seconds: float = 0.1
    """What a running Spark executor loses on its first tasks of a stage."""
    contention: float = 0.2
    """A task's time grows as the tasks on its node to this power."""
    crowding: float = 0.35
    """The time spent moving data grows as the busy nodes to this power."""
    io_bytes_per_second: float = 100e6
    """Turns a task's bytes moved into the share of its time that crowding touches."""
    executor_interval_seconds: float = 0.03
    """How much later each further Spark executor registers."""
    code_fetch_seconds: float = 0.07
    """What each further executor adds to the first tasks of all, where the driver serves the code."""
    straggler_tail: float = 0.12
    """The logarithm of the slowest task grows by this for each e-fold of tasks, until a log shows its own."""
    cache_miss_cost: float = 1.3
    """Computing a lost cached partition again, as a multiple of what it first cost."""
    interval_width: float = 1.0
    """Multiplies the interval's logarithmic width."""


DEFAULT_PRIORS = Priors()
