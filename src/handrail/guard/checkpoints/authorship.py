"""What a turn's calls changed, told apart from what others changed meanwhile."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from handrail.guard.checkpoints.model import (
    ABSENT,
    GIT,
    ROOT,
    Change,
    Kind,
    Occasion,
    Record,
    State,
    Turn,
    name_of,
)
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.regenerable import TOOL_FILES

_TRIVIAL = (Kind.ABSENT, Kind.REGENERABLE)


@dataclass
class Work:
    changes: dict[str, Change] = field(default_factory=dict)
    """For each path, from before the calls to after them, or from the last version that someone else saved."""
    git: dict[str, list[Change]] = field(default_factory=dict)
    """For each repository, the states that the calls took it through."""
    interleaved: set[str] = field(default_factory=set)
    """The paths that someone else changed between two of the calls."""
    named: set[str] = field(default_factory=set)
    inodes: set[bytes | None] = field(default_factory=set)
    """The inodes of the files that were there before. A file that was moved is recognised by its inode."""
    outside_scope: set[str] = field(default_factory=set)
    """The paths that the calls changed too, and that are left out here."""


def work_of(archive: Archive, records: Iterable[Record]) -> Work:
    work = Work()
    for record in records:
        for _, change, inode in archive.index.logged([record.id]):
            path = change.path
            if path.startswith(GIT):
                work.git.setdefault(path, []).append(change)
                continue
            work.inodes.add(inode)
            if record.scope != [ROOT] and record.occasion is not Occasion.SAVE:
                work.named.add(path)
            earlier, work.changes[path] = work.changes.get(path), change
            if earlier and _continues(earlier.after, change.before):
                work.changes[path] = change._replace(before=earlier.before)
            elif earlier:
                work.interleaved.add(path)
    # A path that is unknown at both ends compares equal, but it was touched in between, so it stays.
    work.changes = {
        path: change
        for path, change in work.changes.items()
        if change.before != change.after or change.after.kind is Kind.UNKNOWN
    }
    return work


def changed_by_others(archive: Archive, turn: Turn, *, from_before: bool = False) -> Counter[str]:
    """How often each path changed during the turn while none of its calls ran."""
    records = (record.id for record in archive.ledger.by_others_during(turn) if from_before or record.id != turn.id)
    changes = (row.change for row in archive.index.logged(records))
    return Counter(change.path for change in changes if not (_is_trivial(change) or change.path.startswith(GIT)))


def count_changes(archive: Archive, turn: Turn) -> int:
    """Caches do not count, nor a file such as a server's log, which no call named and which changes by itself."""
    if turn.changed is not None:
        return turn.changed
    work = work_of(archive, archive.ledger.authored_by(turn.id))
    others = changed_by_others(archive, turn, from_before=True) if work.changes else Counter()

    def is_noise(change: Change) -> bool:
        is_restless = others[change.path] > (0 if TOOL_FILES.match(name_of(change.path)) else 1)
        return is_restless and change.path not in work.named and change.after != ABSENT

    repositories = sum(states[0].before != states[-1].after for states in work.git.values())
    return repositories + sum(not (_is_trivial(change) or is_noise(change)) for change in work.changes.values())


def _is_trivial(change: Change) -> bool:
    return change.before.kind in _TRIVIAL and change.after.kind in _TRIVIAL


def _continues(after: State, before: State) -> bool:
    """A file that one checkpoint hashed and the next did not cannot be compared, and is taken for the same."""
    return after.likeness == before.likeness or {after.kind, before.kind} == {Kind.FILE, Kind.UNHASHED}
