"""First-hand evidence about DSH's storage, gathered when the person asks."""

from typing import TYPE_CHECKING

from handrail.core.views import SIDEBAR, Fragment, View, Visit
from handrail.guard.storage.inspection import InspectArgs
from handrail.guard.storage.summary import describe_split, summarise

if TYPE_CHECKING:
    from handrail.guard.feature import Guard


class StorageView(View):
    name, place, order = "storage", SIDEBAR, 40

    def __init__(self, guard: "Guard") -> None:
        self._guard = guard

    async def draw(self, visit: Visit) -> Fragment:
        if not visit.shown.get("look"):
            return Fragment({"report": None})
        report = await self._guard.storage(InspectArgs())
        sessions = describe_split(report.sessions)
        return Fragment({"report": report, "sessions": sessions, "summary": summarise(report)})
