"""Following one workspace's turns, calls and background jobs, so that each change is put down to its author.

There is a checkpoint before and after each call that may write. Everything here blocks, and belongs to one thread.
"""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from handrail.core.support.clock import DAY, unhurried
from handrail.guard.checkpoints.calls import Call, Kept
from handrail.guard.checkpoints.disk.tree import SECOND, TICK
from handrail.guard.checkpoints.keeping import Keeping, is_swept, made_by
from handrail.guard.checkpoints.model import OUTSIDE, ROOT, Activity, Fate, Occasion, Turn, within
from handrail.guard.checkpoints.recorder import Recorder
from handrail.guard.checkpoints.undo.restore import clear_drafts

_ADOPTABLE = 600 * SECOND
_MOST_OUTWARD = 10
_CLOCK_LEAD = TICK if sys.platform == "win32" else 0
"""How far a file's time can be ahead of the clock that Python reads."""


@dataclass(frozen=True)
class _Running:
    call: Call
    turn: int
    stakes: dict[str, Fate]
    swept: list[str]
    """Those of its paths that sweeps visit."""
    keeping: Keeping
    is_job: bool = False

    @property
    def activity(self) -> Activity:
        return Activity.JOB if self.is_job else Activity.IDLE if self.call.is_confined else Activity.CALL


class Turns:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self._archive = archive = recorder.archive
        self._ledger, self._transaction = archive.ledger, archive.database.transaction
        self._running: dict[str, _Running] = {}
        self._expired = float("-inf")

    def begin(self, session: str) -> None:
        archive, now = self._archive, unhurried(self._archive.clock())
        archive.store.mark_used(archive.workspace, now)
        clear_drafts(archive)
        with self._transaction():
            self.recorder.end_abandoned()
            if turn := self._turn_of(session):
                self._end(turn, time.time_ns())
            self._ledger.begin_turn(session, archive.lease.name)
            if is_due := now - self._expired > DAY:
                archive.shelf.tidy(archive.index.needs)
        if is_due:
            archive.store.expire(now - archive.settings.keep_days * DAY)
            self._expired = now

    def label(self, session: str, title: str, message: str) -> None:
        """A turn keeps its first message. A conversation's title can come later, and holds for all its turns."""
        with self._transaction():
            if message and (turn := self._turn_of(session)) and not turn.message:
                self._ledger.update_turn(turn.id, message=message)
            if title:
                self._ledger.retitle(session, title)

    def end(self, session: str, when: int) -> None:
        with self._transaction():
            if turn := self._turn_of(session):
                self.recorder.end_abandoned()
                self._end(turn, when)

    def open(self, call: Call, seconds: float, *, regardless: bool = False) -> Kept:
        """Keep all that the call could change. With `regardless`, it is going to run even if time runs out."""
        deadline, tree = time.monotonic() + seconds, self._archive.tree
        stakes = self._stakes_of(call)
        with self._transaction():
            turn = self._turn_of(call.session) or self._begin_anew(call.session)
            inside = [path for path in stakes if not path.startswith(OUTSIDE)]
            look = self.recorder.look(inside if call.is_confined else (ROOT,))
        while self.recorder.advance() and time.monotonic() < deadline:
            pass
        with self._transaction():
            if unfinished := [record for record in self._ledger.pending() if record.id <= look.id]:
                if look in unfinished[1:]:
                    self._ledger.remove(look.id)
                if not regardless:
                    return Kept(is_unfinished=True)
                for record in unfinished:
                    if record.occasion is not Occasion.KEEP:
                        self._ledger.cut_off(record.id, time.time_ns() - TICK)
            # Another process may have entered a checkpoint just now, and that must not pass our changes off as others'.
            if not call.is_confined:
                self._ledger.add_author_to_pending(turn.id)
            own = made_by(self._archive, call.session, stakes) if call.is_grave else set()
            self._add_save_point(call, turn, stakes)
            keeping = Keeping(self._archive, self.recorder.quota, deadline)
            keeping.keep(stakes, turn.id)
            is_whole = call.is_confined or keeping.top_up()
            swept = [path for path in inside if is_swept(self._archive, path) and path != ROOT]
            self._running[call.id] = _Running(call, turn.id, stakes, swept, keeping)
            self._record_activity(turn.id)
        held = frozenset(() if unfinished else call.stakes)
        return Kept(held, frozenset(map(tree.absolute, keeping.unheld)), frozenset(map(tree.absolute, own)), is_whole)

    def close(self, call: str, when: int, outward: Sequence[str] = (), *, is_cut_short: bool = False) -> None:
        """The call is over, with any background job that it started."""
        if running := self._running.get(call):
            with self._transaction():
                self._settle(running, when, None)
                if turn := self._ledger.turn(running.turn):
                    if outward:
                        self._ledger.update_turn(
                            turn.id, outward=[*dict.fromkeys([*turn.outward, *outward])][:_MOST_OUTWARD]
                        )
                    if turn.origin and not any(other.turn == turn.id for other in self._running.values()):
                        self._end_jobs(turn, is_cut_short=is_cut_short)

    def linger(self, call: str, when: int) -> None:
        """The call has returned, and its background job goes on."""
        if running := self._running.get(call):
            with self._transaction():
                self._settle(running, when, replace(running, is_job=True))

    def _settle(self, running: _Running, when: int, sequel: _Running | None) -> None:
        cutoff, ledger = when + _CLOCK_LEAD, self._ledger
        if running.swept and not running.is_job and (running.call.is_confined or not sequel):
            ledger.add(Occasion.LOOK, authors=[running.turn], scope=running.swept, cutoff=cutoff)
        if not running.call.is_confined:
            is_last = sequel is None and not any(
                other.activity for other in self._running.values() if other is not running
            )
            self.recorder.look(cutoff=cutoff if is_last else None)
        if sequel:
            self._running[running.call.id] = sequel
        else:
            del self._running[running.call.id]
            self._stop_keeping(running.keeping, cutoff)
        self._record_activity(running.turn)

    def _stop_keeping(self, keeping: Keeping, cutoff: int) -> None:
        if keeping.record:
            self._ledger.cut_off(keeping.record.id, cutoff)
        for file, state in keeping.linked:
            self._archive.shelf.unshare(file, state)

    def _end(self, turn: Turn, when: int) -> None:
        for running in [running for running in self._running.values() if running.turn == turn.id]:
            if not running.is_job:
                self._settle(running, when, None)
        self.recorder.end_turn(turn)
        if jobs := [running for running in self._running.values() if running.turn == turn.id]:
            # From here on the person may be at work too, so what changes is kept apart from the turn.
            sequel = self._ledger.begin_turn(turn.session, turn.lease, turn)
            self._ledger.update_turn(sequel, activity=Activity.JOB)
            self._ledger.add_author_to_pending(sequel, since=sequel)
            for job in jobs:
                self._stop_keeping(job.keeping, when + _CLOCK_LEAD)
                keeping = Keeping(self._archive, self.recorder.quota, float("inf"))
                keeping.keep(job.stakes, sequel)
                self._running[job.call.id] = replace(job, turn=sequel, keeping=keeping)

    def _end_jobs(self, sequel: Turn, *, is_cut_short: bool) -> None:
        """Jobs that end by themselves before the conversation goes on were the turn's work. Others were servers."""
        latest = max(turn.id for turn in self._ledger.turns() if turn.session == sequel.session)
        if sequel.origin and self._ledger.turn(sequel.origin) and latest == sequel.id and not is_cut_short:
            self._ledger.merge_turn(sequel.id, sequel.origin)
        else:
            self.recorder.end_turn(sequel)

    def _record_activity(self, turn: int) -> None:
        own = [running for running in self._running.values() if running.turn == turn]
        activity = max((running.activity for running in own), default=Activity.IDLE)
        claims = [path for running in own if running.call.is_confined for path in running.swept]
        self._ledger.update_turn(turn, activity=activity, claims=claims, alive=time.time_ns())

    def _stakes_of(self, call: Call) -> dict[str, Fate]:
        tree, stakes = self._archive.tree, dict[str, Fate]()
        for absolute, fate in call.stakes.items():
            paths = [tree.topmost_missing(tree.as_spelled(tree.path_of(absolute)))]
            if within(paths[0], OUTSIDE + tree.workspace.replace("\\", "/")):
                paths.append(ROOT)
            stakes |= {path: max(fate, stakes.get(path, fate)) for path in paths}
        return stakes

    def _add_save_point(self, call: Call, turn: Turn, stakes: dict[str, Fate]) -> None:
        """Add a checkpoint to go back to, if the call may destroy what this turn has made."""
        doomed = [path for path, fate in stakes.items() if fate is not Fate.TOUCHED]
        if not doomed and call.is_grave:
            doomed = [ROOT]
        if any(self._archive.index.has_changed(turn.id, path) for path in doomed):
            latest = self._ledger.latest()
            if (latest.occasion, latest.turn) == (Occasion.SAVE, turn.id):  # Its call was asked about, or refused.
                self._ledger.remove(latest.id)
            self._ledger.finish(self._ledger.add(Occasion.SAVE, turn=turn.id, scope=doomed).id)

    def _begin_anew(self, session: str) -> Turn:
        self.recorder.end_abandoned()
        turn = self._ledger.turn(self._ledger.begin_turn(session, self._archive.lease.name))
        assert turn
        return turn

    def _turn_of(self, session: str) -> Turn | None:
        """The session's open turn, taken over if the sidecar that began it died a short while ago."""
        lease = self._archive.lease.name
        turn = next((turn for turn in self._ledger.open_turns() if turn.session == session and not turn.origin), None)
        if turn is None or turn.lease == lease:
            return turn
        if time.time_ns() - turn.alive > _ADOPTABLE:
            return None
        # Its calls may have gone on without a sidecar.
        self.recorder.wind_up(turn._replace(alive=time.time_ns()))
        self._ledger.update_turn(turn.id, lease=lease, alive=time.time_ns())
        return self._ledger.turn(turn.id)
