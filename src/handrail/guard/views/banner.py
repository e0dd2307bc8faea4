"""Above the composer: that Handrail is there, that the guard is off, and the button for `/guard undo`'s preview."""

from collections.abc import Awaitable, Callable, Mapping

from handrail.core.host import Host
from handrail.core.views import DOCK, Fragment, View, Visit
from handrail.guard.views.protection import Standing


class Banner(View):
    name, place, order = "guard-banner", DOCK, -20

    def __init__(self, host: Host, standing: Callable[[], Awaitable[Standing]], offers: dict[str, str]) -> None:
        """`offers` has the checkpoint that each conversation has asked to preview."""
        self._host, self._standing, self._offers = host, standing, offers

    async def draw(self, visit: Visit) -> Fragment:
        if not (session := visit.session):
            return Fragment({})
        setup, _ = await self._standing()
        is_off, offer = not setup.settings.enabled, self._offers.get(session.id)
        transcript = await self._host.transcript(session)
        is_blank = not (transcript.turns or transcript.command)
        return Fragment({"is_off": is_off, "offer": offer} if is_off or offer or is_blank else {}, refresh=2)

    async def act(self, visit: Visit, form: Mapping[str, str]) -> None:
        self._offers.pop(visit.conversation.id, None)
