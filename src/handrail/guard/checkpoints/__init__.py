"""Checkpoints of a workspace around each turn, and undo."""

from handrail.guard.checkpoints.service import Checkpoints
from handrail.guard.checkpoints.settings import CheckpointSettings
from handrail.guard.checkpoints.summary import Checkpoint
from handrail.guard.checkpoints.undo.plan import UndoPlan

__all__ = ["Checkpoint", "CheckpointSettings", "Checkpoints", "UndoPlan"]
