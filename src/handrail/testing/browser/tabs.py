"""One instance's browser context: which tab is in front, what happened on the side, and when it has settled."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary, ref

from playwright.async_api import BrowserContext, Dialog, Download, Error, Frame, Page, Request, Response

from handrail.testing.browser.shared.answers import Answers, request_line
from handrail.testing.browser.shared.notices import Notice, notice_from, watching
from handrail.testing.browser.shared.pending import Pending
from handrail.testing.engine.origins import origin_or_none
from handrail.testing.errors import Failed
from handrail.testing.settings import RunSettings

_QUIET, _ASPECTS, _NOTICES, _TIMERS = (
    Path(__file__).with_name(f"{name}.js").read_text("utf-8") for name in ("quiet", "aspects", "notices", "timers")
)
_SHAPES_THE_PAGE = ("document", "xhr", "fetch", "script", "stylesheet")
_MOST_NOTICES = 200
_LEAST_ACTION_SECONDS = 10
_SECONDS_BETWEEN_PINGS = 2

_FROZEN = "The page's script has not responded for {seconds:g} s, so its tab was closed."

_TABS_BY_CONTEXT: "WeakKeyDictionary[BrowserContext, ref[Tabs]]" = WeakKeyDictionary()


class Tabs:
    def __init__(self, context: BrowserContext, settings: RunSettings, allowed: Callable[[], Collection[str]]) -> None:
        self.context, self.settings, self._allowed = context, settings, allowed
        self.dialog_answer: tuple[str | None, str] = (None, "")
        self.last_dialog: str | None = None
        self.last_download: Download | None = None
        self.noticed: deque[Notice] = deque(maxlen=_MOST_NOTICES)
        """The toasts, alerts and dialogs that have appeared since the last action."""
        self.all_notices: deque[str] = deque(maxlen=_MOST_NOTICES)
        self.answers = Answers()
        self.worker_scripts: set[str] = set()
        """The request for a shared worker's script is never reported as ended."""
        self.last_request = -math.inf
        """When a script last asked its server for something."""
        self._by_last_use: list[Page] = []
        self._news: dict[str, None] = {}
        self._remarks: list[str] = []
        self._requests: dict[Request, float] = {}
        self._pending = Pending(time.monotonic)
        self._statuses: dict[Page, int] = {}
        self._arrivals: dict[Page, float] = {}
        self._watchdogs: dict[Page, asyncio.Task[None]] = {}
        self._action_seconds = max(settings.check_seconds, _LEAST_ACTION_SECONDS)
        self._has_frozen = False
        context.set_default_timeout(self._action_seconds * 1000)
        context.set_default_navigation_timeout(settings.load_seconds * 1000)
        self._listeners: list[tuple[Any, str, Callable[..., object]]] = []
        self._listen(context, page=self._opened, dialog=self._answer, request=self._requested)
        self._listen(context, response=self._responded, requestfinished=self._finished, requestfailed=self._dropped)
        _TABS_BY_CONTEXT[context] = ref(self)
        for page in context.pages:
            self._opened(page)

    async def watch(self) -> None:
        """Have each new document report its notices, and keep count of its timers. Once for a context."""
        await self.context.expose_binding("__handrailNotice", _report)
        await self.context.add_init_script(f"{_TIMERS};{watching(_ASPECTS, _NOTICES)}")

    def detach(self) -> None:
        """Leave the context and its pages to other `Tabs`."""
        for source, event, listener in self._listeners:
            source.remove_listener(event, listener)
        for watchdog in self._watchdogs.values():
            watchdog.cancel()
        self._listeners, self._watchdogs = [], {}

    @property
    def notices(self) -> list[str]:
        return [notice.text for notice in self.noticed]

    @property
    def page(self) -> Page:
        if front := next((page for page in reversed(self._by_last_use) if not page.is_closed()), None):
            return front
        raise Failed(
            _FROZEN.format(seconds=self._action_seconds) if self._has_frozen else "The page has closed its last tab."
        )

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
        self._pending.acted()
        self.noticed.clear()

    def note(self, notice: Notice | None) -> None:
        if notice:
            self.noticed.append(notice)
            self.all_notices.append(notice.text)

    def switch(self, number: int) -> None:
        if number > len(self.context.pages):
            raise Failed(f"There are only {len(self.context.pages)} tabs.")
        self._by_last_use.append(self.context.pages[number - 1])

    def tell(self, news: str) -> None:
        self._news[news] = None

    def remark(self, remark: str) -> None:
        """News that also belongs in the record of the operation."""
        self.tell(remark)
        self._remarks.append(remark)

    def take_remarks(self) -> str:
        remarks, self._remarks = self._remarks, []
        return " ".join(remarks)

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
            # A model is shown the page only once, where a recording's next move waits for its own element.
            is_for_a_model = not thoroughly and briefly_if_loaded_after == math.inf
            with suppress(Error):  # A navigation ends the wait, and then it starts again.
                await page.wait_for_load_state("domcontentloaded")
                await page.evaluate(_QUIET, quiet | {"attentive": is_for_a_model})
                is_still = page is self.page
            if (is_still or time.monotonic() > deadline) and not self._is_busy(patience, deadline):
                return

    def _is_busy(self, patience: float, deadline: float) -> bool:
        now = time.monotonic()
        for request, since in list(self._requests.items()):
            # Nobody can tell what became of a submitted form until it is answered.
            is_due = request.method != "GET" or now - since < self.settings.load_seconds
            if request.is_navigation_request() and is_due:
                return True
            if request.url in self.worker_scripts:
                self._dropped(request)
        return self._pending.is_busy(patience) and now < deadline

    def _opened(self, page: Page) -> None:
        if self._by_last_use:
            self.tell("A new tab opened, and is now in front.")
        self._by_last_use.append(page)
        self._watchdogs[page] = asyncio.create_task(self._close_if_frozen(page))
        self._listen(page, download=self._downloading, close=self._document_gone, domcontentloaded=self._document_gone)

    def _listen(self, source: Any, **listeners: Callable[..., object]) -> None:
        for event, listener in listeners.items():
            source.on(event, listener)
            self._listeners.append((source, event, listener))

    async def _close_if_frozen(self, page: Page) -> None:
        """Most calls to a page have no time limit, and only its closing ends them."""
        while not page.is_closed():
            await asyncio.sleep(_SECONDS_BETWEEN_PINGS)
            arrival = self._arrivals.get(page)
            try:
                async with asyncio.timeout(self._action_seconds):
                    await page.title()
            except Error:
                continue
            except TimeoutError:
                is_loading = any(request.is_navigation_request() for request in self._requests)
                if not is_loading and arrival == self._arrivals.get(page):
                    self._has_frozen = True
                    with suppress(Error):
                        await page.close(reason=_FROZEN.format(seconds=self._action_seconds))

    def _document_gone(self, page: Page) -> None:
        """The requests of a document that is gone are never reported as ended."""
        arrival = self._arrivals.get(page, 0)
        if page.is_closed() and (watchdog := self._watchdogs.pop(page, None)):
            watchdog.cancel()
        for request, since in list(self._requests.items()):
            with suppress(Error):
                if request.frame.page is page and (page.is_closed() or since < arrival):
                    self._dropped(request)

    async def _answer(self, dialog: Dialog) -> None:
        chosen, text = self.dialog_answer
        answer = (
            "accept" if dialog.type == "alert" else chosen or ("accept" if dialog.type == "beforeunload" else "dismiss")
        )
        self.last_dialog = dialog.message
        self.note(Notice(dialog.message[:1000]) if dialog.message.strip() else None)
        self.remark(f"A dialog ({dialog.type}) was {answer}ed. It said: {dialog.message[:1000]}")
        with suppress(Error):
            await (dialog.accept(text) if answer == "accept" else dialog.dismiss())

    def _downloading(self, download: Download) -> None:
        self.last_download = download
        self.tell(f"A download started: {download.suggested_filename}")

    def _requested(self, request: Request) -> None:
        if request.resource_type in ("xhr", "fetch"):
            self.last_request = time.monotonic()
        if request.resource_type in _SHAPES_THE_PAGE:
            self._requests[request] = time.monotonic()
            if not request.is_navigation_request():
                self._pending.began(request, request.method, request.url)

    def _responded(self, response: Response) -> None:
        is_own = response.request.resource_type in ("xhr", "fetch") and origin_or_none(response.url) in self._allowed()
        if is_own:
            self.answers.note(response.request.method, response.url, response.status)
        if is_own and response.status >= 500:
            asked = request_line(response.request.method, response.url)
            self.tell(f"A request of the page, {asked}, got the status {response.status}.")
        with suppress(Error):  # A new tab's first request has no frame yet.
            if response.request.is_navigation_request() and response.frame.parent_frame is None:
                self._statuses[response.frame.page] = response.status
                self._arrivals[response.frame.page] = time.monotonic()

    def _finished(self, request: Request) -> None:
        self._pending.answered(request)
        self._requests.pop(request, None)

    def _dropped(self, request: Request) -> None:
        self._pending.dropped(request)
        self._requests.pop(request, None)


def _report(source: dict[str, Any], reported: object) -> None:
    if tabs := _TABS_BY_CONTEXT[source["context"]]():
        tabs.note(notice_from(reported))


def origin_of_frame(frame: Frame) -> str | None:
    """A frame with no address of its own belongs to its parent."""
    if frame.url.startswith(("about:", "data:", "blob:")) or not frame.url:
        return origin_of_frame(frame.parent_frame) if frame.parent_frame else None
    return origin_or_none(frame.url)
