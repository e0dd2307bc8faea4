"""Pictures of the tab in front, for the live view and the recording. No fault here reaches the run."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from playwright.async_api import Error, Page, ScreencastFrame

from handrail.testing.browser.tabs import Tabs
from handrail.testing.errors import Failed

_INTERVAL = 0.1
_QUALITY = 70


@dataclass(frozen=True, slots=True)
class Frame:
    jpeg: bytes
    number: int
    time: float


class Camera:
    def __init__(self, tabs: Tabs, on_picture: Callable[[bytes], None] | None) -> None:
        self.tabs, self._on_picture = tabs, on_picture
        self._page: Page | None = None
        self._latest: Frame | None = None
        self._count = 0
        self.since = time.time()
        self._following = asyncio.create_task(self._follow())

    @property
    def is_on(self) -> bool:
        return not self._following.done()

    @property
    def frame(self) -> Frame | None:
        """What the front tab shows now, if that is certain. A page that stands still sends no new picture."""
        with suppress(Failed):
            if self.is_on and self._page is self.tabs.page and self.tabs.origin:
                return self._latest
        return None

    def stop(self) -> None:
        """Before the tabs are closed."""
        self._shoot()
        self._following.cancel()

    async def _follow(self) -> None:
        # The last tab has closed, or the browser has gone.
        with suppress(Failed, Error):
            while True:
                if (front := self.tabs.page) is not self._page:
                    await self._turn_to(front)
                self._shoot()
                await asyncio.sleep(_INTERVAL)

    async def _turn_to(self, page: Page) -> None:
        behind, self._page, self._latest = self._page, page, None
        if behind:
            with suppress(Error):
                await behind.screencast.stop()
        try:
            await page.screencast.start(
                on_frame=partial(self._receive, page), quality=_QUALITY, size=page.viewport_size
            )
        except Error:
            if not page.is_closed():
                raise

    def _receive(self, page: Page, frame: ScreencastFrame) -> None:
        if page is self._page:
            self._count += 1
            self._latest = Frame(frame["data"], self._count, time.time())

    def _shoot(self) -> None:
        if self._on_picture and (frame := self.frame):
            self._on_picture(frame.jpeg)
