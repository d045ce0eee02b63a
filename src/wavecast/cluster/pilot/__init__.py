"""The thesis's learning workflow (5.5): the job on a sample, the empty job at two sizes, and a prediction."""

from wavecast.cluster.pilot.forecast import Pilot
from wavecast.cluster.pilot.plan import PilotOptions, PilotPlan
from wavecast.cluster.pilot.planning import plan_pilot
from wavecast.cluster.pilot.running import run_pilot

__all__ = ["Pilot", "PilotOptions", "PilotPlan", "plan_pilot", "run_pilot"]
