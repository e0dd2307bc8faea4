"""A read-only window on the test's browser."""

import time
from typing import TYPE_CHECKING

from handrail.core.calls import Session
from handrail.core.views import File, Fragment, View, Visit, file_address
from handrail.testing.views.places import LIVE
from handrail.testing.views.progress import LatestRun

if TYPE_CHECKING:
    from handrail.testing.browser.camera import Camera

_SECONDS_FOR_A_PICTURE = 60


class Live(View):
    name, place = "test-live", LIVE

    def __init__(self, latest: LatestRun) -> None:
        self._latest = latest

    async def draw(self, visit: Visit) -> Fragment:
        if not (camera := self._camera(visit.conversation)):
            return Fragment({"camera": None}, refresh=1)
        frame = camera.frame
        address = frame and file_address(self.name, visit.conversation, f"{camera.since}-{frame.number}.jpg")
        is_late = time.time() - camera.since > _SECONDS_FOR_A_PICTURE
        return Fragment({"camera": camera, "frame": frame, "address": address, "is_late": is_late}, refresh=0.25)

    async def file(self, session: Session, path: str) -> File | None:
        """The newest picture, whichever is named. The name only makes the browser ask again."""
        frame = (camera := self._camera(session)) and camera.frame
        return File(frame.jpeg, "image/jpeg") if frame else None

    def _camera(self, session: Session) -> "Camera | None":
        conversation = self._latest(session)
        is_shown = conversation and conversation.lifecycle.phase != "over" and conversation.run.settings.live_view
        return conversation.run.camera if conversation and is_shown else None
