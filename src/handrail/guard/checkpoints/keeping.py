"""Setting aside what a call names, where the sweeps do not hold it already.

That is a large file, a repository, a large output folder, or anything outside the workspace. Paths that no sweep visits
get a `KEEP` checkpoint, which lists them before the call and is finished by a second look after it.
"""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from handrail.guard.checkpoints.authorship import work_of
from handrail.guard.checkpoints.disk.births import born
from handrail.guard.checkpoints.disk.tree import (
    TICK,
    folder_state,
    identity,
    inode_in,
    is_folder,
    is_git_folder,
    stamp,
)
from handrail.guard.checkpoints.model import (
    ABSENT,
    OUTSIDE,
    SHELVED,
    UNKNOWN,
    Change,
    Fate,
    Kind,
    Occasion,
    Record,
    State,
    ancestors,
    name_of,
    parent,
    within_any,
)
from handrail.guard.checkpoints.settings import MIB
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.checkpoints.store.retention import Quota, Share
from handrail.guard.checkpoints.store.shelf import size_of
from handrail.guard.regenerable import TOOL_FILES, TOOL_FOLDERS

IN_CASE = 256 * MIB
"""How much is copied before one call only in case it is needed."""

_MOST_IN_CASE = 500
"""How many large files are considered for such a copy."""
_UNSWEPT = (Kind.OUTPUT, Kind.CROWDED, Kind.NO_ROOM)
_LOSING_NOTHING = (Kind.REGENERABLE, Kind.GIT_STATE)


class Keeping:
    """For one call, inside a transaction and with the index up to date."""

    def __init__(self, archive: Archive, quota: Quota, deadline: float) -> None:
        self.unheld: set[str] = set()
        self.linked: list[tuple[str, State]] = []
        self.record: Record | None = None
        self._archive, self._tree, self._index, self._quota = archive, archive.tree, archive.index, quota
        self._deadline = deadline
        self._allowance = {Fate.TOUCHED: IN_CASE, Fate.REWRITTEN: archive.settings.max_store_bytes}

    def keep(self, stakes: Mapping[str, Fate], turn: int) -> None:
        unswept: dict[str, Fate] = {}
        for path, fate in stakes.items():
            if self._archive.coverage.lies_off_limits(path):
                self.unheld.add(path)
            elif not is_swept(self._archive, path):
                above = (self._index.entry(folder).state.kind for folder in ancestors(path))
                if fate is not Fate.UNLINKED or Kind.REGENERABLE not in above:
                    unswept[path] = fate
            else:
                for inner, state in self._index.unstored_within(path):
                    if state.kind in _UNSWEPT and (fate is not Fate.TOUCHED or inner == path):
                        unswept[inner] = fate
                    else:
                        self._set_aside(inner, state, fate)
        if unswept:
            self._list(unswept, turn)

    def top_up(self) -> bool:
        """Copy large files that a program might change unseen, smallest first. Returns whether none is left out."""
        shelf, total = self._archive.shelf, 0
        for path, state in (large := self._index.of_kind(Kind.UNHASHED, _MOST_IN_CASE)):
            # A log that grows would be copied anew for every call.
            if TOOL_FILES.match(name_of(path)):
                continue
            total += size_of(state)
            if not shelf.find(state):
                fits = self._quota.allows(total, Share.NEWLY_COVERED) and shelf.copied_bytes() < shelf.most_copied
                if not (fits and self._copy(path, state, Fate.TOUCHED)):
                    return False
        return len(large) < _MOST_IN_CASE and not any(self._index.of_kind(kind, 1) for kind in _UNSWEPT)

    def _list(self, stakes: Mapping[str, Fate], turn: int) -> None:
        scope = [path for path in stakes if not within_any(stakes, parent(path))]
        self.record = record = self._archive.ledger.add(Occasion.KEEP, authors=[turn], scope=scope)
        latest = 0
        for top in scope:
            for path, state, content, status in _walk(self._archive, top, self._deadline):
                fate = max(stakes[above] for above in (path, *ancestors(path)) if above in stakes)
                if state.kind is Kind.LINK:
                    self._archive.database.put(state.digest, self._archive.database.pack(content))
                self._index.log(record.id, Change(path, state, UNKNOWN), status and inode_in(stamp(status)))
                self._set_aside(path, state, fate)
                if status and status.st_mtime_ns <= time.time_ns():
                    latest = max(latest, status.st_mtime_ns)
        # These files are known by their status, which a write within the same tick could leave as it is.
        time.sleep(max(0, latest + TICK - time.time_ns()) / 1e9)

    def _set_aside(self, path: str, state: State, fate: Fate) -> None:
        file = self._tree.absolute(path)
        if state.kind is Kind.REPOSITORY:
            is_held = fate is not Fate.TOUCHED and self._link(file, state)
        elif state.kind is Kind.UNHASHED:
            is_held = (fate is Fate.UNLINKED and self._link(file, state)) or self._copy(path, state, fate)
        else:
            is_held = state.covered or state.kind in _LOSING_NOTHING or _is_empty_device(file, state)
        if not is_held:
            self.unheld.add(path)

    def _link(self, file: str, state: State) -> bool:
        if is_linked := self._archive.shelf.link(file, state):
            self.linked.append((file, state))
        return is_linked

    def _copy(self, path: str, state: State, fate: Fate) -> bool:
        if self._archive.shelf.is_copied(state):
            return True
        purpose = Fate.TOUCHED if fate is Fate.TOUCHED else Fate.REWRITTEN
        is_first_needed = purpose is Fate.REWRITTEN and self._allowance[purpose] == self._archive.shelf.most_copied
        if time.monotonic() > self._deadline or not (is_first_needed or size_of(state) <= self._allowance[purpose]):
            return False
        self._allowance[purpose] -= size_of(state)
        return self._archive.shelf.copy(self._tree.absolute(path), state)


def is_swept(archive: Archive, path: str) -> bool:
    """Whether sweeps visit the path, or would if it came to exist."""
    if path.startswith(OUTSIDE):
        return False
    states = (archive.index.entry(folder).state for folder in ancestors(path))
    return next((state.kind < Kind.UNKNOWN for state in states if state != ABSENT), True)


def finish_keep(archive: Archive, record: Record) -> None:
    """Look again, and leave in the checkpoint only what the call changed."""
    index, cutoff = archive.index, record.cutoff or 0
    before = {change.path: change.before for change in index.changes_of(record.id)}
    unknown = {path for path, state in before.items() if state == UNKNOWN}
    gone, released = dict(before), []
    for top in record.scope:
        for path, state, _, status in _walk(archive, top, float("inf"), skip=unknown):
            old = gone.pop(path, ABSENT)
            if state == old:
                index.unlog(record.id, path)
                released.append(old)
            else:
                is_late = status and not state.is_folder and cutoff < status.st_mtime_ns <= time.time_ns() + TICK
                index.log(record.id, Change(path, old, UNKNOWN if is_late else state))
    for path, old in gone.items():
        index.log(record.id, Change(path, old, ABSENT))
    archive.release(state for state in released if state.kind in SHELVED)


def made_by(archive: Archive, session: str, paths: Iterable[str]) -> set[str]:
    """Those of the paths that hold only what the conversation's calls made, and nobody has changed since."""
    made: dict[str, tuple[State, int]] = {}
    for turn in archive.ledger.turns():
        if turn.session == session and not (turn.origin or turn.is_timed):
            alone = (
                record for record in archive.ledger.authored_by(turn.id) if len(archive.ledger.authors(record.id)) == 1
            )
            work = work_of(archive, alone)
            for path, before, after in work.changes.values():
                earlier, began = made.pop(path, (ABSENT, turn.began))
                if before == earlier and after != ABSENT and path not in work.interleaved:
                    made[path] = after, began

    def is_made(path: str, state: State, status: os.stat_result | None) -> bool:
        if state.kind is Kind.REGENERABLE:
            return True
        if not (status and path in made) or state.kind is Kind.REPOSITORY:
            return False
        after, began = made[path]
        # What was moved here is new only by its name.
        is_new = (born(archive.tree.absolute(path)) or status.st_mtime_ns) >= began - TICK
        return is_new and archive.tree.observe(path, after)[0] == after

    return {
        top
        for top in paths
        if top in made and all(is_made(path, state, status) for path, state, _, status in _walk(archive, top))
    }


def _walk(
    archive: Archive, top: str, deadline: float = float("inf"), skip: Iterable[str] = ()
) -> Iterator[tuple[str, State, bytes, os.stat_result | None]]:
    """All that exists at and below the path, with no file read. What there is no time for is unknown."""
    tree, pending, room, skipped = archive.tree, [top], archive.settings.max_files, set(skip)
    while pending:
        path = pending.pop()
        if tree.absolute(path) == tree.workspace or (path.endswith(".lock") and "/.git/" in path):
            continue
        state, content, status = UNKNOWN, b"", None
        try:
            if (status := tree.status(path)) is None:
                continue
            if archive.coverage.is_off_limits(path):
                state = State(Kind.OFF_LIMITS)
            elif not is_folder(status):
                state, content = tree.read(path, status, hashed=False)
            elif is_git_folder(path) or (path != top and TOOL_FOLDERS.match(name_of(path))):
                kind = Kind.REPOSITORY if is_git_folder(path) else Kind.REGENERABLE
                state = State(kind, digest=identity(tree.absolute(path)))
            elif (
                path not in skipped and time.monotonic() < deadline and len(names := tree.names(path, room + 1)) <= room
            ):
                state, room = folder_state(status), room - len(names)
                pending += [f"{path}/{name}" for name in names]
        except OSError:
            state = State(Kind.UNREADABLE)
        yield path, state, content, status


def _is_empty_device(file: str, state: State) -> bool:
    """A pipe or a socket has no content to lose."""
    with suppress(OSError):
        return state.kind is Kind.SPECIAL and not (os.path.isdir(file) or os.lstat(file).st_size)
    return False
