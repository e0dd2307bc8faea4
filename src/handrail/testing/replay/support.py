"""What exported tests share. Each gets a copy, with the source of what this imports from Handrail."""

import json
import os
import random
import re
import string
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, urljoin, urlsplit  # noqa: F401

import httpx2
import pytest
from playwright.sync_api import Browser, Dialog, Download, Error, Locator, Page, Request, Response, sync_playwright

from handrail.testing.assertions.audit import can_fail
from handrail.testing.assertions.comparison import Comparison
from handrail.testing.assertions.numerals import amount_of
from handrail.testing.assertions.values import Incomparable, Unproven, as_json
from handrail.testing.browser.shared.answers import Answers, Excuse
from handrail.testing.browser.shared.columns import in_column
from handrail.testing.browser.shared.gestures import Gesture, typing
from handrail.testing.browser.shared.leftovers import Leftovers
from handrail.testing.browser.shared.notices import Notice, errors_among, notice_from, of_a_notice, watching
from handrail.testing.browser.shared.pending import Pending
from handrail.testing.browser.shared.spelling import ATTRIBUTE, TEXTS, as_a_part
from handrail.testing.plan.generated import Generated

BASE_URL = ""
BROWSER = ""
CHECK_SECONDS = 5.0
LOAD_SECONDS = 30.0
AUDITS = True
OPEN_SHADOW_ROOTS = ""
SURROUNDINGS = ""
ASPECTS = ""
NOTICES = ""
OPAQUE = ""
WHOLE_PAGE = ""
COLUMNS = ""
SNAPSHOT = ""
RESTORE = ""
WIDGETS = ""
QUIET = ""
ERRORS = ""
UNDRAWN = ""


def do(gesture: Gesture) -> None:
    result = None
    with suppress(StopIteration):
        while True:
            result = gesture.send(result)


class App:
    """One test's browser context and HTTP client."""

    def __init__(self, browser: Callable[[], Browser]) -> None:
        self.origin = BASE_URL
        self.http = httpx2.Client(timeout=LOAD_SECONDS, mounts={"all://localhost": None, "all://127.0.0.1": None})
        self.answer: str | bool | None = None
        """The text with which to accept a confirm or prompt dialog, or False to stay on a page that asks."""
        self.dialog: str | None = None
        self.download: Download | None = None
        self.noticed: list[Notice] = []
        """The toasts, alerts and dialogs that have appeared since the last action."""
        self.generated = Generated()
        self.has_written = False
        """Whether there may be anything to clean up."""
        self._browser, self._status, self._answers = browser, 200, Answers()
        self._earlier: list[tuple[str, str, str, list[str]]] = []
        self._is_a_copy = False
        self._pages: list[Page] = []
        self._pending, self._leftovers = Pending(time.monotonic), Leftovers()
        self._made_up: dict[str, str] = {}

    @property
    def page(self) -> Page:
        """The tab in front."""
        if not self._pages:
            context = self._browser().new_context(viewport={"width": 1280, "height": 800})
            context.set_default_timeout(LOAD_SECONDS * 1000)
            context.add_init_script(OPEN_SHADOW_ROOTS)
            context.expose_function("__handrailNotice", lambda it: self.noticed.extend(filter(None, [notice_from(it)])))
            context.add_init_script(watching(ASPECTS, NOTICES))
            context.on("page", self._opened)
            context.on("dialog", self._answer)
            context.on("request", self._requested)
            context.on("response", self._responded)
            context.on("requestfinished", self._pending.answered)
            context.on("requestfailed", self._pending.dropped)
            context.new_page()
        return next(page for page in reversed(self._pages) if not page.is_closed())

    @property
    def notices(self) -> list[str]:
        self.page.wait_for_timeout(0)  # Notices arrive only while Playwright is being waited for.
        return [notice.text for notice in self.noticed]

    def toast(self, kind: str, text: str = "", role: str = "") -> str:
        assert self.notices
        kept = of_a_notice(self.noticed, kind, text, role)
        assert kept is not None, "no such notice has appeared"
        return kept

    def type(self, element: Locator, text: str) -> None:
        do(typing(element, text, (element.get_attribute("type") or "").lower()))

    def errors(self, **target: Any) -> list[str]:
        scopes = [self.one(**target)] if target else [frame.locator("html") for frame in self.page.frames]
        shown = [text for scope in scopes for text in scope.evaluate(f"({ERRORS})({ASPECTS})")]
        return shown + errors_among(self.noticed)

    def texts(self, **target: Any) -> list[str]:
        return [text.strip() for element in self.all(**target) for text in element.evaluate_all(TEXTS)]

    def undrawn(self, within: str = "", **target: Any) -> set[str]:
        """The ends at which a virtual list has more items."""
        target |= {"holding": "", "index": None}
        lists = [self.one(css=within)] if within else [item.locator("xpath=..") for item in self.all(**target)[:1]]
        return {end for items in lists for end in items.evaluate(UNDRAWN)}

    def count_before(self, names: list[str], typed: str, listed_at: Collection[str] = ()) -> None:
        for path in listed_at if any(self._leftovers.is_about_to_type(name, typed) for name in names) else ():
            url, status = urljoin(self.page.url, path), self._status
            with self.page.context.new_page() as page:
                page.goto(url)
                self.settle(range(600), before_absence=True)
                self._leftovers.note(names, page.url, self._text(), "")
            self._status = status
        self._leftovers.note(names, self.page.url, self._text(), typed)

    def is_left_over(self, name: str) -> bool:
        return self._leftovers.explain(name, self.page.url, self._text())

    def switch(self, tab: int) -> None:
        self._pages.append(self.page.context.pages[tab - 1])

    def open(self, address: str) -> None:
        self._forget_outcomes()
        try:
            self.page.goto(self.url(address))
        except Error as error:
            if "Download is starting" not in error.message:
                raise

    def act(self, **target: Any) -> Any:
        """The element, or else the page, for an action that may change the application."""
        subject = self.one(**target) if target else self.page
        self._forget_outcomes()
        self.has_written = True
        return subject

    def url(self, address: str) -> str:
        is_whole = "://" in address.partition("?")[0] or address.startswith(self.origin)
        return address if is_whole else self._joined(address)

    def made_up(self, name: str, shape: str) -> str:
        """A password that the case leaves to the tester."""
        alphabets = {"a": string.ascii_lowercase, "A": string.ascii_uppercase, "9": string.digits, "!": "!#%+-=?@_"}
        return self._made_up.setdefault(name, "".join(random.choice(alphabets.get(part, part)) for part in shape))

    def all(self, index: int | None = None, among: int | None = None, within: str = "", **target: Any) -> list[Locator]:
        """Every match, in any frame."""
        scopes = [self.one(css=within)] if within else self.page.frames
        found = [match for scope in scopes for match in self._matches(scope, **target)]
        assert among in (None, len(found)), f"{len(found)} elements match {target}"
        return found if index is None else found[index : index + 1 or None]

    def one(self, **target: Any) -> Locator:
        def look() -> Locator:
            found = self.all(**target)
            assert len(found) == 1, f"{len(found)} elements match {target}"
            return found[0]

        element: Locator = self.eventually(look)
        return element

    def shown(self, notices: str = "", **target: Any) -> bool:
        text = target.get("holding") or target.get("text", "")
        if notices and (is_noticed := any(map(as_a_part(text).search, self.notices))) | (notices == "only"):
            return is_noticed
        found = self.all(**target)
        assert text or "name" in target or not any(one.evaluate(WHOLE_PAGE) for one in found), "it is the whole page"
        return any(not text or one.evaluate_all(OPAQUE) == 0 for one in found)

    def aspect(self, element: Locator, name: str) -> Any:
        value = element.evaluate(ASPECTS, name)
        assert value is not None, f"the element has no {name}"
        return value

    def enabled(self, element: Locator) -> bool:
        return element.is_enabled() and not element.evaluate(ASPECTS, "deaf")

    def remember(self, afresh: bool = False, blank: bool = False) -> None:
        """The page before an action, on which an inferred check's evidence must not hold yet."""
        page, self._earlier = self.page, [] if afresh else self._earlier
        if blank:
            self._earlier = [("about:blank", "", "", ['""'])]
            return
        with suppress(Error):
            documents = [frame.evaluate(SNAPSHOT) for frame in page.frames]
            self._earlier.append((page.url, page.title(), self._language(), documents))

    def is_new(self, look: Callable[[], Any], seen: dict[str, Any]) -> bool:
        pages, notices, values = self._pages, self.noticed, dict(seen)
        try:
            for url, title, language, documents in reversed(self._earlier):
                with self._browser().new_context(viewport=pages[0].viewport_size) as context:
                    context.route("**/*", lambda route: route.fulfill(body="", content_type="text/html"))
                    (copy := context.new_page()).goto(url)
                    copy.evaluate("title => { document.title = title }", title)
                    copy.evaluate("lang => { document.documentElement.lang = lang }", language)
                    copy.evaluate(RESTORE, documents)
                    self._pages, self.noticed, self._is_a_copy = [copy], [], True
                    look()
        except (AssertionError, Incomparable):
            return True
        finally:
            self._pages, self.noticed, self._is_a_copy = pages, notices, False
            seen.update(values)
        return False

    def number(self, element: Locator, which: int, decimal_comma: bool) -> Any:
        text = element.inner_text() or element.evaluate("field => String(field.value ?? '')")
        return amount_of(text, self._language(), which=which, decimal_comma=decimal_comma).number

    def holds(
        self, actual: Any, comparison: Comparison, expected: Any, *, on_a_page: bool = False, is_size: bool = False
    ) -> bool:
        """What a replay cannot decide does not hold either."""
        comparison = replace(comparison, language=self._language() if on_a_page else "")
        with suppress(Incomparable, Unproven):
            if comparison.judge(actual, expected).holds:
                return not AUDITS or can_fail(comparison, actual, expected, is_size=is_size)
        return False

    def eventually(self, look: Callable[[], Any]) -> Any:
        deadline = time.monotonic() + CHECK_SECONDS
        while time.monotonic() < deadline and not self._is_a_copy:
            with suppress(AssertionError, Incomparable, Error):
                return look()
            self.page.wait_for_timeout(100)
        return look()

    def settle(
        self, allowed: Collection[int] = (), before_absence: bool = False, excuse: Excuse = "", least: int = 400
    ) -> None:
        """Nothing is there on a page that is still loading, or on an error page."""
        self.page.wait_for_timeout(min(2, CHECK_SECONDS) * 1000 if before_absence else 0)
        patience = LOAD_SECONDS if before_absence else CHECK_SECONDS
        deadline, is_still = time.monotonic() + patience, False
        while (not is_still or self._pending.is_busy(patience)) and time.monotonic() < deadline:
            is_still = False
            with suppress(Error):  # A navigation ends the wait, and then it starts again.
                was_idle = not self._pending.is_busy(patience)
                self.page.wait_for_load_state(timeout=patience * 1000)
                self.page.evaluate(QUIET, {"quiet": 400 if before_absence else 50, "most": 1000})
                is_still = was_idle
        status, least = (
            (max(self._status, self._answers.error(excuse)), least) if before_absence else (self._status, 500)
        )
        assert status in allowed or status < least, f"status {status}"

    def attribute(self, element: Locator, name: str) -> Any:
        return element.evaluate(ATTRIBUTE, name)

    def upload(self, element: Locator, files: list[str]) -> None:
        if element.get_attribute("type") == "file":
            element.set_input_files(files)
            return
        with self.page.expect_file_chooser() as chooser:
            element.click()
        chooser.value.set_files(files)

    def value(self, element: Locator) -> Any:
        is_box = element.evaluate("box => /^(checkbox|radio|switch)$/.test(box.role || box.type)")
        return element.is_checked() if is_box else element.input_value()

    def path(self, address: str | None) -> str:
        assert address is not None
        return urlsplit(urljoin(self.page.url, address)).path

    def request(self, method: str, address: str, cookies: str = "none", **options: Any) -> dict[str, Any]:
        auth, started = options.pop("auth", None), time.monotonic()
        request = self.http.build_request(method, self.url(address), **options)
        if cookies == "browser":
            jar = self.page.context.cookies(str(request.url))
            request.headers["cookie"] = "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in jar)
        elif cookies == "none" and "cookie" not in map(str.lower, options.get("headers", ())):
            request.headers.pop("cookie", None)
        had_written = self.has_written
        self.has_written |= method not in ("GET", "HEAD", "OPTIONS")
        reply = self.http.send(request, auth=auth)
        self.has_written = had_written if reply.is_client_error else self.has_written
        body = as_json(reply.text.removeprefix("\ufeff"))
        text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False, separators=(",", ":"))
        milliseconds = (time.monotonic() - started) * 1000
        return {
            "status": reply.status_code,
            "headers": dict(reply.headers),
            "body": body,
            "text": text,
            "ms": milliseconds,
        }

    def close(self) -> None:
        self.http.close()
        for page in self._pages[:1]:
            page.context.close()

    def _language(self) -> str:
        return self.page.locator("html").first.get_attribute("lang") or ""

    def _text(self) -> str:
        return "\n".join(text for frame in self.page.frames for text in frame.locator("body").all_inner_texts())

    def _joined(self, address: str) -> str:
        whole, base = urljoin(self.origin, address), self.origin.rstrip("/")
        return whole if re.match(rf"{re.escape(base)}(?:[/?#]|$)", whole) else f"{base}/{address.lstrip('/')}"

    def _forget_outcomes(self) -> None:
        """What an earlier action caused must not be taken for the next one's."""
        self.dialog, self.download = None, None
        self._answers.forget()
        self._pending.acted()
        self.noticed.clear()

    def _matches(
        self, scope: Any, beside: str = "", holding: str = "", hidden: bool = False, column: str = "", **way: Any
    ) -> list[Locator]:
        said = way.get("name") or way.get("text")
        said = as_a_part(said) if said and way.get("partial") else said
        if heading := re.fullmatch(r"h(\d)", way.get("role", "")):
            found = scope.get_by_role("heading", level=int(heading[1]), name=said, exact=True)
        elif "role" in way:
            found = scope.get_by_role(way["role"], name=said, exact=True)
        else:
            found = scope.locator(way["css"]) if "css" in way else scope.get_by_text(said, exact=True)
        columns = found.evaluate_all(COLUMNS) if column else []
        groups = in_column(scope, found, column, columns) if columns else [found]
        assert groups, f"there is no column {column}"
        groups = [group.get_by_text(as_a_part(holding)) if holding else group for group in groups]
        groups = [group if hidden else group.filter(visible=True) for group in groups]
        if not (beside or way.get("apart_from")):
            return [match for group in groups for match in group.all()]
        return [
            group.nth(n)
            for group in groups
            for n, around in enumerate(group.evaluate_all(SURROUNDINGS))
            if " ".join(beside.split()) in ("", *around["texts"])
            and {*around["texts"], *around["own"]}.isdisjoint(way.get("apart_from", ()))
        ]

    def _opened(self, page: Page) -> None:
        self._pages.append(page)
        page.on("download", lambda download: setattr(self, "download", download))

    def _answer(self, dialog: Dialog) -> None:
        is_passed = dialog.type == "alert" or (dialog.type == "beforeunload" and self.answer is None)
        answer = "" if is_passed else self.answer
        self.answer, self.dialog = None, dialog.message
        self.noticed.append(Notice(dialog.message))
        dialog.accept(answer) if isinstance(answer, str) else dialog.dismiss()

    def _requested(self, request: Request) -> None:
        if request.resource_type in ("document", "xhr", "fetch"):
            self._pending.began(request, request.method, request.url)

    def _responded(self, response: Response) -> None:
        request = response.request
        if request.resource_type in ("xhr", "fetch"):
            self._answers.note(request.method, request.url, response.status)
        with suppress(Error):
            if request.is_navigation_request() and not request.frame.parent_frame:
                self._status = response.status
                self._pending.clear()


@pytest.fixture(scope="module")
def chromium() -> Iterator[Callable[[], Browser]]:
    """Started by the first test that needs it."""
    started: list[Any] = []

    def browser() -> Browser:
        if not started:
            started.append(sync_playwright().start())
            program = os.environ.get("BROWSER_PATH") or (BROWSER if Path(BROWSER).is_file() else None)
            started.append(started[0].chromium.launch(executable_path=program))
        running: Browser = started[1]
        return running

    yield browser
    for playwright in started[:1]:
        playwright.stop()


@pytest.fixture
def app(chromium: Callable[[], Browser]) -> Iterator[App]:
    yield (opened := App(chromium))
    opened.close()
