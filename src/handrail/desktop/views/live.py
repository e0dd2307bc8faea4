"""A read-only window on the conversation's private desktop."""

import asyncio
import time
from contextlib import suppress

from handrail.core.calls import Session
from handrail.core.language import Text
from handrail.core.views import File, Fragment, Place, View, Visit, file_address
from handrail.desktop.input.private_desktops import PrivateDesktops
from handrail.desktop.screen import ScreenError

LIVE = Place("window", "private-desktop", Text("Private desktop", "独立桌面"))


class Live(View):
    name, place = "desktop-live", LIVE

    def __init__(self, desktops: PrivateDesktops) -> None:
        self._desktops = desktops

    async def draw(self, visit: Visit) -> Fragment:
        session = visit.conversation
        # The name only makes the browser ask again.
        address = self._desktops.name(session) and file_address(self.name, session, f"{time.time_ns()}.png")
        return Fragment({"address": address}, refresh=0.5)

    async def file(self, session: Session, path: str) -> File | None:
        def take() -> bytes | None:
            with suppress(ScreenError):
                return picture.png() if (picture := self._desktops.picture(session)) else None
            return None

        return File(png, "image/png") if (png := await asyncio.to_thread(take)) else None
