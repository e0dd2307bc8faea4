"""The title bar's way into Handrail's sidebar."""

from handrail.core.views import HEADER, SIDEBAR, Fragment, View, Visit


class Opener(View):
    name, place, order = "opener", HEADER, 100

    async def draw(self, visit: Visit) -> Fragment:
        return Fragment({"place": SIDEBAR})
