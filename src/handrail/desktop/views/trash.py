"""What the desktop's tools have deleted or overwritten, and putting it back."""

import asyncio
import os
from collections.abc import Mapping
from datetime import datetime

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.events import Noted
from handrail.core.language import Text
from handrail.core.views import SIDEBAR, Fragment, View, Visit
from handrail.desktop.access.authority import Authority
from handrail.desktop.refusals import as_refusals

_MOST = 50

_GONE = Text("It is no longer in the trash.", "它已不在回收站中。")
_TAKEN = Text(
    "Nothing was restored: something else is at {path} now. Move that away first.",
    "未恢复：{path} 现在已有其他内容。请先把它移走。",
)
_RESTORED = Text("{path} was restored from the trash.", "已从回收站恢复 {path}。")


class TrashView(View):
    name, place, order = "trash", SIDEBAR, 35

    def __init__(self, authority: Authority) -> None:
        self._authority = authority

    async def draw(self, visit: Visit) -> Fragment:
        """Every item's record is read, so only when the person asks."""
        most = visit.shown.get("most", "")
        items = await asyncio.to_thread(self._held) if most.isdecimal() else None
        return Fragment({"items": items and items[: int(most)], "total": len(items or ()), "step": _MOST})

    async def act(self, visit: Visit, form: Mapping[str, str]) -> Text:
        with as_refusals():
            return await asyncio.to_thread(self._restore, visit.conversation, form.get("item", ""))

    def _held(self) -> list[tuple[float, str, str]]:
        held = (item for item in self._authority.trash.items() if item.is_held)
        found = ((datetime.fromisoformat(it.meta["deletedAt"]).timestamp(), it.id, it.original_path) for it in held)
        return sorted(found, reverse=True)

    def _restore(self, session: Session, id: str) -> Text:
        authority = self._authority
        path = (item := authority.trash.find(id)).original_path
        if not item.is_held:
            raise UserError(_GONE)
        if os.path.lexists(path):
            raise UserError(_TAKEN.format(path=path))
        authority.trash.restore(item, path)
        authority.audit.write(session, "fs", "restore_path", source="sidebar", trashId=id, path=path)
        authority.tell(Noted(session, restored := _RESTORED.format(path=path)))
        return restored
