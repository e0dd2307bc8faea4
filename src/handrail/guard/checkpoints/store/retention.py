"""Keeping the store within its caps."""

import shutil
import time
from enum import Enum

from handrail.core.support.clock import DAY, unhurried
from handrail.guard.checkpoints.model import SHELVED, Change, Kind, Occasion, Turn
from handrail.guard.checkpoints.settings import MIB
from handrail.guard.checkpoints.store import shelf
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.checkpoints.store.index import Logged

_MARGIN = 100 * MIB
"""Covers what the database can grow between two measurements through writes that ask the quota for no room."""
_LOW_DISK = 5 * shelf.DISK_RESERVE


class Share(float, Enum):
    """How much of a workspace's allowance each use may fill, so that the more important always finds room."""

    NEWLY_COVERED = 0.6
    HISTORY = 0.7
    TURNS = 1.0

    def of(self, archive: Archive) -> float:
        return self.value * archive.settings.max_store_bytes / 2


class Quota:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._measured = float("-inf")
        self._granted = 0
        self._size = self._others = 0
        self._free = 0
        self._evictable = True

    def allows(self, size: int, share: Share) -> bool:
        """Whether that many more bytes may be stored. Idle workspaces make way, the longest idle first."""
        cap = self._archive.settings.max_store_bytes
        if time.monotonic() - self._measured > 1 or self._granted > cap / 100:
            self._measure()
        is_ample = self._size + self._granted + size < share.of(self._archive) - _MARGIN
        needed = (self._size + self._granted if is_ample else self._archive.database.size()) + size
        if needed > share.of(self._archive):
            return False
        while needed + self._others > cap:
            if not (self._evictable and self._archive.store.evict_oldest()):
                self._evictable = False
                return False
            self._measure()
        if self._free - self._granted - size < shelf.DISK_RESERVE:
            return False
        self._granted += size
        return True

    def _measure(self) -> None:
        folder = self._archive.lease.folder
        self._others = self._archive.store.size_without(folder)
        self._size = self._archive.database.size()
        self._free = shutil.disk_usage(folder).free
        self._measured, self._granted, self._evictable = time.monotonic(), 0, True


def prune(archive: Archive) -> None:
    """Drop what is too old, too many or too large. Running turns and the last that changed files always stay."""
    settings, ledger = archive.settings, archive.ledger
    turns = ledger.turns()
    changing = [turn for turn in turns if turn.changed and not turn.origin]
    # Turns that changed nothing, and background jobs, have an allowance of their own and are the first to go.
    minor = [turn for turn in turns if turn.changed == 0 or (turn.changed and turn.origin)]
    needed = {turn.id for turn in (*turns[-1:], *changing[-1:])}
    expiry = unhurried(archive.clock()) - settings.keep_days * DAY
    too_old = {start.id for start in ledger.records(Occasion.START) if start.time < expiry}
    too_many = {turn.id for kind in (changing, minor) for turn in kind[: -settings.keep_turns]}
    for save in ledger.records(Occasion.SAVE)[: -settings.keep_saves]:
        _unmark(archive, save.id)

    spare = [turn for turn in (*minor, *changing) if turn.id not in needed]
    for turn in [turn for turn in spare if turn.id in too_old | too_many]:
        spare.remove(turn)
        _drop(archive, turn)
    if _is_too_large(archive):
        for turn in turns:
            if turn.end or turn.origin:
                _compact(archive, turn)
    for turn in spare:
        is_shelf_full = _is_shelf_too_large(archive)
        if not (is_shelf_full or _is_too_large(archive)):
            break
        if _is_too_large(archive) or any(row.change.before.kind in SHELVED for row in _rows(archive, turn)):
            _drop(archive, turn)


def _is_too_large(archive: Archive) -> bool:
    return archive.database.size() > Share.HISTORY.of(archive)


def _is_shelf_too_large(archive: Archive) -> bool:
    """A link takes no room of its own, but keeps a delete from freeing any."""
    is_disk_low = shutil.disk_usage(archive.lease.folder).free < _LOW_DISK
    return is_disk_low or archive.shelf.copied_bytes() > Share.TURNS.of(archive)


def _rows(archive: Archive, turn: Turn) -> list[Logged]:
    return archive.index.logged(record.id for record in archive.ledger.authored_by(turn.id))


def _drop(archive: Archive, turn: Turn) -> None:
    rows, undos = _rows(archive, turn), archive.ledger.records(Occasion.UNDO)
    archive.ledger.remove_turn(turn.id)
    archive.ledger.remove_strays()
    if len(archive.ledger.records(Occasion.UNDO)) < len(undos):
        archive.shelf.tidy(archive.index.needs)
    archive.release(row.change.before for row in rows if row.change.before.kind in SHELVED)


def _unmark(archive: Archive, save: int) -> None:
    """Take a `SAVE` off the list. It is not removed, since one from format 1 has changes that its turn needs."""
    archive.database.execute("UPDATE checkpoints SET occasion = 'look' WHERE id = ?", (save,))


def _compact(archive: Archive, turn: Turn) -> None:
    """Free the versions that a turn went through, which only its checkpoints from before destructive calls need."""
    ledger, index = archive.ledger, archive.index
    for save in ledger.records(Occasion.SAVE):
        if save.turn == turn.id:
            _unmark(archive, save.id)
    first: dict[str, Logged] = {}
    for row in index.logged(record.id for record in ledger.authored_by(turn.id) if len(ledger.authors(record.id)) == 1):
        path, before, after = row.change
        earlier = first.get(path)
        if earlier and earlier.change.after == before and before.kind is Kind.FILE:
            first[path] = earlier._replace(change=Change(path, earlier.change.before, after))
            index.log(earlier.checkpoint, first[path].change)
            index.unlog(row.checkpoint, path)
        else:
            first[path] = row
