"""Above the composer: what waits in this conversation, and how much waits in others."""

from handrail.core.requests.views.answering import Answering
from handrail.core.views import DOCK, SIDEBAR, Fragment, Visit


class Dock(Answering):
    name, place, order = "requests-dock", DOCK, -10

    async def draw(self, visit: Visit) -> Fragment:
        waiting = await self.store.waiting()
        conversation = visit.session and visit.session.conversation
        here = [request for request in waiting if request.session.conversation == conversation]
        values = {"here": here, "elsewhere": len(waiting) - len(here), "sidebar": SIDEBAR}
        return Fragment(values | {"now": self.store.clock()} if waiting else {}, refresh=1)
