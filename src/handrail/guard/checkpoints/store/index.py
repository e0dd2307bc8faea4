"""The tree as it was last seen, and the changes that led to it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from os import fsdecode, fsencode
from typing import Any

from handrail.guard.checkpoints.model import ABSENT, Change, Entry, Kind, State
from handrail.guard.checkpoints.store.database import Database

_KINDS = tuple(Kind)
_LAST = 2**62
_NESTED = "folder >= ? AND folder < ?"


@dataclass(frozen=True)
class Index:
    database: Database

    def entry(self, path: str) -> Entry:
        query = "SELECT kind, mode, digest, stamp, seen FROM entries WHERE folder = ? AND name = ?"
        row = self.database.execute(query, _key(path)).fetchone()
        return Entry(_state(row), row[3], row[4]) if row else Entry()

    def stamps(self, folder: str) -> dict[str, bytes | None]:
        """Every known name in the folder."""
        rows = self.database.execute("SELECT name, stamp FROM entries WHERE folder = ?", (fsencode(folder),))
        return {fsdecode(name): stamp for name, stamp in rows}

    def deepest_below(self, folder: str, at_most: int) -> list[str]:
        """Paths below the folder, each before its parent."""
        select = "SELECT folder, name FROM entries WHERE {} ORDER BY folder DESC LIMIT ?"
        rows = self.database.execute(select.format(_NESTED), (*_nested(folder), at_most)).fetchall()
        rows = rows or self.database.execute(select.format("folder = ?"), (fsencode(folder), at_most)).fetchall()
        return [_path(*row) for row in rows]

    def count(self) -> int:
        return self.database.number("SELECT entries FROM totals")

    def uncovered(self, examples: int) -> list[tuple[Kind, int, list[str]]]:
        """For each reason, how many paths it applies to and the first few."""
        counts = self.database.execute("SELECT kind, count(*) FROM entries WHERE kind >= 4 GROUP BY kind").fetchall()
        first = "SELECT folder, name FROM entries WHERE kind >= 4 AND kind = ? LIMIT ?"
        return [
            (Kind(kind), count, [_path(*row) for row in self.database.execute(first, (kind, examples))])
            for kind, count in counts
        ]

    def lacks_anything_below(self, folder: str) -> bool:
        """Whether something that no tool can make again is not covered."""
        query = f"SELECT 1 FROM entries WHERE kind >= 4 AND kind != ? AND (folder = ? OR {_NESTED})"
        return bool(self.database.number(query, Kind.REGENERABLE, fsencode(folder), *_nested(folder)))

    def put(self, path: str, entry: Entry) -> None:
        if entry.state == ABSENT:
            self.database.execute("DELETE FROM entries WHERE folder = ? AND name = ?", _key(path))
            return
        self.database.execute(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (folder, name) DO UPDATE SET "
            "(kind, mode, digest, stamp, seen) = "
            "(excluded.kind, excluded.mode, excluded.digest, excluded.stamp, excluded.seen)",
            (*_key(path), *entry.state, entry.stamp, entry.seen),
        )

    def log(self, checkpoint: int, change: Change) -> None:
        self.database.execute(
            "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (checkpoint, path) DO UPDATE SET "
            "(new_kind, new_mode, new_digest) = (excluded.new_kind, excluded.new_mode, excluded.new_digest)",
            (checkpoint, fsencode(change.path), *change.before, *change.after),
        )

    def changes_of(self, checkpoint: int) -> list[Change]:
        return [*_net(self.database.execute("SELECT * FROM changes WHERE checkpoint = ?", (checkpoint,)))]

    def count_changes_of(self, checkpoint: int) -> int:
        return self.database.number("SELECT count(*) FROM changes WHERE checkpoint = ?", checkpoint)

    def changes_between(self, start: int, end: int | None) -> Iterator[Change]:
        """How the tree at `end`, or as last seen, differs from the tree at `start`."""
        query = (
            "SELECT * FROM changes WHERE checkpoint IN "
            "(SELECT id FROM checkpoints WHERE id > ? AND id <= ? AND occasion != 'undo') ORDER BY path, checkpoint"
        )
        return _net(self.database.execute(query, (start, end or _LAST)))

    def count_changes_between(self, start: int, end: int | None) -> int:
        """A turn that only made or removed a cache does not count as one that changed files."""
        trivial = (Kind.ABSENT, Kind.REGENERABLE)
        changes = self.changes_between(start, end)
        return sum(change.before.kind not in trivial or change.after.kind not in trivial for change in changes)

    def hand_over(self, checkpoint: int, heir: int) -> None:
        """Make one checkpoint's changes part of the next one's, which frees the versions between the two."""
        for change in self.changes_of(checkpoint):
            key = (heir, fsencode(change.path))
            later = self.database.execute("SELECT * FROM changes WHERE checkpoint = ? AND path = ?", key).fetchone()
            self.database.execute("DELETE FROM changes WHERE checkpoint = ? AND path = ?", key)
            self.log(heir, change._replace(after=_state(later[5:])) if later else change)
        self.database.execute("DELETE FROM changes WHERE checkpoint = ?", (checkpoint,))

    def forget_changes_through(self, checkpoint: int) -> None:
        self.database.execute("DELETE FROM changes WHERE checkpoint <= ?", (checkpoint,))


def _net(rows: Iterable[Any]) -> Iterator[Change]:
    """One change for each path, from rows in the order of path and time."""
    for path, group in groupby(rows, itemgetter(1)):
        steps = list(group)
        before, after = _state(steps[0][2:]), _state(steps[-1][5:])
        # What is unknown at both ends was touched in between.
        if before != after or after.kind is Kind.UNKNOWN:
            yield Change(fsdecode(path), before, after)


def _state(row: Any) -> State:
    return State(_KINDS[row[0]], row[1], row[2]) if row[0] else ABSENT


def _key(path: str) -> tuple[bytes, bytes]:
    folder, _, name = fsencode(path).rpartition(b"/")
    return folder, name


def _path(folder: bytes, name: bytes) -> str:
    return fsdecode(folder + b"/" + name if folder else name)


def _nested(folder: str) -> tuple[bytes, bytes]:
    """The bounds of all that starts with `folder/`. The digit zero is the character after the slash."""
    return fsencode(folder) + b"/", fsencode(folder) + b"0"
