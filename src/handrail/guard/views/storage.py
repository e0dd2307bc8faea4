"""First-hand evidence about DSH's storage, gathered when the person asks."""

from collections.abc import Awaitable, Callable

from handrail.core.views import SIDEBAR, Fragment, View, Visit
from handrail.guard.storage.inspection import InspectArgs
from handrail.guard.storage.report import Report
from handrail.guard.storage.summary import describe_split, summarise


class StorageView(View):
    name, place, order = "storage", SIDEBAR, 40

    def __init__(self, inspect: Callable[[InspectArgs], Awaitable[Report]]) -> None:
        self._inspect = inspect

    async def draw(self, visit: Visit) -> Fragment:
        if not visit.shown.get("look"):
            return Fragment({"report": None})
        report = await self._inspect(InspectArgs())
        sessions = describe_split(report.sessions)
        return Fragment({"report": report, "sessions": sessions, "summary": summarise(report)})
