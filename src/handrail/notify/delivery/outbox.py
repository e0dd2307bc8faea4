"""Every notice and what became of it. The repeat limit and the debounce are read off this record."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from handrail.core.language import Text
from handrail.core.support.clock import DAY, unhurried
from handrail.notify.answers.prompts import UNDO
from handrail.notify.database import Database, packed, unpacked
from handrail.notify.notices import Message, Notice

KEPT_DAYS = 7
MOST_ROWS = 20_000

_REPEATED = Text("the repeat limit has not passed", "仍在重复间隔内")
_DEBOUNCED = Text("another like it was raised a moment before", "刚刚已有同类通知")
_ANSWERED = Text("it was over before it could be sent", "发出之前已经结束")


@dataclass(frozen=True, slots=True)
class Entry:
    """A message in the outbox, for one lane."""

    id: int
    key: str
    lane: str
    created: float
    message: Message


@dataclass(frozen=True, slots=True)
class Suppression:
    time: float
    category: str
    session: str
    reason: Text


class Outbox:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def knows(self, notice: Notice) -> bool:
        return bool(await self._db.run("SELECT 1 FROM notices WHERE key = ?", notice.key))

    async def limit_on(self, notice: Notice, repeat_seconds: float, debounce_seconds: float) -> Text | None:
        now, session = self._db.clock(), notice.about.session.id
        if repeat_seconds and await self._has_arrived(session, notice.category, notice.series, now - repeat_seconds):
            return _REPEATED
        sql = """SELECT 1 FROM notices WHERE session = ? AND category = ? AND state != 'suppressed'
                 AND created > ? AND created <= ?"""
        is_close = debounce_seconds and await self._db.run(sql, session, notice.category, now - debounce_seconds, now)
        return _DEBOUNCED if is_close else None

    async def _has_arrived(self, session: str, category: str, series: str, since: float, lane: str = "") -> bool:
        """Only a notice that has arrived starts the limit. One from the future says that the clock was set back."""
        sql = """SELECT 1 FROM notices INDEXED BY notices_sent WHERE session = ? AND category = ? AND series = ?
                 AND ? IN ('', lane) AND state = 'sent' AND finished > ? AND finished <= ?"""
        return bool(await self._db.run(sql, session, category, series, lane, since, self._db.clock()))

    async def suppress(self, notice: Notice, reason: Text) -> None:
        sql = "INSERT OR IGNORE INTO notices (key, category, session, created, state, reason) VALUES (?, ?, ?, ?, ?, ?)"
        named = notice.key, notice.category, notice.about.session.id
        await self._db.run(sql, *named, self._db.clock(), "suppressed", packed(reason))

    async def add(
        self,
        notice: Notice,
        message: Message,
        lanes: Sequence[str],
        *,
        repeat_seconds: float = 0,
        token: str | None = None,
        state: str = "waiting",
    ) -> None:
        sql = """INSERT OR IGNORE INTO notices
                 (lane, key, category, session, series, repeat_seconds, created, state, message, token)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""
        named = notice.key, notice.category, notice.about.session.id, notice.series
        row = *named, repeat_seconds, self._db.clock(), state, message.packed(), token
        await self._db.run_each(sql, [(lane, *row) for lane in lanes])

    async def next(self, paused: Sequence[str]) -> Entry | None:
        """The oldest that is still worth sending, outside the lanes that are paused."""
        sql = """SELECT *, (SELECT outcome FROM prompts WHERE token = notices.token) AS outcome FROM notices
                 WHERE id = (SELECT min(id) FROM notices
                             WHERE state = 'waiting' AND lane NOT IN (SELECT value FROM json_each(?)))"""
        while rows := await self._db.run(sql, json.dumps(paused)):
            if not (reason := await self._reason_to_drop(rows[0])):
                return _entry(rows[0])
            await self.finish(rows[0]["id"], "suppressed", reason)
        return None

    async def _reason_to_drop(self, row: sqlite3.Row) -> Text | None:
        # A retry or a stall is worth knowing of only while it lasts, like a request.
        if row["outcome"]:
            return _ANSWERED
        named = row["session"], row["category"], row["series"], row["created"] - row["repeat_seconds"], row["lane"]
        return _REPEATED if row["repeat_seconds"] and await self._has_arrived(*named) else None

    async def finish(self, entry_id: int, state: str, reason: Text | None = None, card: str = "") -> None:
        sql = "UPDATE notices SET state = ?, finished = ?, reason = ?, card = ? WHERE id = ?"
        await self._db.run(sql, state, self._db.clock(), reason and packed(reason), card or None, entry_id)

    async def outdated_card(self) -> tuple[Entry, str, Text] | None:
        """One whose request has closed, with Lark's id for it and the outcome."""
        sql = """SELECT notices.*, outcome FROM notices INDEXED BY notices_with_buttons JOIN prompts USING (token)
                 WHERE card IS NOT NULL AND update_at <= ? LIMIT 1"""
        rows = await self._db.run(sql, self._db.clock())
        return (_entry(rows[0]), rows[0]["card"], unpacked(rows[0]["outcome"])) if rows else None

    async def card_updated(self, entry_id: int) -> None:
        await self._db.run("UPDATE notices SET card = NULL WHERE id = ?", entry_id)

    async def message_of(self, token: str, card: str) -> Message | None:
        sql = "SELECT * FROM notices WHERE token = ? ORDER BY card IS ? DESC, id DESC LIMIT 1"
        return next((_entry(row).message for row in await self._db.run(sql, token, card)), None)

    async def message_on(self, card: str) -> Message | None:
        """By Lark's id, for a card that still has its controls."""
        rows = await self._db.run("SELECT * FROM notices WHERE card = ?", card)
        return _entry(rows[0]).message if rows else None

    async def try_again(self) -> None:
        """Give the last day's refused notices another chance, now that something has changed."""
        sql = "UPDATE notices SET state = 'waiting' WHERE state = 'failed' AND category != 'trial' AND created > ?"
        await self._db.run(sql, self._db.clock() - DAY)

    async def counts(self) -> dict[str, int]:
        return {row[0]: row[1] for row in await self._db.run("SELECT state, count(*) FROM notices GROUP BY state")}

    async def last_sent(self) -> float:
        ((finished,),) = await self._db.run("SELECT max(finished) FROM notices WHERE state = 'sent'")
        return float(finished or 0)

    async def suppressions(self, most: int) -> list[Suppression]:
        """Newest first."""
        rows = await self._db.run("SELECT * FROM notices WHERE state = 'suppressed' ORDER BY id DESC LIMIT ?", most)
        return [Suppression(row["created"], row["category"], row["session"], unpacked(row["reason"])) for row in rows]

    async def prune(self) -> None:
        """Past the most rows, finished ones go first."""
        oldest = unhurried(self._db.clock()) - KEPT_DAYS * DAY
        await self._db.run("DELETE FROM notices WHERE created < ?", oldest)
        await self._db.run("DELETE FROM prompts WHERE created < ? AND (outcome IS NOT NULL OR host = ?)", oldest, UNDO)
        await self._db.run("DELETE FROM replies WHERE created < ?", oldest)
        await self._db.run("DELETE FROM clicks WHERE created < ?", self._db.clock() - 60)
        excess = "SELECT id FROM notices ORDER BY state = 'waiting' DESC, id DESC LIMIT -1 OFFSET ?"
        await self._db.run(f"DELETE FROM notices WHERE id IN ({excess})", MOST_ROWS)


def _entry(row: sqlite3.Row) -> Entry:
    return Entry(row["id"], row["key"], row["lane"], row["created"], Message.unpacked(row["message"]))
