"""Whether the person is protected, read from the settings that are really in force."""

import asyncio
from collections.abc import Awaitable, Callable

from handrail.core.calls import Session
from handrail.core.language import Text
from handrail.core.views import SIDEBAR, Fragment, View, Visit
from handrail.core.views.paths import one_path
from handrail.guard.setup import Setup

Standing = tuple[Setup, Text | None]
"""The setup in force, with a warning if the settings file is not valid."""


class Protection(View):
    name, place, order = "protection", SIDEBAR, -20

    def __init__(
        self, standing: Callable[[], Awaitable[Standing]], workspace: Callable[[Session], Awaitable[str]]
    ) -> None:
        self._standing, self._workspace = standing, workspace

    async def draw(self, visit: Visit) -> Fragment:
        setup, warning = await self._standing()
        paths, coverage = setup.settings.protected_paths, None
        workspace = await self._workspace(visit.conversation)
        if visit.shown.get("coverage"):
            coverage = await asyncio.to_thread(setup.checkpoints.status, workspace)
        useless = await asyncio.to_thread(lambda: {path: why for path in paths if (why := one_path(path))})
        values = {"settings": setup.settings, "warning": warning, "useless": useless, "coverage": coverage}
        faults = {"journal_fault": setup.journal.fault, "undo_fault": setup.checkpoints.fault(workspace)}
        return Fragment(values | faults, refresh=3)
