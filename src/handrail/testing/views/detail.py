"""Every step of the run, set-up and clean-up included, in the sidebar."""

import asyncio

from handrail.core.views import Fragment, View, Visit
from handrail.testing.views.places import DETAIL
from handrail.testing.views.progress import LatestRun, RunProgress


class Detail(View):
    name, place = "test-detail", DETAIL

    def __init__(self, latest: LatestRun) -> None:
        self._latest = latest

    async def draw(self, visit: Visit) -> Fragment:
        conversation = self._latest(visit.conversation)
        return Fragment(
            {"run": conversation and await asyncio.to_thread(RunProgress, conversation.lifecycle)}, refresh=1
        )
