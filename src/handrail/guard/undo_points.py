"""A workspace's checkpoints, for the list of turns."""

import asyncio
from collections.abc import Awaitable, Callable

from cachetools import LRUCache

from handrail.core.calls import Session
from handrail.core.transcript import UndoPoint
from handrail.guard.checkpoints import Checkpoints

_REMEMBERED = 5000


class UndoPoints:
    def __init__(
        self, checkpoints: Callable[[], Awaitable[Checkpoints]], workspace: Callable[[Session], Awaitable[str]]
    ) -> None:
        self._checkpoints, self._workspace = checkpoints, workspace
        self._undone = LRUCache[tuple[str, str, str], bool](_REMEMBERED)
        """Planning is slow, and only another undo can change its answer."""

    async def of(self, session: Session) -> list[UndoPoint]:
        """Newest first."""
        checkpoints, workspace = await self._checkpoints(), await self._workspace(session)
        points: list[UndoPoint] = []
        last_undo = ""
        for checkpoint in await asyncio.to_thread(checkpoints.history, workspace):
            key = workspace, checkpoint.id, last_undo
            if last_undo and checkpoint.changed and checkpoint.kind != "call" and key not in self._undone:
                plan = await asyncio.to_thread(checkpoints.plan_undo, workspace, checkpoint.id)
                self._undone[key] = plan.is_empty and not plan.left
            conversation, message = (checkpoint.turn.session, checkpoint.turn.message) if checkpoint.turn else ("", "")
            is_undone = self._undone.get(key, False)
            points.append(
                UndoPoint(
                    checkpoint.id,
                    checkpoint.time,
                    checkpoint.kind,
                    checkpoint.changed,
                    conversation,
                    message,
                    is_undone,
                )
            )
            last_undo = last_undo or (checkpoint.id if checkpoint.kind == "undo" else "")
        return points
