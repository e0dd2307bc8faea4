"""Clicks on cards: who may make them, and where each goes."""

import asyncio
from dataclasses import dataclass

from handrail.core.language import Language, Text, system_language
from handrail.notify.answers.prompts import EXPIRED, Prompts
from handrail.notify.answers.request_cards import RequestCards
from handrail.notify.answers.undo_cards import UndoCards
from handrail.notify.delivery.outbox import Outbox
from handrail.notify.lark.cards import card
from handrail.notify.notices import Json, Message
from handrail.notify.settings import NotifySettings

_NOT_YOURS = Text("You are not one of this DSH's approvers.", "你不在此 DSH 的审批人名单中。")
_NO_HOST = Text("DSH did not respond, so nothing was done. Try again.", "DSH 没有响应，未执行任何操作。请重试。")
_ALREADY = Text("Nothing was done. {outcome}", "未执行任何操作。{outcome}")


@dataclass(frozen=True)
class Clicks:
    outbox: Outbox
    prompts: Prompts
    requests: RequestCards
    undos: UndoCards
    wakeup: asyncio.Event

    async def receive(self, event: Json, settings: NotifySettings) -> Json:
        """The reply to `card.action.trigger`, which always has a toast."""
        action, clicker = event.get("action") or {}, (event.get("operator") or {}).get("open_id")
        value = action["value"] if isinstance(action.get("value"), dict) else {}
        token, card_id = str(value.get("token")), str((event.get("context") or {}).get("open_message_id"))
        if not (message := await self.outbox.message_of(token, card_id)):
            return _toast("warning", EXPIRED, system_language())
        if clicker not in settings.approvers_of(*message.place):
            return _toast("error", _NOT_YOURS, message.language)
        if outcome := await self.prompts.outcome_of(token):
            counted, said = False, _ALREADY.format(outcome=outcome)
        else:
            counted, said = await self._act(
                token, {**(action.get("form_value") or {}), **value, "by": clicker}, message
            )
            outcome = await self.prompts.outcome_of(token)
        reply = _toast("success" if counted else "warning", said, message.language)
        if outcome:
            reply["card"] = {"type": "raw", "data": card(message, outcome=outcome.of(message.language))}
        return reply

    async def _act(self, token: str, fields: Json, message: Message) -> tuple[bool, Text]:
        do = fields.get("do")
        if not (message.is_whole or do in ("deny", "stop", "preview")):
            return False, _NO_HOST
        if code := await self.requests.prompts.request_of(token):
            return await self.requests.click(code, do, fields["by"])
        if name := await self.undos.prompts.request_of(token):
            return await self.undos.click(name, do, message)
        return await self.prompts.pass_on(token, fields, self.wakeup) or (False, _NO_HOST)


def _toast(kind: str, text: Text, language: Language) -> Json:
    return {"toast": {"type": kind, "content": text.of(language).partition("\n")[0]}}
