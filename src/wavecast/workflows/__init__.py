"""Chained and concurrent jobs on one cluster.

file → spec → learned (data flow) → placing (one cluster) → playing → spans → sizing → forecasting
logs → lineage → from_logs → file
"""

from wavecast.workflows.forecasting import workflow
from wavecast.workflows.from_logs import workflow_from_logs
from wavecast.workflows.result import Workflow, WorkflowDraft

__all__ = ["Workflow", "WorkflowDraft", "workflow", "workflow_from_logs"]
