"""A feature's dependency checks, made when the person asks, since some start a program."""

import asyncio
from collections.abc import Callable, Iterable, Mapping

from handrail.core.checks import Check
from handrail.core.views.view import Fragment, Place, View, Visit


class Dependencies(View):
    order = 10

    def __init__(self, place: Place, checks: Callable[[], Iterable[Check]]) -> None:
        self.name, self.place = f"{place.name}-checks", place
        self._checks = checks
        self._found: list[Check] = []

    async def draw(self, visit: Visit) -> Fragment:
        return Fragment({"checks": self._found if visit.shown.get("checked") else []})

    async def act(self, visit: Visit, form: Mapping[str, str]) -> None:
        self._found = await asyncio.to_thread(lambda: list(self._checks()))
