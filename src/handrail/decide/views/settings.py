"""The settings form, which also reaches the blank conversation that the page has already opened."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from handrail.core.language import Text
from handrail.core.views import Visit
from handrail.core.views.settings import SettingsForm


@dataclass(kw_only=True)
class DecideForm(SettingsForm):
    saved: Callable[[], Awaitable[None]]

    async def act(self, visit: Visit, form: Mapping[str, str]) -> Text:
        reply = await super().act(visit, form)
        await self.saved()
        return reply
