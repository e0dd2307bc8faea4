"""What a call comes to, worked out at the gate so that the person approves what then happens."""

from collections.abc import Callable
from dataclasses import dataclass

from handrail.core.feature import Output
from handrail.core.language import Text
from handrail.core.support.jsonl import Record
from handrail.desktop.screen import Stop

Result = Record | Output | str


@dataclass(frozen=True, slots=True)
class Plan:
    run: Callable[[Stop], Result]
    """Blocks, and is told whether the call has been cancelled."""
    question: Text | None = None
    """What the person must approve first."""
    rule: str = ""
    """Names the reason for the question. The verdict's rule is `desktop-` and this."""


def quoted(words: str, limit: int = 200) -> str:
    """A model's or a window's words on one line, where they cannot pass for Handrail's own."""
    shown = "".join(
        character if character.isprintable() else ascii(character)[1:-1]
        for character in words[:limit].replace('"', '\\"')
    )
    return f'"{shown}"…' if len(words) > limit else f'"{shown}"'
