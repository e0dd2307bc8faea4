"""In the sidebar: all that waits in this home, and what can be overruled or withdrawn in this conversation."""

from handrail.core.requests.views.answering import Answering
from handrail.core.views import SIDEBAR, Fragment, Visit

_MOST_DENIALS = 5


class Listing(Answering):
    name, place, order = "requests", SIDEBAR, -10

    async def draw(self, visit: Visit) -> Fragment:
        store = self.store
        here = await store.in_force(visit.session.conversation) if visit.session else []
        groups = {
            "waiting": await store.waiting(),
            "allowed": [request for request in here if request.can_be_withdrawn],
            "denied": [request for request in here if request.answers and not request.is_asked][-_MOST_DENIALS:],
        }
        return Fragment({**groups, "now": store.clock()}, refresh=1)
