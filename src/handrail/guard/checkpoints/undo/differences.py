"""What an undo would change inside each file."""

import difflib
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from handrail.core.support.decoding import decode
from handrail.guard.checkpoints.model import Change, State

if TYPE_CHECKING:
    from handrail.guard.checkpoints.store.archive import Archive

_LARGEST = 512 * 1024
_MOST_CHANGED_LINES = 2000
_MOST_SHOWN_LINES = 400
_CONTEXT = 3


def difference(archive: "Archive", step: Change) -> list[str] | None:
    """The lines of a unified diff, from what is there now. None for content that is large or not text."""
    now = _content(archive, step.before, archive.tree.absolute(step.path))
    before, after = _lines(now), _lines(_content(archive, step.after, archive.shelf.find(step.after)))
    if before is None or after is None:
        return None
    # Comparing can take quadratic time, so only the part that differs is compared, and only if it is small.
    start, end = _shared(before, after), _shared(before[::-1], after[::-1])
    end = min(end, min(len(before), len(after)) - start)
    before, after = (lines[max(start - _CONTEXT, 0) : len(lines) - max(end - _CONTEXT, 0)] for lines in (before, after))
    if min(len(before), len(after)) > _MOST_CHANGED_LINES:
        return None
    hunks = islice(difflib.unified_diff(before, after, n=_CONTEXT, lineterm=""), 3, None)
    lines = ["…" if line.startswith("@@") else line for line in islice(hunks, _MOST_SHOWN_LINES + 1)]
    return lines if len(lines) <= _MOST_SHOWN_LINES else [*lines[:-1], "…"]


def _content(archive: "Archive", state: State, file: str | None) -> bytes | None:
    if state.has_content and (stored := archive.database.get(state.digest)) is not None:
        return stored
    if not state.is_file:
        return b""
    with suppress(OSError):
        if file:
            with open(file, "rb") as opened:
                return opened.read(_LARGEST + 1)
    return None


def _lines(content: bytes | None) -> list[str] | None:
    decoded = decode(content) if content is not None and len(content) <= _LARGEST else None
    return decoded[0].splitlines() if decoded else None


def _shared(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((position for position, (left, right) in pairs if left != right), min(len(old), len(new)))
