"""Telling the checkpoints when turns, calls and background jobs begin and end."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from handrail.core.calls import Session, ToolCall
from handrail.core.effects import Effect, External, changed_targets, happens_now
from handrail.core.events import JobEnded, JobStarted, Outcome
from handrail.core.support.masking import mask
from handrail.core.support.paths import PathRules
from handrail.core.support.tasks import Background
from handrail.core.support.threads import on_a_thread
from handrail.guard.checkpoints import Call, Checkpoints, Fate, Kept
from handrail.guard.turns import Turns

_SECONDS_TO_FINISH = 2
_LABEL_LENGTH = 60
_FILE_TOOLS = ("write", "edit", "insert", "patch")


def may_write(call: ToolCall) -> bool:
    return call.touches_files and not call.only_looks


@dataclass
class _OpenCall:
    checkpoints: Checkpoints
    workspace: str
    outward: list[str]
    jobs: set[str] = field(default_factory=set)
    is_admitted: bool = False
    has_returned: bool = False


class Recording:
    """Tasks start in order, so the other features hear each event without delay."""

    def __init__(self, checkpoints: Callable[[], Awaitable[Checkpoints]], paths: PathRules) -> None:
        self._checkpoints = checkpoints
        self._paths = paths
        self._turns = Turns()
        self._boundaries = Background()
        self._resolving = WeakValueDictionary[str, asyncio.Lock]()
        self._calls: dict[str, _OpenCall] = {}
        self._titles: dict[str, str] = {}
        """The host tells a conversation's title just before its turn begins."""

    async def workspace(self, session: Session) -> str:
        """Callers go on in the order in which they came, so no call overtakes the start of its turn."""
        async with self._resolving.setdefault(session.workspace, asyncio.Lock()):
            return await on_a_thread(self._paths.resolve, session.workspace)

    async def finish(self) -> None:
        await self._boundaries.finish(_SECONDS_TO_FINISH)

    # Turns

    def start_turn(self, session: Session) -> None:
        self._boundaries.start(self._start(session))

    def stop_turn(self, session: Session, *, for_good: bool) -> Awaitable[object]:
        return self._boundaries.start(self._stop(session, for_good=for_good))

    def label(self, session: Session, *, title: str = "", message: str = "") -> None:
        async def tell() -> None:
            checkpoints, workspace = await self._checkpoints(), await self.workspace(session)
            checkpoints.label_turn(workspace, session.conversation, title=_brief(title), message=_brief(message))

        if title:
            self._titles[session.id] = title
        if not session.is_subagent and (title or message):
            self._boundaries.start(tell())

    # Calls

    def is_open(self, call: ToolCall) -> bool:
        return _key(call.session, call.id) in self._calls

    def admit(self, call: ToolCall) -> None:
        if opened := self._calls.get(_key(call.session, call.id)):
            opened.is_admitted = True

    def is_admitted(self, call: ToolCall) -> bool:
        opened = self._calls.get(_key(call.session, call.id))
        return bool(opened and opened.is_admitted)

    async def open(
        self,
        call: ToolCall,
        effects: Sequence[Effect],
        stakes: Mapping[str, Fate],
        *,
        is_grave: bool = False,
        regardless: bool = False,
    ) -> Kept:
        if not call.session.id:  # A plugin's own call belongs to no conversation, and so to no turn.
            return Kept()
        if self._turns.was_stopping(call.session):
            await self._start(call.session)
        checkpoints, workspace = await self._checkpoints(), await self.workspace(call.session)
        present, key = [*filter(happens_now, effects)], _key(call.session, call.id)
        is_known = all(target.path for effect in present for target in changed_targets(effect))
        outward = [_brief(effect.subject) for effect in present if isinstance(effect, External)]
        self._calls[key] = _OpenCall(checkpoints, workspace, outward)
        described = Call(key, call.session.conversation, stakes, call.kind in _FILE_TOOLS and is_known, is_grave)
        return await checkpoints.open_call(workspace, described, regardless=regardless)

    def close(self, call: ToolCall, outcome: Outcome = "cancelled") -> None:
        """A call that has to wait for the person is closed too, so that what they do meanwhile stays theirs."""
        if opened := self._calls.get(key := _key(call.session, call.id)):
            opened.has_returned = True
            if opened.jobs:
                opened.checkpoints.linger(opened.workspace, key)
            else:
                del self._calls[key]
                opened.checkpoints.close_call(
                    opened.workspace, key, opened.outward if outcome in ("ran", "failed") else ()
                )

    def start_job(self, job: JobStarted) -> None:
        if opened := self._calls.get(_key(job.session, job.call)):
            opened.jobs.add(job.id)

    def end_job(self, job: JobEnded) -> None:
        if opened := self._calls.get(key := _key(job.session, job.call)):
            opened.jobs.discard(job.id)
            if opened.has_returned and not opened.jobs:
                del self._calls[key]
                opened.checkpoints.close_call(opened.workspace, key, opened.outward, is_cut_short=job.is_cut_short)

    async def _start(self, session: Session) -> None:
        checkpoints = await self._checkpoints()
        if self._turns.start(session):
            checkpoints.begin_turn(workspace := await self.workspace(session), session.conversation)
            if title := self._titles.get(session.conversation):
                checkpoints.label_turn(workspace, session.conversation, title=_brief(title))

    async def _stop(self, session: Session, *, for_good: bool) -> None:
        checkpoints = await self._checkpoints()
        if self._turns.stop(session, for_good=for_good):
            await checkpoints.end_turn(await self.workspace(session), session.conversation)


def _key(session: Session, call: str) -> str:
    return f"{session.id}/{call}"


def _brief(text: str) -> str:
    words = " ".join(mask(text[:4000]).split()).encode(errors="replace").decode()
    return words if len(words) <= _LABEL_LENGTH else words[: _LABEL_LENGTH - 1] + "…"
