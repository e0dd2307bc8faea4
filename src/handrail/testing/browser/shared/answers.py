"""The page's own requests that failed, and whether they leave a reading in doubt."""

import re
from typing import Literal
from urllib.parse import urlsplit

Excuse = Literal["", "item", "old item"]
"""An item's request asks about one of several things, such as a row's state, and the others were answered."""


def excuse_for(kind: str, *, is_checked: bool) -> Excuse:
    """A failed item may be left out of its list. That explains nothing which is found, and is no doing of the action
    if it failed before."""
    return "old item" if is_checked and kind in ("visible", "count", "texts") else "item"


class Answers:
    """Since the last action."""

    def __init__(self) -> None:
        self._failed: dict[tuple[str, str], int] = {}
        self._failed_before: set[tuple[str, str]] = set()
        self._answered: set[tuple[str, str]] = set()

    def note(self, method: str, url: str, status: int) -> None:
        if status >= 500:
            self._failed[method, url] = status
        elif status < 400 and method == "GET":
            self._answered.add((method, url))

    def forget(self) -> None:
        self._failed_before.update(self._failed)
        self._failed, self._answered = {}, set()

    def error(self, excuse: Excuse = "") -> int:
        """The status of a failure that is not excused, or 0."""
        return self.failure(excuse)[0]

    def failure(self, excuse: Excuse = "") -> tuple[int, str]:
        """That status with its request."""
        failed = ((status, key) for key, status in self._failed.items() if not self._is_excused(key, excuse))
        return max(((status, request_line(*key)) for status, key in failed), default=(0, ""))

    def _is_excused(self, request: tuple[str, str], excuse: Excuse) -> bool:
        if not excuse or (excuse == "old item" and request not in self._failed_before):
            return False
        method, path = request[0], urlsplit(request[1]).path
        others = {urlsplit(url).path for its_method, url in self._answered if its_method == method} - {path}
        return _without_ids(path) in map(_without_ids, others)


def request_line(method: str, url: str) -> str:
    """Without the query, which may hold a key."""
    return f"{method} {urlsplit(url).path[:150]}"


def _without_ids(path: str) -> str:
    return re.sub(r"/(?:\d+|[\da-f-]{24,})(?=/|$)", "/*", path)
