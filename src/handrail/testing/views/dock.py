"""The run's progress, above the composer."""

import asyncio
from collections.abc import Mapping

from handrail.core.views import DOCK, Fragment, View, Visit
from handrail.testing.views.progress import LatestRun, RunProgress


class Dock(View):
    name, place, order = "test-progress", DOCK, 10

    def __init__(self, latest: LatestRun) -> None:
        self._latest = latest

    async def draw(self, visit: Visit) -> Fragment:
        conversation = visit.session and self._latest(visit.session)
        if not conversation or conversation.is_dismissed:
            return Fragment({}, refresh=1)
        return Fragment({"run": await asyncio.to_thread(RunProgress, conversation.lifecycle)}, refresh=1)

    async def act(self, visit: Visit, form: Mapping[str, str]) -> None:
        conversation = self._latest(visit.conversation)
        if conversation and conversation.run.results.id == form.get("run"):
            if form.get("do") == "stop":
                conversation.stop()
            else:
                conversation.is_dismissed = conversation.lifecycle.phase == "over"
