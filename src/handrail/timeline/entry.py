"""One line of a conversation's timeline."""

from dataclasses import dataclass
from typing import Literal

from handrail.core.language import Text

Kind = Literal[
    "stopped", "waiting", "rejected", "approved", "allowed", "authorised", "cancelled", "noted", "passed", "unpassed"
]


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    time: float
    kind: Kind
    tool: str
    rule: str
    reason: Text | None
    subject: str
    link: str = ""
    """The address of a test run's report, relative to the page."""
