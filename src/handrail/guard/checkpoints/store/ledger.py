"""The list of a workspace's checkpoints and turns, and which turn each checkpoint's changes belong to."""

import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from handrail.core.support.clock import Clock
from handrail.guard.checkpoints.model import ROOT, Activity, Occasion, Record, Turn
from handrail.guard.checkpoints.store.database import Database

_LAST = 2**62
_UNAUTHORED = "NOT EXISTS (SELECT 1 FROM authors WHERE checkpoint = checkpoints.id)"


@dataclass(frozen=True)
class Ledger:
    """`clock` dates checkpoints. Times that are compared with those of files come from the system's own clock."""

    database: Database
    clock: Clock

    # Checkpoints

    def add(
        self,
        occasion: Occasion,
        *,
        authors: Iterable[int] = (),
        turn: int | None = None,
        cutoff: int | None = None,
        scope: Sequence[str] = (ROOT,),
    ) -> Record:
        now = self.clock()
        added = self.database.execute(
            "INSERT INTO checkpoints VALUES (NULL, ?, ?, 0, ?, ?, ?)", (occasion, now, cutoff, turn, json.dumps(scope))
        )
        record = Record(added.lastrowid or 0, occasion, now, False, cutoff, turn, list(scope))
        self.database.execute_many("INSERT INTO authors VALUES (?, ?)", [(author, record.id) for author in authors])
        return record

    def finish(self, checkpoint: int) -> None:
        self.database.execute("UPDATE checkpoints SET finished = 1 WHERE id = ?", (checkpoint,))

    def remove(self, checkpoint: int) -> None:
        """With its changes."""
        self.database.execute("DELETE FROM checkpoints WHERE id = ?", (checkpoint,))

    def cut_off(self, checkpoint: int, cutoff: int) -> None:
        self.database.execute("UPDATE checkpoints SET cutoff = ? WHERE id = ? AND cutoff IS NULL", (cutoff, checkpoint))

    def mark_broken_off(self, undo: int) -> None:
        self.database.execute("UPDATE checkpoints SET finished = 1, cutoff = ? WHERE id = ?", (time.time_ns(), undo))

    def record(self, checkpoint: int) -> Record | None:
        return next(iter(self._records("id = ?", checkpoint)), None)

    def latest(self) -> Record:
        return self._records("id = (SELECT max(id) FROM checkpoints)")[0]

    def records(self, *occasions: Occasion) -> list[Record]:
        """Oldest first, like every list here."""
        return self._records(f"occasion IN ({', '.join('?' * len(occasions))})", *occasions)

    def unfinished(self, occasion: Occasion) -> list[Record]:
        return self._records("NOT finished AND occasion = ?", occasion)

    def pending(self) -> list[Record]:
        """The checkpoints that are ready to be finished. Sweeps come first, and leave to a `KEEP` what it names."""
        ready = "NOT finished AND occasion != 'undo' AND (occasion != 'keep' OR cutoff IS NOT NULL)"
        return sorted(self._records(ready), key=lambda record: record.occasion is Occasion.KEEP)

    # Whose they are

    def authors(self, checkpoint: int) -> list[int]:
        return [row[0] for row in self.database.execute("SELECT turn FROM authors WHERE checkpoint = ?", (checkpoint,))]

    def add_author_to_pending(self, turn: int, since: int = 0) -> None:
        sweeps = "NOT finished AND cutoff IS NULL AND occasion NOT IN ('undo', 'keep') AND id >= ?"
        self.database.execute(
            f"INSERT OR IGNORE INTO authors SELECT ?, id FROM checkpoints WHERE {sweeps}", (turn, since)
        )

    def authored_by(self, turn: int) -> list[Record]:
        own = "id IN (SELECT checkpoint FROM authors WHERE turn = ?)"
        return self._records(f"{own} AND (finished OR occasion != 'keep')", turn)

    def by_others_during(self, turn: Turn) -> list[Record]:
        """From the turn's first checkpoint, which has what changed since the turn before."""
        own = "SELECT checkpoint FROM authors WHERE turn = ?"
        condition = f"id BETWEEN ? AND ? AND occasion != 'undo' AND finished AND id NOT IN ({own})"
        return self._records(condition, turn.id, turn.end or _LAST, turn.id)

    def most_active(self) -> list[int]:
        turns = self.open_turns()
        highest = max((turn.activity for turn in turns), default=Activity.IDLE)
        return [turn.id for turn in turns if highest and turn.activity == highest]

    # Turns

    def begin_turn(self, session: str, lease: str, origin: Turn | None = None) -> int:
        now, start = time.time_ns(), self.add(Occasion.START, authors=self.most_active())
        values = (start.id, session, lease, origin.began if origin else now, now, origin and origin.id)
        self.database.execute(
            "INSERT INTO turns (id, session, lease, began, alive, origin) VALUES (?,?,?,?,?,?)", values
        )
        if origin:
            self.update_turn(start.id, title=origin.title, message=origin.message)
        return start.id

    def update_turn(self, turn: int, **values: object) -> None:
        stored = [json.dumps(value) if isinstance(value, list) else value for value in values.values()]
        self.database.execute(f"UPDATE turns SET {' = ?, '.join(values)} = ? WHERE id = ?", (*stored, turn))

    def retitle(self, session: str, title: str) -> None:
        self.database.execute("UPDATE turns SET title = ?1 WHERE session = ?2 AND title != ?1", (title, session))

    def keep_alive(self, lease: str) -> None:
        self.database.execute("UPDATE turns SET alive = ? WHERE end IS NULL AND lease = ?", (time.time_ns(), lease))

    def merge_turn(self, turn: int, into: int) -> None:
        self.database.execute("UPDATE OR IGNORE authors SET turn = ? WHERE turn = ?", (into, turn))
        self.update_turn(into, changed=None, alive=time.time_ns())
        self.remove_turn(turn)

    def remove_turn(self, turn: int) -> None:
        """With the checkpoints that no other turn needs."""
        own = [record.id for record in self._records("id IN (SELECT checkpoint FROM authors WHERE turn = ?)", turn)]
        own += [turn, *(record.id for record in self._records("turn = ?", turn))]
        self.database.execute("DELETE FROM authors WHERE turn = ?", (turn,))
        self.database.execute("DELETE FROM turns WHERE id = ?", (turn,))
        query = f"DELETE FROM checkpoints WHERE id = ? AND finished AND {_UNAUTHORED}"
        self.database.execute_many(query, [(checkpoint,) for checkpoint in own])

    def remove_strays(self) -> None:
        """Undos from before the oldest turn, and what others changed during no turn that is left."""
        during = "SELECT 1 FROM turns WHERE checkpoints.id BETWEEN turns.id AND coalesce(turns.end, checkpoints.id)"
        self.database.execute(
            f"DELETE FROM checkpoints WHERE finished AND {_UNAUTHORED} AND NOT EXISTS ({during}) "
            "AND (occasion != 'undo' OR id < (SELECT min(id) FROM turns))"
        )

    def turn(self, turn: int) -> Turn | None:
        return next(iter(self._turns("id = ?", turn)), None)

    def turns(self) -> list[Turn]:
        return self._turns("1")

    def open_turns(self) -> list[Turn]:
        return self._turns("end IS NULL")

    def uncounted_turns(self) -> list[Turn]:
        return self._turns("end IS NOT NULL AND changed IS NULL")

    def _turns(self, condition: str, *values: object) -> list[Turn]:
        rows = self.database.execute(f"SELECT * FROM turns WHERE {condition} ORDER BY id", values)
        return [
            Turn._make((*first, Activity(activity), json.loads(claims), origin, json.loads(outward), bool(timed)))
            for *first, activity, claims, origin, outward, timed in rows
        ]

    def _records(self, condition: str, *values: object) -> list[Record]:
        rows = self.database.execute(f"SELECT * FROM checkpoints WHERE {condition} ORDER BY id", values)
        return [
            Record(id_, Occasion(occasion), when, bool(finished), cutoff, turn, json.loads(scope))
            for id_, occasion, when, finished, cutoff, turn, scope in rows
        ]
