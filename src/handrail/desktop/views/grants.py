"""A conversation's grants with what is left of them, its zones, and the stop button."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from handrail.core.language import Text
from handrail.core.views import SIDEBAR, Fragment, View, Visit
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.grants import MODES
from handrail.desktop.input.devices import Station

if TYPE_CHECKING:
    from handrail.desktop.feature import Desktop

_BUTTONS = ("stop", "resume", *(f"{verb} {mode}" for verb in ("authorize", "revoke") for mode in MODES))


class GrantsView(View):
    name, place, order = "grants", SIDEBAR, 10

    def __init__(self, desktop: "Desktop", authority: Authority, station: Station) -> None:
        self._desktop = desktop
        self._authority = authority
        self._station = station

    async def draw(self, visit: Visit) -> Fragment:
        authority, session = self._authority, visit.conversation
        policy = authority.policy(session)
        values = {
            "now": authority.clock(),
            "grants": [
                (mode, authority.grants.of(session, mode), authority.grants.terms(mode, None, None)) for mode in MODES
            ],
            "halt": authority.halt.details if authority.halt else None,
            "problem": authority.problem,
            "station": self._station,
            "zones": policy.chosen,
            "delete_mode": policy.delete_mode,
        }
        return Fragment(values, refresh=1)

    async def act(self, visit: Visit, form: Mapping[str, str]) -> Text | None:
        if form.get("do") not in _BUTTONS:
            return await super().act(visit, form)
        await self._desktop.obey(visit.conversation, form["do"], "sidebar")
        return None
