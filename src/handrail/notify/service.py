"""Starts the notifier once the settings name a way to the person. Until then, none of its code is loaded."""

import asyncio
import logging
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from handrail.core.calls import Session
from handrail.core.events import Events
from handrail.core.host import Host
from handrail.core.language import Text
from handrail.core.requests.store import RequestStore
from handrail.core.support.clock import Clock
from handrail.core.support.settings import Followed
from handrail.core.support.tasks import Background
from handrail.core.undoer import Undoer
from handrail.notify import STORE

if TYPE_CHECKING:
    from handrail.notify.notifier import Notifier
    from handrail.notify.settings import NotifySettings

log = logging.getLogger(__name__)

_SECONDS_TO_FINISH = 3.2


def _read_settings(home: Path) -> "NotifySettings":
    from handrail.notify.settings import read_settings

    return read_settings(home)


class NotifyService:
    def __init__(
        self, home: Path, host: Host, events: Events, requests: RequestStore, undoer: Undoer, clock: Clock
    ) -> None:
        self.home, self.host, self._requests = home, host, requests
        self.tasks = Background()
        """Work that ends with the service."""
        self._events, self._undoer, self._clock = events, undoer, clock
        self._settings = Followed(home, STORE, _read_settings)
        self._failure: Text | None = None
        self._starting: asyncio.Task[Notifier | None] | None = None
        self._running: asyncio.Task[None] | None = None
        self._inbox: deque[object] = deque()
        self._wakeup = asyncio.Event()

    def start_if_in_use(self) -> None:
        if not self._starting and self._settings.file.exists() and self.settings().is_in_use:
            self._starting = asyncio.create_task(self._begin(self._clock()))

    async def notifier(self) -> "Notifier | None":
        """The running one, if notices are in use."""
        self.start_if_in_use()
        return await asyncio.shield(self._starting) if self._starting else None

    async def can_answer(self, session: Session) -> bool:
        return bool((notifier := await self.notifier()) and await notifier.can_answer(session))

    async def close(self) -> None:
        await self.tasks.finish(0)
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

    async def hear(self, event: object) -> None:
        self.start_if_in_use()
        if self._starting:
            self._inbox.append(event)
            self._wakeup.set()

    async def _begin(self, began: float) -> "Notifier | None":
        def make() -> "Notifier":
            from handrail.notify.notifier import Notifier

            others, queue = (self._events, self._requests, self._undoer), (self._inbox, self._wakeup)
            return Notifier(self.home, self.host, *others, self.settings, self._clock, *queue)

        try:
            notifier = await asyncio.to_thread(make)
        except psutil.NoSuchProcess:  # The host left meanwhile, as it does straight after `handrail pair`.
            return None
        except Exception as error:
            problem = Text("Notices could not start: {why}", "通知功能无法启动：{why}").format(why=error)
            if problem != self._failure:
                log.warning("%s", problem.en)
            self._failure, self._starting = problem, None
            self._inbox.clear()
            return None
        self._failure, self._running = None, asyncio.create_task(notifier.run(began))
        return notifier
