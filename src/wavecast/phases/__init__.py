"""The six phases of a task (Alalawi and Daly): a cluster's profile, and a job's tasks on it."""

from wavecast.phases.job import JobPhases, TaskPhases
from wavecast.phases.learn import learn_job
from wavecast.phases.platform import Platform, load_platform

__all__ = ["JobPhases", "Platform", "TaskPhases", "learn_job", "load_platform"]
