"""Taking one workspace's checkpoints. Everything here blocks, and belongs to one thread."""

import time
from collections.abc import Callable, Sequence

from handrail.guard.checkpoints.authorship import count_changes
from handrail.guard.checkpoints.disk.quiet import QuietFolders
from handrail.guard.checkpoints.disk.tree import SECOND
from handrail.guard.checkpoints.disk.watcher import Watcher
from handrail.guard.checkpoints.keeping import finish_keep
from handrail.guard.checkpoints.loan import Loan
from handrail.guard.checkpoints.model import ROOT, Activity, Occasion, Record, Turn
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.checkpoints.store.retention import Quota, prune
from handrail.guard.checkpoints.sweep import Lookout, Steps, Sweep
from handrail.guard.checkpoints.undo.restore import clear_drafts

_SLICE = 0.1
_PAUSE = 0.003
"""Between two slices, long enough for another process to take the write lock."""
_GRACE = 3 * SECOND // 2
"""How long after its last heartbeat a turn may still have been running."""


class Recorder:
    """A checkpoint is first entered in the ledger and then swept, by whichever process gets to it first."""

    def __init__(self, archive: Archive, *, watch: bool) -> None:
        self.archive = archive
        self.quota = Quota(archive)
        self._ledger, self._index = archive.ledger, archive.index
        self._transaction = archive.database.transaction
        self._watcher = Watcher(archive.tree, enabled=watch)
        self._loan = Loan(archive, self.quota)
        self._lookout = Lookout(archive, self.quota, self._watcher, self._loan, QuietFolders(archive.tree))
        self._running: tuple[Sweep, Steps] | None = None

    @property
    def is_owing(self) -> bool:
        return self._loan.is_open

    def close(self) -> None:
        self._watcher.close()
        self.archive.close()

    def look(self, scope: Sequence[str] = (ROOT,), cutoff: int | None = None) -> Record:
        """Enter a checkpoint, whose changes belong to whatever is running."""
        return self._ledger.add(Occasion.LOOK, authors=self._ledger.most_active(), scope=scope, cutoff=cutoff)

    def catch_up(self) -> None:
        """Bring the ledger up to date with turns that crashed or are still running."""
        clear_drafts(self.archive)
        with self._transaction():
            self.end_abandoned()
            if self._ledger.open_turns():
                self.look()
        while self.advance():
            pass

    def wipe(self) -> bool:
        """Forget everything, unless a turn is running."""
        with self._transaction():
            self.end_abandoned()
            if self._ledger.open_turns():
                return False
        self.archive.database.wipe()
        with self._transaction():
            self.archive.shelf.tidy(self._index.needs)
            self._loan.repay()
        return True

    def beat(self) -> None:
        self._watcher.drain()
        with self._transaction():
            self._ledger.keep_alive(self.archive.lease.name)

    def advance(self, is_wanted: Callable[[], bool] = lambda: False, first: Callable[[], None] = lambda: None) -> bool:
        """Sweep for one slice of time, or until the thread is wanted. Returns whether more is to be done.

        What `first` enters is committed with the slice, which saves a write.
        """
        deadline = time.monotonic() + _SLICE
        with self._transaction():
            first()
            self._ledger.keep_alive(self.archive.lease.name)
            while (pending := self._ledger.pending()) and self._work_on(pending[0], deadline, is_wanted):
                if len(pending) == 1:
                    self._count_and_prune()
            if not pending:
                self._abandon_sweep()
        if not pending:
            self.archive.database.shrink()
        elif not is_wanted():
            time.sleep(_PAUSE)
        return bool(pending)

    def repay(self, is_wanted: Callable[[], bool]) -> bool:
        """Copy files that were borrowed from git, for one slice of time. Returns whether more are owed."""
        deadline = time.monotonic() + _SLICE
        with self._transaction():
            while (is_owing := self._loan.repay()) and time.monotonic() < deadline and not is_wanted():
                pass
        if is_owing and not is_wanted():
            time.sleep(_PAUSE)
        return is_owing

    def end_turn(self, turn: Turn, *, interrupted: bool = False) -> None:
        end = self._ledger.add(Occasion.END, turn=turn.id, authors=self._ledger.most_active())
        self._ledger.update_turn(turn.id, end=end.id, interrupted=interrupted, activity=Activity.IDLE, claims=[])

    def wind_up(self, turn: Turn) -> None:
        """Record the end of the calls that the turn was running when its sidecar died."""
        cutoff = min(turn.alive + _GRACE, time.time_ns())
        if turn.claims:
            self._ledger.add(Occasion.LOOK, authors=[turn.id], scope=turn.claims, cutoff=cutoff)
        if turn.activity:
            self.look(cutoff=cutoff)
        for keep in self._ledger.unfinished(Occasion.KEEP):
            if turn.id in self._ledger.authors(keep.id):
                self._ledger.cut_off(keep.id, cutoff)
        self._ledger.update_turn(turn.id, activity=Activity.IDLE, claims=[])
        self.archive.shelf.unshare_all()

    def end_abandoned(self) -> None:
        """End each turn whose sidecar is gone, as of when it was last alive."""
        for turn in sorted(self._ledger.open_turns(), key=lambda turn: turn.alive):
            if not self.archive.lease.is_alive(turn.lease):
                self.wind_up(turn)
                self.end_turn(turn, interrupted=True)

    def _work_on(self, record: Record, deadline: float, is_wanted: Callable[[], bool]) -> bool:
        """Returns whether it is finished."""
        if self._running and self._running[0].record.id != record.id:
            self._abandon_sweep()
        if record.occasion is Occasion.KEEP:
            finish_keep(self.archive, record)
        else:
            if self._running is None:
                sweep = Sweep(self._lookout, record)
                self._running = sweep, sweep.steps()
            self._running[0].record = record
            if any(time.monotonic() > deadline or is_wanted() for _ in self._running[1]):
                return False
            self._running = None
        self._ledger.finish(record.id)
        # Undo learns from such a checkpoint, even an empty one, that a call ran before it had finished.
        shows_overrun = record.cutoff and not self._ledger.authors(record.id)
        is_unlisted = record.occasion in (Occasion.LOOK, Occasion.KEEP)
        if is_unlisted and not (shows_overrun or self._index.has_changes(record.id)):
            self._ledger.remove(record.id)
        return True

    def _abandon_sweep(self) -> None:
        """Another process finished the sweep, and what the watcher had handed over was not all visited."""
        if self._running:
            self._running = None
            self._watcher.close()

    def _count_and_prune(self) -> None:
        if turns := self._ledger.uncounted_turns():
            for turn in turns:
                self._ledger.update_turn(turn.id, changed=count_changes(self.archive, turn))
            prune(self.archive)
