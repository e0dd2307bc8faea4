"""What the host's own log says of a conversation, so that Handrail need not store it, and where undo can go back to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

UndoKind = Literal["turn", "job", "call", "undo"]
"""The start of a turn or of the jobs that outlasted it, or the moment before a destructive call or an undo."""


@dataclass(slots=True)
class LoggedTurn:
    time: float
    message: str = ""
    """The start of the person's first message in it, not masked."""
    command: str = ""
    """The name of the last command before it."""


@dataclass(slots=True)
class LoggedCall:
    args: Mapping[str, object] = field(default_factory=dict)
    """The start of each that is text, not masked."""
    said: str = ""
    """The question that was put about it, or else its error."""


@dataclass(slots=True)
class Transcript:
    turns: list[LoggedTurn] = field(default_factory=list)
    calls: dict[str, LoggedCall] = field(default_factory=dict)
    command: str = ""
    """The last since the last turn began."""
    read: int = 0
    """How many of the log's events are in it."""


@dataclass(frozen=True, slots=True)
class UndoPoint:
    id: str
    time: float
    kind: UndoKind
    changed: int
    conversation: str
    message: str
    is_undone: bool
