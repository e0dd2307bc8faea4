"""A feature's dependency checks, made when the person asks, since some start a program."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping

from handrail.core.checks import Check
from handrail.core.views.view import Fragment, Place, View, Visit

Secrets = Mapping[str, str]


async def _no_secrets() -> Secrets:
    return {}


async def _no_probe() -> Iterable[Check]:
    return ()


class Dependencies(View):
    order = 10

    def __init__(
        self,
        place: Place,
        checks: Callable[[Secrets], Iterable[Check]],
        secrets: Callable[[], Awaitable[Secrets]] = _no_secrets,
        probe: Callable[[], Awaitable[Iterable[Check]]] = _no_probe,
    ) -> None:
        """`secrets` fetches those that only the host can see, for `checks`. `probe` asks a service itself."""
        self.name, self.place = f"{place.name}-checks", place
        self._checks, self._secrets, self._probe = checks, secrets, probe
        self._found: list[Check] = []
        self._time = 0.0

    async def draw(self, visit: Visit) -> Fragment:
        return Fragment({"checks": self._found if visit.shown.get("checked") else [], "time": self._time})

    async def act(self, visit: Visit, form: Mapping[str, str]) -> None:
        secrets = await self._secrets()
        found = await asyncio.to_thread(lambda: list(self._checks(secrets)))
        self._found = list({check.name: check for check in (*found, *await self._probe())}.values())
        self._time = time.time()
