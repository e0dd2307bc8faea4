"""A conversation as its turns, each with what it changed and what was stopped, asked or noted during or after it."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field

from handrail.core.transcript import LoggedTurn, UndoPoint
from handrail.timeline.entry import Entry


@dataclass
class Turn:
    time: float
    message: str = ""
    entries: list[Entry] = field(default_factory=list)
    points: list[UndoPoint] = field(default_factory=list)


def turns_of(logged: Sequence[LoggedTurn], entries: Sequence[Entry], points: Sequence[UndoPoint]) -> list[Turn]:
    """Newest first. What came before the first turn has one of its own, at time 0."""
    in_order = sorted(logged, key=lambda turn: turn.time)
    turns = [Turn(0), *(Turn(turn.time, turn.message or turn.command) for turn in in_order)]

    def at(time: float) -> Turn:
        return turns[max(bisect(turns, time, key=lambda turn: turn.time) - 1, 0)]

    for entry in entries:
        at(entry.time).entries.append(entry)
    for point in reversed(points):
        at(point.time).points.append(point)
    return [turn for turn in reversed(turns) if turn.message or turn.entries or turn.points]
