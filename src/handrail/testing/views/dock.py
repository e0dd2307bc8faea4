"""The run's progress, above the composer."""

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING

from handrail.core.views import DOCK, Fragment, View, Visit
from handrail.testing.views.standing import RunProgress

if TYPE_CHECKING:
    from handrail.testing.feature import Testing


class Dock(View):
    name, place, order = "test-progress", DOCK, 10

    def __init__(self, testing: "Testing") -> None:
        self._testing = testing

    async def draw(self, visit: Visit) -> Fragment:
        conversation = visit.session and self._testing.latest(visit.session)
        if not conversation or conversation.is_dismissed:
            return Fragment({}, refresh=1)
        return Fragment({"run": await asyncio.to_thread(RunProgress, conversation)}, refresh=1)

    async def act(self, visit: Visit, form: Mapping[str, str]) -> None:
        conversation = self._testing.latest(visit.conversation)
        if conversation and conversation.run.results.id == form.get("run"):
            if form.get("do") == "stop":
                conversation.stop()
            else:
                conversation.is_dismissed = conversation.phase == "over"
