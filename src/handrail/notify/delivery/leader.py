"""The work that one process does for a whole home: sending the outbox, and holding the app's long connection.

Lark gives each event to any one of an app's connections, so there must be only one.
"""

import asyncio
import logging
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from handrail.notify.database import Database, packed
from handrail.notify.delivery.channels import Channels
from handrail.notify.delivery.sender import Sender
from handrail.notify.faults import Fault
from handrail.notify.lark.api import App
from handrail.notify.lark.connection import Connection
from handrail.notify.notices import Json

log = logging.getLogger(__name__)

CONNECTION_STATE = "link"
"""The fact that is True while the connection is up, and otherwise may say why not."""

_FLUSH_SECONDS = 2.5
_LOCK_FILE = "station.lock"
"""Every version that shares a home must lock the same file."""


class Leader:
    def __init__(
        self,
        folder: Path,
        database: Database,
        channels: Channels,
        handle: Callable[[str, Json], Awaitable[Json | None]],
    ) -> None:
        self.sender = Sender(database, channels)
        self._db, self._channels, self._handle = database, channels, handle
        self._lock = FileLock(folder / _LOCK_FILE, timeout=0, mode=0o600, thread_local=False)
        self._sending: asyncio.Task[None] | None = None
        self._listening: asyncio.Task[None] | None = None
        self._app: App | None = None

    async def maintain(self) -> None:
        """Take the work over if nobody has it, follow the settings, and start again whatever has failed."""
        if not self._try_to_lead():
            return
        if self._channels.app is not self._app or (self._listening and self._listening.done()):
            await self.disconnect()
            if app := self._channels.app:
                self._listening = asyncio.create_task(Connection(app, self._handle, self._report).run())
            self._app = app

    async def disconnect(self) -> None:
        """The next `maintain` connects afresh."""
        await _ended(self._listening)
        self._listening = self._app = None
        if self._lock.is_locked:
            await self._db.note(CONNECTION_STATE, None)

    async def reconnect(self) -> None:
        """Cut short the wait after a failure."""
        if await self._db.fact(CONNECTION_STATE) not in (True, None):
            await self.disconnect()

    async def close(self) -> None:
        """What cannot be sent in time stays in the outbox for the next process."""
        if self._try_to_lead() and self._sending:
            self.sender.finish()
            await asyncio.gather(asyncio.wait([self._sending], timeout=_FLUSH_SECONDS), self.disconnect())
        await _ended(self._sending)
        self._lock.release(force=True)

    def _try_to_lead(self) -> bool:
        if not self._lock.is_locked:
            with suppress(Timeout):
                self._lock.acquire()
        if self._lock.is_locked and (not self._sending or self._sending.done()):
            if self._sending and isinstance(error := self._sending.exception(), sqlite3.OperationalError):
                log.warning("The outbox cannot be written: %s", error)
            elif self._sending:
                log.error("Sending notices failed", exc_info=error)
            self._sending = asyncio.create_task(self.sender.run())
        return self._lock.is_locked

    async def _report(self, fault: Fault | None) -> None:
        await self._db.note(CONNECTION_STATE, packed(fault.text) if fault else True)


async def _ended(task: asyncio.Task[None] | None) -> None:
    if task:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
