"""Learning a chat and its person from one message, which must hold a code that was shown on this machine."""

import asyncio
import json
import re
import secrets
import unicodedata
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from handrail.core.language import Language, Text
from handrail.core.support.settings import editing, validated
from handrail.notify.database import Database
from handrail.notify.notices import Json
from handrail.notify.settings import NotifySettings

Purpose = Literal["setup", "route"]
PURPOSES: tuple[Purpose, ...] = ("setup", "route")

_CLOCK_SKEW = 300

_STATES = {
    "idle": Text("idle", "空闲"),
    "listening": Text(
        "listening. Within {seconds} s, send {code} to the bot in Feishu or Lark. In a group, @-mention it.",
        "正在监听。请在 {seconds} 秒内在飞书或 Lark 中向机器人发送 {code}。在群里需要 @ 机器人。",
    ),
    "success": Text("success", "成功"),
    "cancelled": Text("failed: DSH stopped while it was listening", "失败：监听期间 DSH 已停止"),
    "late": Text(
        "failed: the code did not arrive. Next: in the app's console, subscribe to im.message.receive_v1 over the long "
        "connection, add the scopes im:message.p2p_msg:readonly and im:message.group_at_msg:readonly, and publish",
        "失败：没有收到配对码。下一步：在应用后台以长连接方式订阅 im.message.receive_v1，"
        "开通 im:message.p2p_msg:readonly 和 im:message.group_at_msg:readonly 权限，然后发布版本",
    ),
}


@dataclass(frozen=True, slots=True)
class Attempt:
    state: str = "idle"
    code: str = ""
    began: float = 0
    deadline: float = 0
    host: str = ""
    language: Language = "en"
    path: str = ""
    title: str = ""


class Pairing:
    """Its state is in the database, since the message may reach another process."""

    def __init__(self, database: Database, settings_file: Path, host: str) -> None:
        self._db, self._file, self._host = database, settings_file, host

    async def attempt(self, purpose: Purpose) -> Attempt:
        attempt = Attempt(**await self._db.fact(purpose) or {})
        is_late = attempt.state == "listening" and self._db.clock() > attempt.deadline
        return replace(attempt, state="late") if is_late else attempt

    def describe(self, attempt: Attempt) -> Text:
        return _STATES[attempt.state].format(code=attempt.code, seconds=round(attempt.deadline - self._db.clock()))

    async def begin(self, purpose: Purpose, seconds: float, language: Language, path: str, title: str) -> Attempt:
        code, now = f"{secrets.randbelow(10**8):08}", self._db.clock()
        attempt = Attempt("listening", code, now, now + seconds, self._host, language, path, title)
        await self._db.note(purpose, asdict(attempt))
        return attempt

    async def receive(self, event: Json) -> Attempt | None:
        """Take `im.message.receive_v1`. Returns the attempt that it completes."""
        message, sender = event["message"], event["sender"]["sender_id"]["open_id"]
        words = json.loads(message["content"]).get("text", "") if message.get("message_type") == "text" else ""
        numbers = re.findall(r"\d+", unicodedata.normalize("NFKC", words))
        for purpose in PURPOSES:
            attempt = await self.attempt(purpose)
            is_new = int(message["create_time"]) / 1000 > attempt.began - _CLOCK_SKEW
            if attempt.state == "listening" and is_new and attempt.code in numbers:
                await asyncio.to_thread(self._save, attempt, {"chatId": message["chat_id"], "userId": sender})
                await self._db.note(purpose, asdict(replace(attempt, state="success", code="")))
                return attempt
        return None

    async def cancel(self) -> None:
        for purpose in PURPOSES:
            attempt = await self.attempt(purpose)
            if attempt.state == "listening" and attempt.host == self._host:
                await self._db.note(purpose, asdict(Attempt("cancelled")))

    def _save(self, attempt: Attempt, addressee: Json) -> None:
        with editing(self._file) as stored:
            if attempt.path:
                routes = stored.get("routes", [])
                others = [route for route in routes if not _is_replaced(route, attempt)]
                stored["routes"] = [*others, {"title": attempt.title, "path": attempt.path, **addressee}]
            else:
                stored.update(addressee)
            validated(NotifySettings, stored, self._file)


def _is_replaced(route: Json, attempt: Attempt) -> bool:
    """A route for another folder of the same name stays."""
    return bool(route["path"] == attempt.path if route.get("path") else route.get("title") == attempt.title)
