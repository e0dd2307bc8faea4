"""The timeline in the sidebar."""

from collections.abc import Awaitable, Callable

from handrail.core.calls import Session
from handrail.core.views import SIDEBAR, Fragment, View, Visit
from handrail.timeline.entry import Entry

_FIRST, _MOST = 8, 500


class TimelineView(View):
    name, place, order = "timeline", SIDEBAR, 20

    def __init__(self, latest: Callable[[Session, int], Awaitable[list[Entry]]]) -> None:
        self._latest = latest

    async def draw(self, visit: Visit) -> Fragment:
        most = _MOST if visit.shown.get("all") else _FIRST
        entries = await self._latest(visit.conversation, most + 1)
        return Fragment({"entries": entries[:most], "has_more": len(entries) > most}, refresh=1)
