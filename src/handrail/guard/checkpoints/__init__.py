"""Checkpoints of a workspace around each call, and undo."""

from handrail.guard.checkpoints.calls import Call, Kept
from handrail.guard.checkpoints.model import Fate
from handrail.guard.checkpoints.service import Checkpoints
from handrail.guard.checkpoints.settings import CheckpointSettings
from handrail.guard.checkpoints.undo.plan import UndoPlan

__all__ = ["Call", "CheckpointSettings", "Checkpoints", "Fate", "Kept", "UndoPlan"]
