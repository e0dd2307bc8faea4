"""In the title bar, which stays in sight while the host's own prompt hides the dock: how many requests wait."""

from handrail.core.requests.views.answering import Answering
from handrail.core.views import HEADER, SIDEBAR, Fragment, Visit


class Badge(Answering):
    name, place, order = "requests-badge", HEADER, 90

    async def draw(self, visit: Visit) -> Fragment:
        count = len(await self.store.waiting())
        return Fragment({"count": count, "sidebar": SIDEBAR} if count else {}, refresh=1)
