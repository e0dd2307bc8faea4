"""The run in the title bar, which stays when an approval or a review hides the dock."""

from handrail.core.views import HEADER, Fragment, View, Visit
from handrail.testing.views.progress import LatestRun


class Header(View):
    name, place = "test-header", HEADER

    def __init__(self, latest: LatestRun) -> None:
        self._latest = latest

    async def draw(self, visit: Visit) -> Fragment:
        conversation = visit.session and self._latest(visit.session)
        if not conversation:
            return Fragment({}, refresh=1)
        run = conversation.run
        has_picture = run.settings.live_view and run.camera and run.camera.frame
        return Fragment({"id": run.results.id, "has_picture": has_picture}, refresh=1)
