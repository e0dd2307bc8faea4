"""What one instance's pages have requested and logged."""

from collections import deque
from collections.abc import Callable
from typing import Any

from playwright.async_api import BrowserContext, ConsoleMessage, Request, Response, WebError

from handrail.testing.engine.origins import origin_or_none

_MOST_KEPT = 30
_ONLY_READ = ("GET", "HEAD", "OPTIONS")


class Traffic:
    def __init__(self, context: BrowserContext) -> None:
        self.console: deque[str] = deque(maxlen=_MOST_KEPT)
        self.failures: deque[str] = deque(maxlen=_MOST_KEPT)
        self.refusals: set[str] = set()
        """The addresses that asked for a sign-in, with a 401."""
        self.unanswered: dict[Request, None] = {}
        self.origins: set[str] = set()
        """Those of its documents, each of which may have stored something."""
        self.has_lasting_effects = False
        """It has left something in the context that cannot be cleared."""
        self._context = context
        self._listeners: dict[Any, Callable[..., None]] = {
            "console": self._logged,
            "weberror": self._thrown,
            "request": self._requested,
            "response": self._responded,
            "requestfailed": self._failed,
            "page": self._note_lasting_effect,
            "serviceworker": self._note_lasting_effect,
            "download": self._note_lasting_effect,
        }
        for event, listener in self._listeners.items():
            context.on(event, listener)

    def detach(self) -> None:
        for event, listener in self._listeners.items():
            self._context.remove_listener(event, listener)

    @property
    def awaits_a_write(self) -> bool:
        return any(request.method not in _ONLY_READ for request in self.unanswered)

    @property
    def troubled_requests(self) -> list[str]:
        waiting = [_line(request, "no answer yet") for request in self.unanswered]
        return [*self.failures, *waiting[-_MOST_KEPT:]]

    def _logged(self, message: ConsoleMessage) -> None:
        # Chromium logs each failed request too, without its address.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.console.append(message.text)

    def _thrown(self, thrown: WebError) -> None:
        self.console.append(thrown.error.stack or thrown.error.message)

    def _requested(self, request: Request) -> None:
        self.unanswered[request] = None
        if request.is_navigation_request() and (origin := origin_or_none(request.url)):
            self.origins.add(origin)
        # Chromium remembers a password that was given in an address.
        self.has_lasting_effects |= "@" in request.url.partition("//")[2].partition("/")[0]

    def _responded(self, response: Response) -> None:
        self.unanswered.pop(response.request, None)
        if response.status >= 400:
            self.failures.append(_line(response.request, response.status))
        if response.status == 401:
            self.refusals.add(response.url.partition("?")[0])

    def _failed(self, request: Request) -> None:
        self.unanswered.pop(request, None)
        if request.failure != "net::ERR_ABORTED":  # The page no longer wanted it.
            self.failures.append(_line(request, request.failure))

    def _note_lasting_effect(self, _: object) -> None:
        self.has_lasting_effects = True


def _line(request: Request, outcome: object) -> str:
    return f"{request.method} {request.url} → {outcome}"
