"""Telling an item that a test has made from one of the same name that an earlier run left."""

from collections.abc import Collection
from urllib.parse import urlsplit

from handrail.testing.browser.shared.spelling import as_a_part


class Leftovers:
    def __init__(self) -> None:
        self._counts: dict[tuple[str, str], int] = {}
        """How often each page showed each name before the test typed it."""
        self._typed: set[str] = set()

    def note(self, names: Collection[str], url: str, shown: str, typing: str) -> None:
        """Before an action. `shown` is the page's text, and `typing` what the action is about to type."""
        for name in set(names) - self._typed:
            self._counts[name, _page_of(url)] = _count(name, shown)
            if _count(name, typing):
                self._typed.add(name)

    def has_counted(self, name: str, url: str) -> bool:
        return name not in self._typed or (name, _page_of(url)) in self._counts

    def is_about_to_type(self, name: str, typing: str) -> bool:
        return name not in self._typed and bool(_count(name, typing))

    def explain(self, name: str, url: str, shown: str) -> bool:
        """Whether the page showed it just as often before."""
        return name in self._typed and 0 < _count(name, shown) <= self._counts.get((name, _page_of(url)), 0)


def _count(name: str, text: str) -> int:
    return len(as_a_part(name).findall(text)) if name.strip() else 0


def _page_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.netloc}{parts.path}#{parts.fragment.partition('?')[0]}"
