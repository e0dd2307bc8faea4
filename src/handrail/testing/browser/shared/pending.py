"""The page's open requests, and which of them are worth waiting for."""

import re
from collections.abc import Callable, Hashable

_SECONDS_OF_A_POLL, _SECONDS_BETWEEN_POLLS = 1, 0.25


class Pending:
    """A long poll is known by being asked again as soon as it is answered, or by never being answered."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._open: dict[Hashable, tuple[str, float]] = {}
        self._just_answered: dict[str, float] = {}
        self._polls: set[str] = set()
        self._unanswered: dict[str, float] = {}
        """For how long each has been left open."""

    def began(self, request: Hashable, method: str, url: str) -> None:
        # A long number is a time or a cursor, and differs from one poll to the next.
        key, now = f"{method} {re.sub(r'[0-9]{9,}', '', url)}", self._clock()
        if key in self._just_answered and now - self._just_answered.pop(key) < _SECONDS_BETWEEN_POLLS:
            self._polls.add(key)
        self._open[request] = key, now

    def answered(self, request: Hashable) -> None:
        if request in self._open:
            key, since = self._open.pop(request)
            self._unanswered.pop(key, None)
            if self._clock() - since >= _SECONDS_OF_A_POLL:
                self._just_answered[key] = self._clock()

    def dropped(self, request: Hashable) -> None:
        self._open.pop(request, None)

    def clear(self) -> None:
        """The requests of a document that is gone are never reported as ended."""
        self._open.clear()

    def acted(self) -> None:
        """What is asked again after an action is that action's doing."""
        self._just_answered.clear()

    def is_busy(self, patience: float) -> bool:
        now = self._clock()
        for key, since in self._open.values():
            if now - since >= patience:
                self._unanswered[key] = max(now - since, self._unanswered.get(key, 0))
        return any(key not in self._polls and self._unanswered.get(key, 0) < patience for key, _ in self._open.values())
