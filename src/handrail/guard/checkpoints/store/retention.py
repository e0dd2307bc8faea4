"""Keeping the store within its caps."""

import shutil
import time
from enum import Enum

from handrail.core.support.clock import DAY, unhurried
from handrail.guard.checkpoints.model import Occasion
from handrail.guard.checkpoints.settings import MIB
from handrail.guard.checkpoints.store.archive import Archive

_DISK_RESERVE = 200 * MIB


class Share(float, Enum):
    """How much of a workspace's allowance each use may fill, so that the more important always finds room."""

    NEWLY_COVERED = 0.6
    HISTORY = 0.7
    SAVES = 0.85
    TURNS = 1.0

    def of(self, archive: Archive) -> float:
        return self.value * archive.settings.max_store_bytes / 2


class Quota:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._measured = float("-inf")
        self._granted = 0
        self._others = 0
        self._free = 0
        self._evictable = True

    def allows(self, size: int, share: Share) -> bool:
        """Whether that many more bytes may be stored. Idle workspaces make way, the longest idle first."""
        cap = self._archive.settings.max_store_bytes
        needed = self._archive.database.size() + size
        if needed > share.of(self._archive):
            return False
        if time.monotonic() - self._measured > 1 or self._granted > cap / 100:
            self._measure()
        while needed + self._others > cap:
            if not (self._evictable and self._archive.store.evict_oldest()):
                self._evictable = False
                return False
            self._measure()
        if self._free - self._granted - size < _DISK_RESERVE:
            return False
        self._granted += size
        return True

    def _measure(self) -> None:
        folder = self._archive.lease.folder
        self._others = self._archive.store.size_without(folder)
        self._free = shutil.disk_usage(folder).free
        self._measured, self._granted, self._evictable = time.monotonic(), 0, True


def prune(archive: Archive) -> None:
    """Drop what is too old, too many or too large. Running turns and the last that changed files always stay."""
    settings, ledger = archive.settings, archive.ledger
    turns = ledger.turns()
    if not turns:
        return
    changing = [turn.id for turn in turns if turn.changed]
    needed = min([turns[-1].id, *changing[-1:], *(turn.id for turn in turns if turn.changed is None)])
    too_many = changing[-settings.keep_turns] if len(changing) > settings.keep_turns else 0
    expiry = unhurried(archive.clock()) - settings.keep_days * DAY
    too_old = next((start.id for start in ledger.records(Occasion.START) if start.time >= expiry), needed)
    _drop_before(archive, min(needed, max(too_many, too_old)))

    def too_large() -> bool:
        return archive.database.size() > Share.HISTORY.of(archive)

    for look in ledger.records(Occasion.LOOK):
        _dissolve(archive, look.id)
    saves = ledger.records(Occasion.SAVE)
    for position, save in enumerate(saves):
        if len(saves) - position <= settings.keep_saves and not too_large():
            break
        _dissolve(archive, save.id)
    for turn in turns:
        if turn.id > needed or not too_large():
            break
        _drop_before(archive, turn.id)


def _drop_before(archive: Archive, start: int) -> None:
    archive.ledger.remove_before(start)
    archive.index.forget_changes_through(start)


def _dissolve(archive: Archive, checkpoint: int) -> None:
    if heir := archive.ledger.successor(checkpoint):
        archive.index.hand_over(checkpoint, heir)
        archive.ledger.remove(checkpoint)
