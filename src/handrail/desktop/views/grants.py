"""A conversation's grants with what is left of them, its zones, and the stop button."""

from collections.abc import Awaitable, Callable, Mapping

from handrail.core.calls import Session
from handrail.core.language import Text
from handrail.core.views import SIDEBAR, Fragment, View, Visit
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.grants import MODES
from handrail.desktop.input.devices import Devices

RunCommand = Callable[[Session, str], Awaitable[Text]]
"""Carries out a line as if it had been typed after `/desktop-hand`."""

_BUTTONS = ("stop", "resume", *(f"{verb} {mode}" for verb in ("authorize", "revoke") for mode in MODES))


class GrantsView(View):
    name, place, order = "grants", SIDEBAR, 30

    def __init__(self, authority: Authority, devices: Devices, run_command: RunCommand) -> None:
        self._authority = authority
        self._devices = devices
        self._run_command = run_command

    async def draw(self, visit: Visit) -> Fragment:
        authority, session = self._authority, visit.conversation
        policy = authority.policy(session)
        grants = {mode: authority.grants.of(session, mode) for mode in MODES}
        values = {
            "now": authority.clock(),
            "grants": [(mode, grant, authority.grants.terms(mode, None, None)) for mode, grant in grants.items()],
            "is_granted": any(grants.values()),
            "stopped": authority.emergency_stop.details if authority.emergency_stop else None,
            "problem": authority.problem,
            "devices": self._devices,
            "zones": policy.chosen,
            "delete_mode": policy.delete_mode,
        }
        return Fragment(values, refresh=1)

    async def act(self, visit: Visit, form: Mapping[str, str]) -> Text | None:
        if form.get("do") not in _BUTTONS:
            return await super().act(visit, form)
        await self._run_command(visit.conversation, form["do"])
        return None
