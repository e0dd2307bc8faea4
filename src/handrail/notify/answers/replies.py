"""An approver's reply to the card at the end of a turn, on its way to whichever host can open that conversation."""

import json
import re

from handrail.core.agent_control import AgentControl
from handrail.core.language import Text
from handrail.notify.database import Database
from handrail.notify.delivery.outbox import Outbox
from handrail.notify.notices import Json, Message, Notice
from handrail.notify.settings import NotifySettings

_PATIENCE_SECONDS = 60
_STALE_SECONDS = 3600
"""Lark delivers a message again for six hours, by when it may no longer be what the person wants."""
_MENTION = re.compile(r"@_user_\d+")

_NOT_TEXT = Text("Only plain text can be passed on.", "只能转交纯文本。")
_STALE = Text(
    "It arrived over an hour late. Send it again if it still holds.", "它迟到了一个多小时。如仍有效，请重新发送。"
)
_NO_HOST = Text(
    "No running DSH could open that conversation. Start `handrail web`, and send it again.",
    "没有正在运行的 DSH 能打开该对话。请启动 `handrail web` 后重新发送。",
)


class Replies:
    def __init__(self, database: Database, agents: AgentControl) -> None:
        self._db, self._agents, self._outbox = database, agents, Outbox(database)

    async def receive(self, event: Json, settings: NotifySettings) -> list[Notice]:
        """Take `im.message.receive_v1`. A stranger gets no answer."""
        reply, sender = event["message"], event["sender"]["sender_id"]["open_id"]
        card = reply.get("parent_id") or ""
        message = await self._outbox.message_on(card) or await self._outbox.message_on(reply.get("root_id") or "")
        if not (message and message.session and sender in settings.approvers_of(*message.place)):
            return []
        said = json.loads(reply["content"]).get("text", "") if reply.get("message_type") == "text" else ""
        if not (words := _MENTION.sub("", said).strip()):
            return [_refusal(message, reply["message_id"], _NOT_TEXT)]
        is_stale = self._db.clock() - int(reply["create_time"]) / 1000 > _STALE_SECONDS
        sql = "INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?) RETURNING id"
        stored = None if is_stale else json.dumps(words)
        is_new = await self._db.run(sql, reply["message_id"], message.packed(), stored, self._db.clock())
        return [_refusal(message, reply["message_id"], _STALE)] if is_new and is_stale else []

    async def deliver(self) -> list[Notice]:
        """Returns a notice for each that no host has taken in time."""
        notices = []
        for row in await self._db.run("SELECT * FROM replies WHERE words IS NOT NULL ORDER BY rowid"):
            message, is_late = Message.unpacked(row["card"]), abs(self._db.clock() - row["created"]) > _PATIENCE_SECONDS
            is_here = not is_late and await self._agents.reach(message.about.session, may_resume=True)
            sql = "UPDATE replies SET words = NULL WHERE id = ? AND words IS NOT NULL RETURNING id"
            if is_here and await self._db.run(sql, row["id"]):
                await self._agents.say(message.about.session, json.loads(row["words"]))
            elif is_late and await self._db.run(sql, row["id"]):
                notices.append(_refusal(message, row["id"], _NO_HOST))
        return notices


def _refusal(message: Message, reply_id: str, why: Text) -> Notice:
    return Notice("undelivered", message.about, reply_id, {"reason": why})
