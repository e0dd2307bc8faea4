"""Listing checkpoints, and undo as the command, the page and a card offer it."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable

from cachetools import LRUCache

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.support.clock import Clock
from handrail.core.undoer import Changes, UndoOffer
from handrail.guard.checkpoints import Checkpoints, UndoPlan
from handrail.guard.checkpoints.undo.plan import shown

_REMEMBERED_CONVERSATIONS = 1000
_MOST_TURNS = 20

_ROW = Text(
    "{id:>6}  {time}  {reason} ({changed} changed){label}", "{id:>6}  {time}  {reason}（{changed} 项改动）{label}"
)
_USAGE = Text("Usage: /guard undo [id] [--yes]", "用法：/guard undo [id] [--yes]")
_CONFIRM = Text(
    "Nothing has changed yet. To go ahead: /guard undo {id} --yes", "尚未做任何改动。确认请输入：/guard undo {id} --yes"
)
_MOVED_ON = Text(
    "Nothing was undone: the files have changed since this was shown. Open the checkpoint again.",
    "未撤销：显示之后文件又有改动。请重新打开该检查点。",
)


def listing(checkpoints: Checkpoints, workspace: str) -> Text:
    rows = (
        _ROW.format(
            id=checkpoint.id,
            time=time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(checkpoint.time)),
            reason=checkpoint.reason,
            changed=checkpoint.changed,
            label=Text.lines("", checkpoint.label, separator="  ") if checkpoint.label else "",
        )
        for checkpoint in checkpoints.history(workspace)
    )
    return Text.lines(*rows, checkpoints.status(workspace))


def planned(checkpoints: Checkpoints, workspace: str, session: Session, words: list[str]) -> UndoPlan:
    ids = [word for word in words if word != "--yes"]
    if len(ids) > 1:
        raise UserError(_USAGE)
    return checkpoints.plan_undo(workspace, ids[0] if ids else None, session.conversation)


def offer(plan: UndoPlan) -> Text:
    return plan.preview() if plan.is_empty else Text.lines(plan.preview(), _CONFIRM.format(id=plan.checkpoint_id))


def fingerprint(plan: UndoPlan) -> str:
    return hashlib.sha256(ascii([*plan.steps, *(undo.step for undo in plan.git)]).encode()).hexdigest()


class Undoing:
    """The `Undoer`: an undo in two steps, with any time between them."""

    def __init__(
        self,
        checkpoints: Callable[[], Awaitable[Checkpoints]],
        workspace: Callable[[Session], Awaitable[str]],
        undo: Callable[[Session, UndoPlan], Awaitable[Text]],
        clock: Clock,
    ) -> None:
        self._checkpoints, self._workspace, self._undo, self._clock = checkpoints, workspace, undo, clock
        self._began = clock()
        self._turns = LRUCache[str, float](_REMEMBERED_CONVERSATIONS)
        self._prompted = LRUCache[str, float](_REMEMBERED_CONVERSATIONS)
        """For each conversation, the start of the turn in which the person last wrote."""

    def turn_started(self, session: Session) -> None:
        if not session.is_subagent:
            self._turns[session.id] = self._clock()

    def person_spoke(self, session: Session) -> None:
        self._prompted[session.id] = self._turns.get(session.id, self._began)

    async def changes(self, session: Session) -> Changes:
        checkpoints, workspace = await self._checkpoints(), await self._workspace(session)
        await checkpoints.settled(workspace)
        since = self._prompted.get(session.conversation, self._began)
        return await asyncio.to_thread(_changes, checkpoints, workspace, session.conversation, since)

    async def offer(self, session: Session, checkpoint: str) -> UndoOffer:
        plan = await self._plan(session, checkpoint)
        return UndoOffer(plan.preview(), "" if plan.is_empty else fingerprint(plan))

    async def confirm(self, session: Session, checkpoint: str, shown_as: str) -> Text:
        if fingerprint(plan := await self._plan(session, checkpoint)) != shown_as:
            raise UserError(_MOVED_ON)
        return await self._undo(session, plan)

    async def _plan(self, session: Session, checkpoint: str) -> UndoPlan:
        checkpoints, workspace = await self._checkpoints(), await self._workspace(session)
        return await asyncio.to_thread(checkpoints.plan_undo, workspace, checkpoint)


def _changes(checkpoints: Checkpoints, workspace: str, conversation: str, since: float) -> Changes:
    history = checkpoints.history(workspace)
    turns = [turn.id for turn in history if turn.turn_of == conversation and turn.time >= since and turn.changed]
    plans = [checkpoints.plan_undo(workspace, turn) for turn in turns[:_MOST_TURNS]]
    paths = {shown(entry.path) for plan in plans for entries in (plan.steps, plan.left) for entry in entries}
    return Changes(tuple(sorted(paths)), turns[0] if turns else "")
