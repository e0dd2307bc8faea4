"""The hosts that use a home, and the turns that each has open, so that a crash can be told afterwards."""

import json
from dataclasses import asdict

from handrail.core.calls import Session
from handrail.core.events import TurnEnded, TurnStarted
from handrail.core.support.processes import is_alive
from handrail.notify.database import Database
from handrail.notify.notices import About, Notice


class Hosts:
    def __init__(self, database: Database, host: str) -> None:
        self._db, self._host = database, host

    async def join(self, now: float) -> float:
        """Since when this host has been followed, by this sidecar or an earlier one."""
        sql = "INSERT INTO hosts VALUES (?, ?) ON CONFLICT (host) DO UPDATE SET host = host RETURNING since"
        return float((await self._db.run(sql, self._host, now))[0][0])

    async def hear(self, event: TurnStarted | TurnEnded, about: About) -> None:
        if isinstance(event, TurnEnded):
            await self._db.run("DELETE FROM turns WHERE session = ? AND host = ?", event.session.id, self._host)
        elif not event.session.is_subagent:
            row = event.session.id, self._host, event.turn, json.dumps(asdict(about))
            await self._db.run("INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?)", *row)

    async def describe(self, about: About) -> None:
        """A session gets its title after its first turn has begun."""
        await self._db.run("UPDATE turns SET about = ? WHERE session = ?", json.dumps(asdict(about)), about.session.id)

    async def dead(self) -> list[str]:
        return [host for (host,) in await self._db.run("SELECT host FROM hosts") if not is_alive(host)]

    async def left_open(self, host: str) -> list[Notice]:
        rows = await self._db.run("SELECT turn, about FROM turns WHERE host = ?", host)
        return [Notice("stop:interrupted", _about(about), str(turn), {"turn": turn}) for turn, about in rows]

    async def forget(self, host: str) -> None:
        await self._db.run("DELETE FROM turns WHERE host = ?", host)
        await self._db.run("DELETE FROM hosts WHERE host = ?", host)


def _about(stored: str) -> About:
    fields = json.loads(stored)
    return About(**{**fields, "session": Session(**fields["session"])})
