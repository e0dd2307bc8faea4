"""Every step of the run, set-up and clean-up included, in the sidebar."""

import asyncio
from typing import TYPE_CHECKING

from handrail.core.views import Fragment, View, Visit
from handrail.testing.views.places import DETAIL
from handrail.testing.views.standing import RunProgress

if TYPE_CHECKING:
    from handrail.testing.feature import Testing


class Detail(View):
    name, place = "test-detail", DETAIL

    def __init__(self, testing: "Testing") -> None:
        self._testing = testing

    async def draw(self, visit: Visit) -> Fragment:
        conversation = self._testing.latest(visit.conversation)
        return Fragment({"run": conversation and await asyncio.to_thread(RunProgress, conversation)}, refresh=1)
