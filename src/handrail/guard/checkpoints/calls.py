"""What checkpoints need to know about a call, and what they can promise before it runs."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from handrail.core.support.paths import NATIVE
from handrail.core.support.threads import cached_property
from handrail.guard.checkpoints.model import Fate


@dataclass(frozen=True)
class Call:
    id: str
    session: str
    """The conversation."""
    stakes: Mapping[str, Fate] = field(default_factory=dict)
    """The absolute paths that it names."""
    is_confined: bool = False
    """Whether it is sure to change nothing else, as a file tool is."""
    is_grave: bool = False
    """Whether a rule stops it. It then matters which of the paths the conversation made itself."""


@dataclass(frozen=True)
class Kept:
    """What was set aside before a call. All paths are absolute."""

    held: frozenset[str] = frozenset()
    """The call's paths that were looked at."""
    unheld: frozenset[str] = frozenset()
    """What undo could not bring back, at or below those."""
    own: frozenset[str] = frozenset()
    """Those of the call's paths that hold nothing but what its conversation made."""
    is_whole: bool = False
    """Whether everything in the workspace is held, apart from what tools make."""
    is_unfinished: bool = False
    """The checkpoint is still being taken."""

    def holds(self, path: str) -> bool:
        """Whether all of it would come back."""
        lineage = _lineage(path)
        return path not in self._incomplete and self.unheld.isdisjoint(lineage) and not self.held.isdisjoint(lineage)

    def is_own(self, path: str) -> bool:
        return bool(self.own) and not self.own.isdisjoint(_lineage(path))

    @cached_property
    def _incomplete(self) -> set[str]:
        """The unheld paths and the folders above them."""
        return {folder for path in self.unheld for folder in _lineage(path)}


def _lineage(path: str) -> list[str]:
    lineage = [path]
    while not NATIVE.is_root(lineage[-1]):
        lineage.append(os.path.dirname(lineage[-1]))
    return lineage
