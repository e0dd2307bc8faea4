"""The notifier as a feature. Until its settings file names a way to the person, it loads and does nothing."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from handrail.core import events as kinds
from handrail.core.calls import Session
from handrail.core.feature import Feature, command
from handrail.core.host import Host
from handrail.core.language import Text
from handrail.core.support.clock import Clock
from handrail.core.support.settings import Followed
from handrail.notify import STORE

if TYPE_CHECKING:
    from handrail.core.views import View
    from handrail.notify.notifier import Notifier
    from handrail.notify.settings import NotifySettings

log = logging.getLogger(__name__)

_HEARD = (
    kinds.SessionDescribed,
    kinds.StatusChanged,
    kinds.PersonSpoke,
    kinds.TurnStarted,
    kinds.TurnEnded,
    kinds.ModelRetried,
    kinds.ApprovalOpened,
    kinds.ApprovalClosed,
    kinds.QuestionsOpened,
    kinds.QuestionsClosed,
    kinds.RunFinished,
    kinds.HostLeaving,
)
_SECONDS_TO_FINISH = 3.2


def _read_settings(home: Path) -> "NotifySettings":
    from handrail.notify.settings import read_settings

    return read_settings(home)


class Notify(Feature):
    def __init__(self, home: Path, host: Host, events: kinds.Events, clock: Clock = time.time) -> None:
        self.home, self.host = home, host
        self._events, self._clock = events, clock
        self._settings = Followed(home, STORE, _read_settings)
        self._failure: Text | None = None
        self._starting: asyncio.Task[Notifier | None] | None = None
        self._running: asyncio.Task[None] | None = None
        self._inbox: deque[object] = deque()
        self._bell = asyncio.Event()
        # Ahead of the handlers that features declare, which may wait and so let a later event overtake.
        for kind in _HEARD:
            events.subscribe(kind, self._hear)
        events.subscribe(kinds.CallSettled, self._hear_call)

    @command("lark-notify", Text("Feishu/Lark notices", "飞书/Lark 通知"), hint="setup | route | test [text] | status")
    async def lark_notify(self, session: Session, line: str) -> Text:
        from handrail.notify.commands import run

        return await run(self, session, line)

    def views(self) -> Sequence["View"]:
        from handrail.notify.views import views

        return views(self)

    def wake(self) -> None:
        if not self._starting and self._settings.file.exists() and self.settings().is_in_use:
            self._starting = asyncio.create_task(self._begin(self._clock()))

    async def notifier(self) -> "Notifier | None":
        """The running one, if notices are in use."""
        self.wake()
        return await asyncio.shield(self._starting) if self._starting else None

    async def close(self) -> None:
        if self._starting and (notifier := await self._starting) and self._running:
            notifier.finish()
            await asyncio.wait([self._running], timeout=_SECONDS_TO_FINISH)
            self._running.cancel()
            await asyncio.gather(self._running, return_exceptions=True)
            await notifier.close()

    def settings(self) -> "NotifySettings":
        """The last valid ones."""
        from handrail.notify.settings import NotifySettings

        return self._settings.current() or NotifySettings()

    @property
    def problem(self) -> Text | None:
        """What is wrong with the settings file, or kept the notifier from starting."""
        self._settings.current()
        return self._settings.problem or self._failure

    async def _hear(self, event: object) -> None:
        self.wake()
        if self._starting:
            self._inbox.append(event)
            self._bell.set()

    async def _hear_call(self, event: kinds.CallSettled) -> None:
        if event.call.tool == "update_goal":
            await self._hear(event)

    async def _begin(self, began: float) -> "Notifier | None":
        def make() -> "Notifier":
            from handrail.notify.notifier import Notifier

            return Notifier(self.home, self.host, self._events, self.settings, self._clock, self._inbox, self._bell)

        try:
            notifier = await asyncio.to_thread(make)
        except Exception as error:
            problem = Text("Notices could not start: {why}", "通知功能无法启动：{why}").format(why=error)
            if problem != self._failure:
                log.warning("%s", problem.en)
            self._failure, self._starting = problem, None
            self._inbox.clear()
            return None
        self._failure, self._running = None, asyncio.create_task(notifier.run(began))
        return notifier
