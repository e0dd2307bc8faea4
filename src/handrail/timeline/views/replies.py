"""The result of a command in a conversation that has had no turn, where the host's page shows none."""

from handrail.core.host import Host
from handrail.core.views import DOCK, Fragment, View, Visit


class Replies(View):
    name, place = "replies", DOCK

    def __init__(self, host: Host) -> None:
        self._host = host

    async def draw(self, visit: Visit) -> Fragment:
        reply = await self._host.hidden_reply(visit.session) if visit.session else None
        is_shown = reply and reply.id != visit.shown.get("dismissed")
        # It is asked for even when empty, since it is also where the page learns that the sidecar is down.
        return Fragment({"reply": reply} if is_shown else {}, refresh=1)
