"""Undo from the card at the end of a turn: one press sends a preview, and a press on that carries it out."""

import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.support.tasks import Background
from handrail.core.undoer import Undoer
from handrail.notify.answers.prompts import EXPIRED, UNDO, Prompts
from handrail.notify.database import Database
from handrail.notify.notices import Message, Notice

_COMING = Text("The preview is on its way.", "预览即将发出。")
_CONFIRMED = Text("↩️ Confirmed from Lark. The result follows.", "↩️ 已在飞书中确认，结果随后发出。")


class UndoCards:
    """Lark waits three seconds for the reply to a click, so the work comes after it, with a card of its own."""

    def __init__(self, database: Database, undoer: Undoer, send: Callable[[Sequence[Notice]], Awaitable[None]]) -> None:
        self.prompts = Prompts(database, UNDO)
        self.tasks = Background()
        self._undoer, self._send = undoer, send

    async def click(self, name: str, do: object, message: Message) -> tuple[bool, Text]:
        """Whether it counted, and what to tell the person."""
        if do == "preview" and not message.plan:
            self.tasks.start(self._follow(message))
            return True, _COMING
        if do == "undo" and message.plan and await self.prompts.close(name, _CONFIRMED, by_click=True):
            self.tasks.start(self._follow(message))
            return True, _CONFIRMED
        return False, EXPIRED

    async def _follow(self, message: Message) -> None:
        about = message.about
        notice = Notice("undone", about, secrets.token_hex(8))
        try:
            if message.plan:
                text = await self._undoer.confirm(about.session, message.checkpoint, message.plan)
            else:
                offer = await self._undoer.offer(about.session, message.checkpoint)
                text, checkpoint = offer.preview, message.checkpoint if offer.fingerprint else ""
                notice = replace(notice, category="undo", checkpoint=checkpoint, plan=offer.fingerprint)
        except (UserError, OSError) as error:
            text = error.text if isinstance(error, UserError) else Text.plain(str(error))
            notice = replace(notice, category="not undone")
        await self._send([replace(notice, values={"report": text})])
