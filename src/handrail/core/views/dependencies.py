"""A feature's dependency checks, made when the person asks, since some start a program."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping

from handrail.core.checks import Check
from handrail.core.views.view import Fragment, Place, View, Visit

Secrets = Mapping[str, str]


async def _none() -> Secrets:
    return {}


class Dependencies(View):
    order = 10

    def __init__(
        self,
        place: Place,
        checks: Callable[[Secrets], Iterable[Check]],
        secrets: Callable[[], Awaitable[Secrets]] = _none,
    ) -> None:
        """`secrets` fetches those that only the host can see, for `checks`."""
        self.name, self.place = f"{place.name}-checks", place
        self._checks, self._secrets = checks, secrets
        self._found: list[Check] = []

    async def draw(self, visit: Visit) -> Fragment:
        return Fragment({"checks": self._found if visit.shown.get("checked") else []})

    async def act(self, visit: Visit, form: Mapping[str, str]) -> None:
        secrets = await self._secrets()
        self._found = await asyncio.to_thread(lambda: list(self._checks(secrets)))
