"""What a file holds now, and what it would hold after an undo."""

from contextlib import suppress
from typing import TYPE_CHECKING

from handrail.guard.checkpoints.model import Change, State

if TYPE_CHECKING:
    from handrail.guard.checkpoints.store.archive import Archive

LARGEST = 2**20
"""A file that is not in the database is read only to one byte past this."""

Contents = tuple[bytes | None, bytes | None]
"""None for what cannot be read."""


def contents(archive: "Archive", step: Change) -> Contents:
    now = _content(archive, step.before, archive.tree.absolute(step.path))
    return now, _content(archive, step.after, archive.shelf.find(step.after))


def _content(archive: "Archive", state: State, file: str | None) -> bytes | None:
    if state.has_content and (stored := archive.database.get(state.digest)) is not None:
        return stored
    if not state.is_file:
        return b""
    with suppress(OSError):
        if file:
            with open(file, "rb") as opened:
                return opened.read(LARGEST + 1)
    return None
