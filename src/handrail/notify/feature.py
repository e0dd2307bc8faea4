"""The notifier as a feature. Until its settings file names a way to the person, it loads and does nothing."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from handrail.core import events as kinds
from handrail.core.calls import Session
from handrail.core.feature import Feature, command
from handrail.core.host import Host
from handrail.core.language import Text
from handrail.core.requests.service import Requests
from handrail.core.support.clock import Clock
from handrail.core.undoer import Undoer
from handrail.notify.service import NotifyService

if TYPE_CHECKING:
    from handrail.core.views import View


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
    kinds.RequestOpened,
    kinds.RequestDeferred,
    kinds.RequestClosed,
    kinds.JobStarted,
    kinds.JobEnded,
    kinds.RunFinished,
    kinds.HostLeaving,
)


class Notify(Feature):
    def __init__(
        self, home: Path, host: Host, events: kinds.Events, requests: Requests, undoer: Undoer, clock: Clock = time.time
    ) -> None:
        self._service = NotifyService(home, host, events, requests.store, undoer, clock)
        requests.attendants.append(self._service.can_answer)
        # Ahead of the handlers that features declare, which may wait and so let a later event overtake.
        for kind in _HEARD:
            events.subscribe(kind, self._hear)
        events.subscribe(kinds.CallSettled, self._hear_call)

    @command("lark-notify", Text("Feishu/Lark notices", "飞书/Lark 通知"), hint="setup | route | test [text] | status")
    async def lark_notify(self, session: Session, line: str) -> Text:
        from handrail.notify.commands import run

        return await run(self._service, session, line)

    def views(self) -> Sequence["View"]:
        from handrail.notify.views import views

        return views(self._service)

    def wake(self) -> None:
        self._service.start_if_in_use()

    async def close(self) -> None:
        await self._service.close()

    async def _hear(self, event: object) -> None:
        await self._service.hear(event)

    async def _hear_call(self, event: kinds.CallSettled) -> None:
        if event.call.kind == "update-goal" or event.outcome in ("denied", "rejected"):
            await self._hear(event)
