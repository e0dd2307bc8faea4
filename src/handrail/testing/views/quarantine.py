"""The quarantine in testing's settings, and its release."""

import asyncio
import time
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.views import Fragment, View, Visit
from handrail.testing.inputs import workspace_file
from handrail.testing.settings import STORE, read_settings
from handrail.testing.store.quarantine import RunRegistry, Statement
from handrail.testing.views.places import SETTINGS

_CLEAR = Text("Testing is not quarantined.", "测试环境没有被隔离。")
_UNCONFIRMED = Text(
    "Nothing was released. Tick the box, or name a statement.", "未解除隔离。请勾选确认框，或填写解除声明文件。"
)
_RELEASED = Text("Released. Record: {record}", "已解除隔离。记录：{record}")


class QuarantineView(View):
    name, place = "quarantine", SETTINGS

    def __init__(self, home: Path) -> None:
        self._home = home
        self._registry = RunRegistry(home / STORE)

    async def draw(self, visit: Visit) -> Fragment:
        if not (quarantine := await asyncio.to_thread(self._registry.quarantine)):
            return Fragment({}, refresh=3)
        age = time.time() - datetime.fromisoformat(quarantine.since).timestamp()
        is_old = age > read_settings(self._home).cleanup_seconds
        values = {"quarantine": quarantine, "run": Path(quarantine.folder).name, "age": age, "is_old": is_old}
        return Fragment(values, refresh=1)

    async def act(self, visit: Visit, form: Mapping[str, str]) -> Text:
        return await asyncio.to_thread(self._release, visit, form)

    def _release(self, visit: Visit, form: Mapping[str, str]) -> Text:
        if not (quarantine := self._registry.quarantine()):
            raise UserError(_CLEAR)
        named = form.get("statement", "").strip()
        statement = Statement.read(workspace_file(Path(visit.conversation.workspace), named)) if named else None
        if not (statement or form.get("confirmed") == "true"):
            raise UserError(_UNCONFIRMED)
        shown = quarantine.model_copy(update={"since": form.get("since", "")})
        return _RELEASED.format(record=self._registry.release(shown, statement))
