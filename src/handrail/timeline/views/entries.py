"""The list of turns in the sidebar."""

from collections.abc import Awaitable, Callable, Sequence

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.host import Host
from handrail.core.support.masking import mask
from handrail.core.transcript import UndoPoint
from handrail.core.views import SIDEBAR, Fragment, View, Visit
from handrail.timeline.entry import Entry
from handrail.timeline.turns import turns_of

_FIRST_TURNS, _FIRST_ENTRIES, _MOST = 5, 12, 500


class TimelineView(View):
    name, place, order = "timeline", SIDEBAR, 20

    def __init__(
        self,
        host: Host,
        latest: Callable[[Session, int], Awaitable[list[Entry]]],
        undo_points: Callable[[Session], Awaitable[Sequence[UndoPoint]]],
    ) -> None:
        self._host, self._latest, self._undo_points = host, latest, undo_points

    async def draw(self, visit: Visit) -> Fragment:
        session, shows_all = visit.conversation, bool(visit.shown.get("all"))
        most_turns, most_entries = (_MOST, _MOST) if shows_all else (_FIRST_TURNS, _FIRST_ENTRIES)
        entries = await self._latest(session, most_entries + 1)
        try:
            points = [point for point in await self._undo_points(session) if point.changed or point.kind == "call"]
            problem = None
        except UserError as error:
            points, problem = [], error.text
        own = [point for point in points if point.conversation in (session.conversation, "")]
        turns = turns_of((await self._host.transcript(session)).turns, entries[:most_entries], own)
        has_more = len(turns) > most_turns or len(entries) > most_entries
        if len(entries) > most_entries:  # An older turn would seem to have had nothing stopped.
            turns = [turn for turn in turns if turn.entries or turn.time > entries[most_entries].time]
        values = {
            "turns": turns[:most_turns],
            "has_more": has_more,
            "others": [point for point in points if point not in own and point.kind != "call"],
            "problem": problem,
            "mask": mask,
        }
        return Fragment(values, refresh=2 if shows_all else 1)
