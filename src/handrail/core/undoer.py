"""How another feature tells the person what changed, and lets them undo it from afar."""

from dataclasses import dataclass
from typing import Protocol

from handrail.core.calls import Session
from handrail.core.language import Text


@dataclass(frozen=True, slots=True)
class Changes:
    paths: tuple[str, ...] = ()
    checkpoint: str = ""
    """The start of the last turn that changed any."""


@dataclass(frozen=True, slots=True)
class UndoOffer:
    preview: Text
    fingerprint: str
    """Of what the preview shows. Empty if there is nothing to undo."""


class Undoer(Protocol):
    """Each method may raise `UserError`."""

    async def changes(self, session: Session) -> Changes:
        """By the conversation's turns since the person last wrote in it."""

    async def offer(self, session: Session, checkpoint: str) -> UndoOffer: ...

    async def confirm(self, session: Session, checkpoint: str, shown_as: str) -> Text:
        """Undo it, if that still has the fingerprint that it was shown with."""
