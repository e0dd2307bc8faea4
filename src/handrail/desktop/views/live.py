"""A window on the conversation's private desktop, with the stop. It sends no input there."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress

from handrail.core.calls import Session
from handrail.core.language import Text
from handrail.core.views import File, Fragment, Place, View, Visit, file_address
from handrail.desktop.access.authority import Authority
from handrail.desktop.input.private_desktops import PrivateDesktops
from handrail.desktop.screen import ScreenError
from handrail.desktop.views.grants import RunCommand

LIVE = Place("window", "private-desktop", Text("Private desktop", "独立桌面"))


class Live(View):
    name, place = "desktop-live", LIVE

    def __init__(self, desktops: PrivateDesktops, authority: Authority, run_command: RunCommand) -> None:
        self._desktops, self._authority, self._run_command = desktops, authority, run_command

    async def draw(self, visit: Visit) -> Fragment:
        session = visit.conversation
        # The name only makes the browser ask again.
        address = self._desktops.name(session) and file_address(self.name, session, f"{time.time_ns()}.png")
        return Fragment({"address": address, "is_stopped": bool(self._authority.emergency_stop)}, refresh=0.5)

    async def act(self, visit: Visit, form: Mapping[str, str]) -> Text | None:
        if form.get("do") not in ("stop", "resume"):
            return await super().act(visit, form)
        await self._run_command(visit.conversation, form["do"])
        return None

    async def file(self, session: Session, path: str) -> File | None:
        def take() -> bytes | None:
            with suppress(ScreenError):
                return picture.png() if (picture := self._desktops.picture(session)) else None
            return None

        return File(png, "image/png") if (png := await asyncio.to_thread(take)) else None
