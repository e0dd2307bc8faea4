"""A home's requests on the disk. Each change of state is one statement, so of two answers exactly one counts."""

import asyncio
import json
import secrets
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.places import OWN_FOLDER
from handrail.core.requests.model import Answer, Place, Repeat, Request, Shown, State
from handrail.core.support.clock import DAY, Clock, unhurried
from handrail.core.verdicts import Subject

if TYPE_CHECKING:
    from handrail.core.support.database import SharedDatabase

VERSION = 1
MOST_OPEN = 100
"""In one conversation. Denials that can be overruled are counted apart."""
KEPT_DAYS = 7
STANDING_DAYS = 30

_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"
_CODE_LENGTH = 6
_SECONDS_TO_ACT = 600
"""A yes that comes at the last moment lasts at least this long."""
_CLOCK_SKEW = 300
_IN_TIME = f"(created - {_CLOCK_SKEW} <= ?1 AND ?1 < expires)"
"""A request that is dated in the future counts as expired: the clock was set back, so its age is unknown."""
_STANDS = f"(is_standing AND created - {_CLOCK_SKEW} <= ?1 AND ?1 < created + {STANDING_DAYS * DAY})"
_STATES: dict[Answer, State] = {"once": "allowed", "conversation": "allowed", "deny": "denied", "stop": "stopped"}

_UNUSABLE = Text("Requests cannot be stored in {file}: {error}", "无法将请求保存到 {file}：{error}")
_NO_SUCH_CODE = Text(
    "There is no such code here. `/guard requests` and `handrail requests` list what waits.",
    "这里没有这个代码。`/guard requests` 和 `handrail requests` 可列出等待中的请求。",
)
_NOTHING_DONE = Text("Nothing was done. {why}", "未执行任何操作。{why}")
_ONLY_ONCE = Text(
    "This call's targets cannot be named in advance, so it can only be allowed once.",
    "无法事先确定此调用的目标，因此只能允许一次。",
)
_NO_YES = Text(
    "No approval of this request is in force. To refuse one that still waits, use `deny`.",
    "该请求目前没有生效中的批准。要拒绝仍在等待的请求，请用 `deny`。",
)


class StoreError(UserError):
    """The file cannot be used, as on a full disk."""


class RequestStore:
    """It makes no file, and loads no SQLite, until there is a request. Every statement has the time as `?1`."""

    def __init__(self, home: Path, clock: Clock) -> None:
        self.file, self.clock = home / OWN_FOLDER / f"requests.v{VERSION}.sqlite3", clock
        self._database: SharedDatabase | None = None
        self._opening = asyncio.Lock()

    # Reading

    async def get(self, code: str, conversation: str | None = None) -> Request:
        found = await self._select("code = ?2", code.strip().lower().encode(errors="replace").decode())
        if not found or conversation not in (None, found[0].session.conversation):
            raise UserError(_NO_SUCH_CODE)
        return found[0]

    async def waiting(self) -> list[Request]:
        """Oldest first, like every list here."""
        return await self._select(f"state = 'open' AND is_asked AND {_IN_TIME}")

    async def in_force(self, conversation: str | None = None) -> list[Request]:
        """All that can still be answered or withdrawn."""
        live = f"(state IN ('open', 'allowed') AND {_IN_TIME}) OR {_STANDS}"
        return await self._select(f"({live}) AND (?2 IS NULL OR conversation = ?2)", conversation)

    async def about(self, key: str) -> Request | None:
        """The one that is open for this call, or that allows it."""
        found = await self._select(f"key = ?2 AND state IN ('open', 'allowed') AND {_IN_TIME}", key)
        return found[-1] if found else None

    async def standing(self, conversation: str) -> set[Subject]:
        found = await self._select(f"{_STANDS} AND conversation = ?2", conversation)
        return {subject for request in found for subject in request.shown.subjects}

    async def due(self) -> list[Request]:
        return await self._select(f"is_due AND {_IN_TIME}")

    # The person's side

    async def answer(self, code: str, answer: Answer, place: Place, person: str = "") -> Request:
        """Raises `UserError` unless this is the answer that counts."""
        request = await self.get(code)
        if answer == "conversation" and not request.shown.subjects:
            raise UserError(_NOTHING_DONE.format(why=_ONLY_ONCE))
        changes = "state = ?3, place = ?4, person = ?5, is_standing = ?6, is_due = 1, expires = max(expires, ?1 + ?7)"
        values = _STATES[answer], place, person, answer == "conversation", _SECONDS_TO_ACT
        if answered := await self._update(request, changes, f"state = 'open' AND {_IN_TIME}", *values, durably=True):
            return answered
        raise UserError(_NOTHING_DONE.format(why=(await self.get(code)).outcome))

    async def withdraw(self, code: str) -> Request:
        """Take back a yes for the conversation, or one that no call has used yet."""
        changes = "state = 'withdrawn', is_standing = 0, is_due = 0"
        is_yes = f"(is_standing OR (state = 'allowed' AND {_IN_TIME}))"
        if withdrawn := await self._update(await self.get(code), changes, is_yes, durably=True):
            return withdrawn
        raise UserError(_NOTHING_DONE.format(why=_NO_YES))

    # The gate's side

    async def add(self, draft: Request) -> Request | None:
        """With a code of its own. None if the conversation has too many."""
        fixed = {"session": asdict(draft.session), "shown": asdict(draft.shown), "repeat": asdict(draft.repeat)}
        body = json.dumps({**fixed, "terms": sorted(draft.terms)})
        code = "".join(secrets.choice(_ALPHABET) for _ in range(_CODE_LENGTH))
        sql = f"""INSERT INTO requests (code, conversation, is_asked, key, body, created, expires, keeper)
                  SELECT ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9
                  WHERE (SELECT count(*) FROM requests WHERE state = 'open' AND conversation = ?3 AND is_asked = ?4
                         AND {_IN_TIME}) < {MOST_OPEN} RETURNING code"""
        row = code, draft.session.conversation, draft.is_asked, draft.key, body, draft.created, draft.expires
        return replace(draft, code=code) if await self._run(sql, *row, draft.keeper) else None

    async def hold(self, request: Request, seconds: float, keeper: str) -> Request:
        """Record how long the call is held from now, and by which process. 0 ends the hold."""
        changes = "held_until = ?3, keeper = ?4"
        return await self._update(request, changes, "1", seconds and self.clock() + seconds, keeper) or request

    async def spend(self, request: Request) -> bool:
        """True for one caller only. It is on the disk before the call runs, so no crash lets it run twice."""
        is_yes = f"state = 'allowed' AND {_IN_TIME}"
        return bool(await self._update(request, "state = 'used', is_due = 0", is_yes, durably=True))

    async def refund(self, request: Request) -> None:
        """Make a used yes valid again, since its call failed without changing anything."""
        await self._update(request, "state = 'allowed'", "state = 'used'")

    async def close_as(self, request: Request, state: State) -> Request | None:
        """For one that is open, or whose yes is still unused."""
        return await self._update(request, "state = ?3, is_due = 0", "state IN ('open', 'allowed')", state)

    async def hand_over(self, request: Request, keeper: str) -> Request | None:
        """None if another process has taken it since it was read."""
        return await self._update(request, "keeper = ?3", "is_due AND keeper = ?4", keeper, request.keeper)

    async def mark_delivered(self, request: Request) -> None:
        await self._update(request, "is_due = 0", "1")

    async def prune(self) -> None:
        """Record what has expired, so that setting the clock back cannot revive it, and delete old requests."""
        if self._exists:
            late = f"state IN ('open', 'allowed') AND NOT {_IN_TIME}"
            await self._run(f"UPDATE requests SET state = 'expired', is_due = 0 WHERE {late}")
            await self._run(f"UPDATE requests SET is_standing = 0 WHERE is_standing AND NOT {_STANDS}")
            old = "NOT is_standing AND expires < min(?1, ?2)"
            await self._run(f"DELETE FROM requests WHERE {old}", unhurried(self.clock()) - KEPT_DAYS * DAY)

    async def close(self) -> None:
        if database := self._database:
            self._database = None
            await database.close()

    @property
    def _exists(self) -> bool:
        return bool(self._database) or self.file.exists()

    async def _select(self, condition: str, *values: object) -> list[Request]:
        sql = f"SELECT *, {_IN_TIME} AS is_in_time FROM requests WHERE {condition} ORDER BY created, rowid"
        return [*map(_request, await self._run(sql, *values))] if self._exists else []

    async def _update(
        self, request: Request, changes: str, condition: str, *values: object, durably: bool = False
    ) -> Request | None:
        sql = f"UPDATE requests SET {changes} WHERE code = ?2 AND {condition} RETURNING *, {_IN_TIME} AS is_in_time"
        return next(map(_request, await self._run(sql, request.code, *values, durably=durably)), None)

    async def _run(self, sql: str, *values: object, durably: bool = False) -> list[Any]:
        import sqlite3

        from handrail.core.support.database import SharedDatabase

        try:
            async with self._opening:
                schema = Path(__file__).with_name("schema.sql")
                self._database = self._database or await asyncio.to_thread(SharedDatabase, self.file, schema)
            return await (self._database.run_durably if durably else self._database.run)(sql, self.clock(), *values)
        except (OSError, sqlite3.Error) as error:
            raise StoreError(_UNUSABLE.format(file=self.file, error=error)) from None


def _request(row: Any) -> Request:
    body = json.loads(row["body"])
    shown = body["shown"]
    typed = {"question": Text(**shown["question"]), "subjects": tuple(Subject(*pair) for pair in shown["subjects"])}
    plain = ("code", "key", "created", "expires", "place", "person", "held_until", "keeper")
    return Request(
        session=Session(**body["session"]),
        shown=Shown(**shown | typed),
        repeat=Repeat(**body["repeat"]),
        terms=frozenset(body["terms"]),
        is_asked=bool(row["is_asked"]),
        is_standing=bool(row["is_standing"]),
        state="expired" if row["state"] in ("open", "allowed") and not row["is_in_time"] else row["state"],
        **{name: row[name] for name in plain},
    )
