"""The timeline in the sidebar."""

from handrail.core.views import SIDEBAR, Fragment, View, Visit
from handrail.timeline.feature import Timeline

_FIRST, _MOST = 8, 500


class TimelineView(View):
    name, place, order = "timeline", SIDEBAR, 20

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    async def draw(self, visit: Visit) -> Fragment:
        most = _MOST if visit.shown.get("all") else _FIRST
        entries = await self._timeline.latest(visit.conversation, most + 1)
        return Fragment({"entries": entries[:most], "has_more": len(entries) > most}, refresh=1)
