"""Setting Lark up by scanning a QR code."""

import asyncio
from collections.abc import Mapping

from handrail.core.errors import UserError
from handrail.core.language import Language, Text
from handrail.core.views import Fragment, Place, View, Visit
from handrail.notify.service import NotifyService


class Scan(View):
    name, order = "notify-scan", -1

    def __init__(self, place: Place, service: NotifyService) -> None:
        self.place, self._service = place, service
        self._attempt: asyncio.Task[object] | None = None
        self._code: dict[str, str] = {}
        self._result: tuple[str, Text] | None = None

    async def draw(self, visit: Visit) -> Fragment:
        has_app = bool(self._service.settings().app_id)
        values = {"is_busy": self._is_busy, "code": self._code, "result": self._result, "has_app": has_app}
        return Fragment({} if has_app and not (self._result or self._is_busy) else values, refresh=1)

    async def act(self, visit: Visit, form: Mapping[str, str]) -> None:
        if form.get("do") == "cancel" and self._attempt:
            self._attempt.cancel()
            await asyncio.wait([self._attempt])
        elif form.get("do") == "scan" and not self._is_busy:
            self._result, self._attempt = None, self._service.tasks.start(self._scan(visit.language))

    @property
    def _is_busy(self) -> bool:
        return bool(self._attempt and not self._attempt.done())

    async def _scan(self, language: Language) -> None:
        from handrail.notify.scanning import qr_code, set_up

        def show(link: str) -> None:
            self._code = {"link": link, "picture": qr_code(link).svg_data_uri(scale=3, light="white")}

        try:
            self._result = "good", await set_up(self._service.home, self._service.host, language, show)
            self._service.start_if_in_use()
        except UserError as error:
            self._result = "bad", error.text
        except Exception as error:  # Nobody awaits this task, so the page is the only place to say it.
            self._result = "bad", Text.plain(str(error))
        finally:
            self._code = {}
