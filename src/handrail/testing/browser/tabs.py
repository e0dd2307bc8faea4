"""One instance's browser context: which tab is in front, what happened on the side, and when it has settled."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from playwright.async_api import BrowserContext, Dialog, Download, Error, Frame, Page, Request, Response

from handrail.testing.browser.answers import Answers
from handrail.testing.engine.origins import origin_or_none
from handrail.testing.errors import Failed
from handrail.testing.settings import RunSettings

_QUIET = Path(__file__).with_name("quiet.js").read_text(encoding="utf-8")
_SHAPES_THE_PAGE = ("document", "xhr", "fetch", "script", "stylesheet")
_MOST_NOTICES = 200
_LEAST_ACTION_SECONDS = 10


class Tabs:
    def __init__(self, context: BrowserContext, settings: RunSettings, allowed: Callable[[], Collection[str]]) -> None:
        self.context, self.settings, self._allowed = context, settings, allowed
        self.dialog_answer: tuple[str, str] = ("dismiss", "")
        self.last_dialog: str | None = None
        self.last_download: Download | None = None
        self.notices: deque[str] = deque(maxlen=_MOST_NOTICES)
        """The toasts, alerts and dialogs that have appeared since the last action."""
        self.all_notices: deque[str] = deque(maxlen=_MOST_NOTICES)
        self.answers = Answers()
        self.worker_scripts: set[str] = set()
        """The request for a shared worker's script is never reported as ended."""
        self._by_last_use: list[Page] = []
        self._news: dict[str, None] = {}
        self._pending: dict[Request, float] = {}
        self._statuses: dict[Page, int] = {}
        self._arrivals: dict[Page, float] = {}
        context.set_default_timeout(max(settings.check_seconds, _LEAST_ACTION_SECONDS) * 1000)
        context.set_default_navigation_timeout(settings.load_seconds * 1000)
        context.on("page", self._opened)
        context.on("dialog", self._answer)
        context.on("request", self._requested)
        context.on("response", self._responded)
        context.on("requestfinished", self._settled)
        context.on("requestfailed", self._settled)

    @property
    def page(self) -> Page:
        if front := next((page for page in reversed(self._by_last_use) if not page.is_closed()), None):
            return front
        raise Failed("The page has closed its last tab.")

    @property
    def status(self) -> int:
        """That of the document in front."""
        return self._statuses.get(self.page, 200)

    @property
    def origin(self) -> str | None:
        return origin_or_none(self.page.url)

    def require_allowed(self) -> None:
        if (origin := self.origin) not in self._allowed():
            raise Failed(
                f"The page is at {origin}, outside the step's origins." if origin else "No page is open. Navigate."
            )

    def frames(self) -> list[Frame]:
        """Those of the front tab that the step may look into."""
        self.require_allowed()
        return [frame for frame in self.page.frames if origin_of_frame(frame) in self._allowed()]

    def forget_outcomes(self) -> None:
        """What an earlier action caused must not be taken for the next one's."""
        self.last_dialog, self.last_download = None, None
        self.answers.forget()
        self.notices.clear()

    def notice(self, text: object) -> None:
        if isinstance(text, str) and text.strip():
            self.notices.append(text[:1000])
            self.all_notices.append(text[:1000])

    def switch(self, number: int) -> None:
        if number > len(self.context.pages):
            raise Failed(f"There are only {len(self.context.pages)} tabs.")
        self._by_last_use.append(self.context.pages[number - 1])

    def tell(self, news: str) -> None:
        self._news[news] = None

    def take_news(self) -> list[str]:
        news, self._news = list(self._news), {}
        return news

    async def settle(
        self, *, thoroughly: bool = False, briefly_if_loaded_after: float = math.inf, briefly: bool = False
    ) -> None:
        """Wait for the requests to be answered and the document to be still. Some never are, so waits have limits."""
        patience = self.settings.load_seconds if thoroughly else self.settings.check_seconds
        deadline = time.monotonic() + patience
        while True:
            while self._is_busy(patience, deadline):  # noqa: ASYNC110
                await asyncio.sleep(0.005)
            page, is_still = self.page, False
            is_brief = briefly or self._arrivals.get(page, 0) > briefly_if_loaded_after
            quiet = {"quiet": 400, "most": 2000} if thoroughly else {"quiet": 5 if is_brief else 50, "most": 1000}
            with suppress(Error):  # A navigation ends the wait, and then it starts again.
                await page.wait_for_load_state("domcontentloaded")
                await page.evaluate(_QUIET, quiet)
                is_still = page is self.page
            if (is_still or time.monotonic() > deadline) and not self._is_busy(patience, deadline):
                return

    def _is_busy(self, patience: float, deadline: float) -> bool:
        now = time.monotonic()
        for request, since in self._pending.items():
            if request.is_navigation_request():
                # Nobody can tell what became of a submitted form until it is answered.
                if request.method != "GET" or now - since < self.settings.load_seconds:
                    return True
            # An older one is taken for a long poll.
            elif now < deadline and now - since < patience and request.url not in self.worker_scripts:
                return True
        return False

    def _opened(self, page: Page) -> None:
        if self._by_last_use:
            self.tell("A new tab opened, and is now in front.")
        self._by_last_use.append(page)
        page.on("download", self._downloading)
        page.on("close", self._left)
        page.on("domcontentloaded", self._left)

    def _left(self, page: Page) -> None:
        """The requests of a document that is gone are never reported as ended."""
        arrival = self._arrivals.get(page, 0)
        for request, since in list(self._pending.items()):
            with suppress(Error):
                if request.frame.page is page and (page.is_closed() or since < arrival):
                    del self._pending[request]

    async def _answer(self, dialog: Dialog) -> None:
        answer, text = ("accept", "") if dialog.type in ("alert", "beforeunload") else self.dialog_answer
        self.last_dialog = dialog.message
        self.notice(dialog.message)
        self.tell(f"A dialog ({dialog.type}) was {answer}ed. It said: {dialog.message}")
        with suppress(Error):
            await (dialog.accept(text) if answer == "accept" else dialog.dismiss())

    def _downloading(self, download: Download) -> None:
        self.last_download = download
        self.tell(f"A download started: {download.suggested_filename}")

    def _requested(self, request: Request) -> None:
        if request.resource_type in _SHAPES_THE_PAGE:
            self._pending[request] = time.monotonic()

    def _responded(self, response: Response) -> None:
        is_own = response.request.resource_type in ("xhr", "fetch") and origin_or_none(response.url) in self._allowed()
        if is_own:
            self.answers.note(response.request.method, response.url, response.status)
        if is_own and response.status >= 500:
            self.tell(f"A request of the page got the status {response.status}.")
        with suppress(Error):  # A new tab's first request has no frame yet.
            if response.request.is_navigation_request() and response.frame.parent_frame is None:
                self._statuses[response.frame.page] = response.status
                self._arrivals[response.frame.page] = time.monotonic()

    def _settled(self, request: Request) -> None:
        self._pending.pop(request, None)


def origin_of_frame(frame: Frame) -> str | None:
    """A frame with no address of its own belongs to its parent."""
    if frame.url.startswith(("about:", "data:", "blob:")) or not frame.url:
        return origin_of_frame(frame.parent_frame) if frame.parent_frame else None
    return origin_or_none(frame.url)
