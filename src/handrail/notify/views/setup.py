"""Setting notices up, trying them, and how they are doing."""

from collections.abc import Mapping

from handrail.core.language import Text
from handrail.core.views import Fragment, Place, View, Visit
from handrail.notify.service import NotifyService


class SetUp(View):
    name = "notify-setup"

    def __init__(self, place: Place, service: NotifyService) -> None:
        self.place, self._service = place, service

    async def draw(self, visit: Visit) -> Fragment:
        notifier, settings = await self._service.notifier(), self._service.settings()
        values: dict[str, object] = {"settings": settings, "summary": None, "pairing": None}
        if notifier and settings.is_in_use:
            from handrail.notify.status import summary

            attempt = await notifier.pairing.attempt("setup")
            # What went wrong before the last notice went out has been put right.
            sent = await notifier.outbox.last_sent()
            is_stale = attempt.state not in ("listening", "success") and attempt.began < sent
            values |= {"summary": await summary(notifier, sent), "pairing": None if is_stale else attempt}
            values["state"] = notifier.pairing.describe(attempt)
        return Fragment(values, refresh=1)

    async def act(self, visit: Visit, form: Mapping[str, str]) -> Text | None:
        from handrail.notify.commands import in_use, pair, send_trial

        notifier = await in_use(self._service)
        if form.get("do") == "pair":
            await pair(notifier, "setup", visit.language)
            return None
        return await send_trial(notifier, "", visit.language)
