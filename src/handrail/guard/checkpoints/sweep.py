"""Comparing the tree with the index, and recording the differences under one checkpoint.

A sweep takes time, and the turn may go on without it. From then on the checkpoint has a cutoff, and one rule keeps
it honest: a path that was touched after the cutoff is recorded as unknown, and left for the next checkpoint.
"""

import os
import time
from collections import deque
from collections.abc import Iterable, Iterator

from handrail.guard.checkpoints.model import (
    ABSENT,
    ROOT,
    UNKNOWN,
    Change,
    Entry,
    Kind,
    Occasion,
    Record,
    State,
    ancestors,
    parent,
)
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.checkpoints.store.retention import Quota, Share
from handrail.guard.checkpoints.tree import TICK, folder_state, is_folder, settled_stamp, stamp, touched
from handrail.guard.checkpoints.watcher import Watcher

Steps = Iterator[None]
"""Work that can be paused, and its transaction committed, after any step."""


class Sweep:
    def __init__(self, archive: Archive, quota: Quota, watcher: Watcher, record: Record) -> None:
        self.record = record
        self.passed_over: set[str] = set()
        """The paths met that are off limits, or behind a link."""
        self._archive = archive
        self._tree, self._index, self._coverage = archive.tree, archive.index, archive.coverage
        self._quota = quota
        self._watcher = watcher
        self._is_oldest = record.id == archive.ledger.oldest()
        self._folders: deque[str] = deque()
        self._met_hard_link = False
        self._pinning = False

    def everything(self) -> Steps:
        """Visit all that may have changed."""
        changed = self._watcher.take()
        doubted = self._coverage.reconsider(changed)
        if changed is not None:
            linked = self._watcher.take_hard_links()
            yield from self._walk((changed | doubted) - linked)
            # The other names of a new hard link could be anywhere.
            if not self._met_hard_link:
                for path in linked:
                    if path in changed or not self._is_unchanged(path, self._index.entry(path).stamp):
                        yield from self._walk([path])
                return
        yield from self._walk([ROOT])

    def only(self, path: str) -> Steps:
        """Visit one path ahead of the rest, and pin it: no sweep for this or an earlier checkpoint revises it."""
        self._pinning = True
        if not self._tree.is_real_folder(parent(path)):
            self.passed_over.add(path)
            return
        for folder in reversed([*ancestors(path)]):
            known = self._index.entry(folder).state
            if self._coverage.is_off_limits(folder) or not (known.covered or known == UNKNOWN):
                return
            if not known.is_folder:
                yield from self._visit(folder, descend=False)
                if not self._index.entry(folder).state.is_folder:
                    return
        yield from self._walk([path])

    def _walk(self, paths: Iterable[str]) -> Steps:
        """Breadth first, so that the top of a tree that is too large is what gets covered."""
        for path in sorted(paths):
            if path == ROOT or self._index.entry(parent(path)).state.is_folder:
                yield from self._visit(path)
        while self._folders:
            yield from self._visit(self._folders.popleft())

    def _visit(self, path: str, *, descend: bool = True, gone: bool = False) -> Steps:
        yield
        if self._coverage.is_off_limits(path):
            self.passed_over.add(path)
            return
        known = self._index.entry(path)
        names: list[str] = []
        proof = None
        try:
            status = None if gone else self._tree.status(path)
            if status is None:
                state = self._judge_absence(path, known.state)
            elif is_folder(status):
                state, names = self._judge_folder(path, status, known.state, descend)
            else:
                proof = settled_stamp(status)
                state = self._judge_file(path, status, known)
        except OSError:
            status, state = None, State(Kind.UNREADABLE)
            self._watcher.note(path)

        if known.seen < self.record.id:
            if known.state.is_folder and not state.is_folder:
                yield from self._forget_below(path, ABSENT if state.covered else UNKNOWN)
            self._write(path, known, state, proof if state.has_content else None)
        elif state != known.state:
            self._watcher.note(path)
            if not known.state.is_folder:
                return
        if state.is_folder and descend and status and is_folder(status):
            yield from self._compare(path, names)

    def _compare(self, folder: str, names: list[str]) -> Steps:
        stamps = self._index.stamps(folder)
        for name in names:
            path = f"{folder}/{name}"
            if self._is_unchanged(path, stamps.pop(name, None)):
                yield
            elif os.path.isdir(self._tree.absolute(path)):
                self._folders.append(path)
            else:
                yield from self._visit(path)
        # Asking the disk instead would find a name that only changed its case.
        for name in stamps:
            yield from self._visit(f"{folder}/{name}", gone=True)

    def _is_unchanged(self, path: str, proof: bytes | None) -> bool:
        if proof is None:
            return False
        try:
            status = self._tree.status(path)
        except OSError:
            return False
        if status is None:
            return False
        self._mind_hard_link(path, status)
        return stamp(status) == proof

    def _mind_hard_link(self, path: str, status: os.stat_result) -> None:
        if status.st_nlink > 1 and not self._pinning:
            self._met_hard_link = True
            self._watcher.note_hard_link(path)

    def _judge_absence(self, path: str, known: State) -> State:
        """A deletion leaves no time but its folder's. In doubt it is the turn's: undoing it harms nothing."""
        if self.record.occasion is Occasion.START and self.record.cutoff and path != ROOT and known != ABSENT:
            folder = self._tree.status(parent(path))
            if folder is None or self._is_late(folder):
                self._watcher.note(path)
                return known
        return ABSENT

    def _judge_folder(self, path: str, status: os.stat_result, known: State, descend: bool) -> tuple[State, list[str]]:
        # A folder that was covered when the turn began stays covered to its end, whatever happens to `.gitignore`.
        may_drop = self.record.occasion is Occasion.START and not self.record.cutoff
        if (may_drop or not known.is_folder) and self._coverage.is_regenerable(path):
            return State(Kind.REGENERABLE), []
        state = folder_state(status)
        if state != known and self._is_late(status):
            self._watcher.note(path)
            if known.is_folder:
                state = known
            elif known.has_content or self.record.occasion is not Occasion.START:
                # The files of a folder that was moved here keep their old times.
                return UNKNOWN, []
        if not descend:
            return state, []
        room = self._archive.settings.max_files - (0 if known.is_folder else self._index.count())
        if room <= 0 or not (known.is_folder or self._quota.allows(0, Share.TURNS)):
            return State(Kind.CROWDED if room <= 0 else Kind.NO_ROOM), []
        self._watcher.watch(path)
        names = self._tree.names(path, room + 1)
        return (state, names) if len(names) <= room else (State(Kind.CROWDED), [])

    def _judge_file(self, path: str, status: os.stat_result, known: Entry) -> State:
        self._mind_hard_link(path, status)
        no_room = State(Kind.NO_ROOM, digest=stamp(status))
        share = self._share_for(known.state, no_room)
        late = self._is_late(status)
        # Checked before reading, or every file of a tree that cannot fit would be read for nothing.
        worth_reading = share is not Share.NEWLY_COVERED or self._tree.obstacle(status)
        if share and (worth_reading or self._quota.allows(status.st_size, share)):
            state, content = self._tree.read(path, status)
        else:
            state, content = no_room, b""
        if state == known.state or known.seen >= self.record.id:
            return state
        if late:
            self._watcher.note(path)
            return UNKNOWN
        database = self._archive.database
        if share and state.has_content and not database.holds(state.digest):
            packed = database.pack(content)
            if not self._quota.allows(len(packed), share):
                return no_room
            database.put(state.digest, packed)
        return state

    def _share_for(self, known: State, no_room: State) -> Share | None:
        """None for a file that found no room when the turn began and has not changed since."""
        if self.record.occasion is Occasion.SAVE:
            return Share.SAVES
        if self.record.occasion is Occasion.START:
            return Share.TURNS if known.has_content or self._pinning else Share.NEWLY_COVERED
        return None if known == no_room else Share.TURNS

    def _is_late(self, status: os.stat_result) -> bool:
        """A time in the future comes from a wrong clock, and says nothing."""
        return self.record.cutoff is not None and self.record.cutoff < touched(status) <= time.time_ns() + TICK

    def _forget_below(self, folder: str, state: State) -> Steps:
        while paths := self._index.deepest_below(folder, 200):
            for path in paths:
                self._index.log(self.record.id, Change(path, self._index.entry(path).state, state))
                self._index.put(path, Entry())
            yield

    def _write(self, path: str, known: Entry, state: State, proof: bytes | None) -> None:
        if state != known.state or proof != known.stamp or self._pinning:
            self._index.put(path, Entry(state, proof, self.record.id))
        # Nothing can be undone to a time before the oldest checkpoint.
        if state != known.state and not (self._is_oldest and known.state == ABSENT):
            self._index.log(self.record.id, Change(path, known.state, state))
