"""Taking one workspace's checkpoints. Everything here blocks, and belongs to one thread."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from handrail.core.support.clock import DAY, unhurried
from handrail.guard.checkpoints.model import Occasion, Record, Turn
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.checkpoints.store.retention import Quota, prune
from handrail.guard.checkpoints.sweep import Steps, Sweep
from handrail.guard.checkpoints.tree import SECOND, TICK, stamp
from handrail.guard.checkpoints.undo.restore import clear_drafts
from handrail.guard.checkpoints.watcher import Watcher

_SLICE = 0.1
_PAUSE = 0.003
"""Between two slices, long enough for another process to take the write lock."""
_GRACE = 3 * SECOND // 2
"""How long after its last heartbeat a turn may still have been running."""
_ADOPTABLE = 600 * SECOND


class Recorder:
    """A checkpoint is first entered in the ledger and then swept, by whichever process gets to it first."""

    def __init__(self, archive: Archive, *, watch: bool) -> None:
        self._archive = archive
        self._ledger, self._index = archive.ledger, archive.index
        self._transaction = archive.database.transaction
        self._quota = Quota(archive)
        self._watcher = Watcher(archive.tree, enabled=watch)
        self._running: tuple[Sweep, Steps] | None = None
        self._expired = float("-inf")

    def close(self) -> None:
        self._watcher.close()
        self._archive.close()

    def begin(self, session: str, resume: bool = False) -> None:
        """With `resume`, a turn that the session had under an earlier sidecar goes on instead."""
        archive, now = self._archive, unhurried(self._archive.clock())
        archive.store.mark_used(archive.workspace, now)
        if now - self._expired > DAY:
            archive.store.expire(now - archive.settings.keep_days * DAY)
            self._expired = now
        clear_drafts(archive)
        with self._transaction():
            if not (resume and self._adopt(session)):
                self._end_abandoned(session)
                self._ledger.begin_turn(session, archive.lease.name)

    def end(self, session: str, when: int) -> None:
        with self._transaction():
            if turn := self._adopt(session):
                self._end_abandoned()
                self._ledger.end_turn(turn.id, when + TICK, interrupted=False)

    def save_everything(self, session: str) -> None:
        with self._transaction():
            self._end_abandoned()
            self._ledger.add(Occasion.SAVE, turn=self._turn_of(session))

    def catch_up(self) -> None:
        """Bring the ledger up to date with turns that crashed or are still running."""
        clear_drafts(self._archive)
        with self._transaction():
            self._end_abandoned()
            if self._ledger.open_turns():
                self._ledger.add(Occasion.LOOK)
        while self.advance():
            pass

    def beat(self) -> None:
        self._watcher.drain()
        with self._transaction():
            self._ledger.keep_alive(self._archive.lease.name)

    def release(self, when: int) -> None:
        """The agent went on at that time without waiting for the pending checkpoints."""
        with self._transaction():
            for record in self._ledger.pending():
                self._ledger.cut_off(record.id, when - TICK)

    def advance(self, is_wanted: Callable[[], bool] = lambda: False) -> bool:
        """Sweep for one slice of time, or until the thread is wanted. Returns whether more is to be done."""
        with self._transaction():
            pending = self._ledger.pending()
            if self._running and not (pending and pending[0].id == self._running[0].record.id):
                # Another process finished it, and what the watcher had handed over was not all visited.
                self._running = None
                self._watcher.close()
            if not pending:
                return False
            if self._running is None:
                sweep = self._sweep(pending[0])
                self._running = sweep, sweep.everything()
            sweep, steps = self._running
            sweep.record = pending[0]
            deadline = time.monotonic() + _SLICE
            paused = any(time.monotonic() > deadline or is_wanted() for _ in steps)
            if not paused:
                self._running = None
                self._finish(sweep.record, is_last=len(pending) == 1)
        if not paused:
            self._archive.database.shrink()
        elif not is_wanted():
            time.sleep(_PAUSE)
        return paused or len(pending) > 1

    def pin(self, paths: Sequence[str], seconds: float) -> None:
        """Have the pending checkpoints take these paths now."""
        with self._transaction():
            self._pin(self._inside(paths), time.monotonic() + seconds)

    def save(self, session: str, paths: Sequence[str], seconds: float) -> set[str]:
        """Take a checkpoint of these paths if they need one. Returns those that are held now."""
        deadline = time.monotonic() + seconds
        held = {path for path in paths if self._is_held(path)}
        wanted = self._inside([path for path in paths if path not in held])
        if not wanted:
            return held
        with self._transaction():
            self._end_abandoned()
            self._pin(wanted, deadline)
            record = self._ledger.add(Occasion.SAVE, turn=self._turn_of(session), scope=[*self._inside(paths).values()])
            for absolute, path in wanted.items():
                sweep = self._sweep(record)
                if _complete(sweep.only(path), deadline) and self._is_wholly_held(path, sweep):
                    held.add(absolute)
            if self._index.count_changes_of(record.id):
                self._ledger.finish(record.id)
            else:
                self._ledger.remove(record.id)
        return held

    def _sweep(self, record: Record) -> Sweep:
        return Sweep(self._archive, self._quota, self._watcher, record)

    def _finish(self, record: Record, *, is_last: bool) -> None:
        self._ledger.finish(record.id)
        if record.occasion is Occasion.END and record.turn:
            self._ledger.set_changed(record.turn, self._index.count_changes_between(record.turn, record.id))
            if is_last:
                prune(self._archive)

    def _pin(self, paths: dict[str, str], deadline: float) -> None:
        for record in self._ledger.pending():
            for path in paths.values():
                _complete(self._sweep(record).only(path), deadline)

    def _inside(self, paths: Sequence[str]) -> dict[str, str]:
        return {absolute: path for absolute in paths if (path := self._archive.tree.relative(absolute))}

    def _is_held(self, absolute: str) -> bool:
        """The quick answer, which needs no lock and reads no file."""
        tree = self._archive.tree
        with suppress(OSError):
            if (path := tree.relative(absolute)) and (status := tree.status(path)):
                return self._index.entry(path).stamp == stamp(status) and not self._ledger.pending()
        return False

    def _is_wholly_held(self, path: str, sweep: Sweep) -> bool:
        state = self._index.entry(path).state
        if sweep.passed_over:
            return False
        return not self._index.lacks_anything_below(path) if state.is_folder else state.has_content

    def _turn_of(self, session: str) -> int | None:
        turns = self._ledger.open_turns()
        return max(turns, key=lambda turn: (turn.session == session, turn.id)).id if turns else None

    def _adopt(self, session: str) -> Turn | None:
        """The session's open turn, taken over if the sidecar that began it died a short while ago."""
        lease = self._archive.lease.name
        turn = next((turn for turn in self._ledger.open_turns() if turn.session == session), None)
        if turn is None or turn.lease == lease:
            return turn
        if time.time_ns() - turn.alive > _ADOPTABLE:
            return None
        self._ledger.cut_off(turn.id, turn.began)
        self._ledger.adopt_turn(turn.id, lease)
        return turn

    def _end_abandoned(self, session: str | None = None) -> None:
        """End each turn whose sidecar is gone, or whose session has moved on, as of when it was last alive."""
        for turn in sorted(self._ledger.open_turns(), key=lambda turn: turn.alive):
            if turn.session == session or not self._archive.lease.is_alive(turn.lease):
                self._ledger.cut_off(turn.id, turn.began)
                self._ledger.end_turn(turn.id, min(turn.alive + _GRACE, time.time_ns()), interrupted=True)


def _complete(steps: Steps, deadline: float) -> bool:
    return all(time.monotonic() < deadline for _ in steps)
