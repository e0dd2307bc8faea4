"""Requests that have buttons, and the way of a click from the process that receives it to the host that asked."""

import asyncio
import json
import secrets
from dataclasses import dataclass

from handrail.core.language import Text
from handrail.notify.database import Database, packed, unpacked
from handrail.notify.notices import Json

EXPIRED = Text("⌛ This is no longer open.", "⌛ 该请求已失效。")

REQUESTS, UNDO = "requests", "undo"
"""In place of a host's name, for buttons that outlive their host."""

_REPLY_SECONDS = 2.3
"""Lark waits three."""
_POLL_SECONDS = 0.02


@dataclass(frozen=True, slots=True)
class Click:
    id: int
    request: str
    fields: Json


class Prompts:
    def __init__(self, database: Database, host: str) -> None:
        self._db, self._host = database, host

    async def token_for(self, request: str) -> str:
        """Random, and the same for every card about this request."""
        sql = """INSERT INTO prompts (token, request, host, created) VALUES (?, ?, ?, ?)
                 ON CONFLICT (request, host) DO UPDATE SET host = host RETURNING token"""
        return str((await self._db.run(sql, secrets.token_urlsafe(18), request, self._host, self._db.clock()))[0][0])

    async def open_requests(self) -> set[str]:
        sql = "SELECT request FROM prompts WHERE host = ? AND outcome IS NULL"
        return {row[0] for row in await self._db.run(sql, self._host)}

    async def close(self, request: str, outcome: Text, *, by_click: bool = False) -> bool:
        """The first outcome stands. After a click the card's update waits, or the click's reply could overwrite it."""
        sql = """UPDATE prompts SET outcome = ?, update_at = ? WHERE request = ? AND host = ? AND outcome IS NULL
                 RETURNING token"""
        update_at = self._db.clock() + (3 if by_click else 0)
        return bool(await self._db.run(sql, packed(outcome), update_at, request, self._host))

    async def close_all(self, host: str) -> None:
        sql = "UPDATE prompts SET outcome = ?, update_at = 0 WHERE host = ? AND outcome IS NULL"
        await self._db.run(sql, packed(EXPIRED), host)

    async def request_of(self, token: str) -> str | None:
        """None if the token is not one of this host's."""
        rows = await self._db.run("SELECT request FROM prompts WHERE token = ? AND host = ?", token, self._host)
        return str(rows[0][0]) if rows else None

    async def outcome_of(self, token: str) -> Text | None:
        rows = await self._db.run("SELECT outcome FROM prompts WHERE token = ?", token)
        return (unpacked(rows[0][0]) if rows[0][0] else None) if rows else EXPIRED

    async def pass_on(self, token: str, fields: Json, wakeup: asyncio.Event) -> tuple[bool, Text] | None:
        """Whether the click counted, and what to tell the person. None if it was withdrawn, unseen."""
        sql = "INSERT INTO clicks (token, fields, created) VALUES (?, ?, ?) RETURNING id"
        ((click,),) = await self._db.run(sql, token, json.dumps(fields), self._db.clock())
        wakeup.set()
        deadline, result = self._db.clock() + _REPLY_SECONDS, None
        while not result and self._db.clock() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
            ((result,),) = await self._db.run("SELECT result FROM clicks WHERE id = ?", click)
        ((is_taken, result),) = await self._db.run("DELETE FROM clicks WHERE id = ? RETURNING is_taken, result", click)
        if not result:
            return (True, Text("Passed on to DSH.", "已转交给 DSH。")) if is_taken else None
        counted, text = json.loads(result)
        return counted, unpacked(text)

    async def take_clicks(self) -> list[Click]:
        """Those for this host, whose senders are still waiting."""
        sql = """UPDATE clicks SET is_taken = 1
                 WHERE NOT is_taken AND created > ? AND (SELECT host FROM prompts WHERE token = clicks.token) = ?
                 RETURNING id, (SELECT request FROM prompts WHERE token = clicks.token), fields"""
        rows = await self._db.run(sql, self._db.clock() - _REPLY_SECONDS, self._host)
        return [Click(click, request, json.loads(fields)) for click, request, fields in sorted(map(tuple, rows))]

    async def reply(self, click: Click, text: Text, *, counted: bool) -> None:
        await self._db.run("UPDATE clicks SET result = ? WHERE id = ?", json.dumps([counted, packed(text)]), click.id)
