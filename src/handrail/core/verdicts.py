"""What a feature says about a call."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from handrail.core.language import Text

Decision = Literal["pass", "ask", "deny"]

STRICTNESS: dict[Decision, int] = {"pass": 0, "ask": 1, "deny": 2}

_NOTHING = Text("", "")


@dataclass(frozen=True, slots=True)
class Verdict:
    decision: Decision
    rule: str = ""
    reason: Text = _NOTHING
    """What the call would do, and to what."""
    advice: Text | None = None
    """A safer route, for the model."""
    way_through: Text | None = None
    """How the person can let the call run, when it is denied or the host cannot ask them."""
    is_waived: bool = False
    """It passes although its rule would have stopped it."""


PASS = Verdict("pass")


def strictest(verdicts: Iterable[Verdict]) -> Verdict:
    """The first of the strictest."""
    return max(verdicts, key=lambda verdict: STRICTNESS[verdict.decision], default=PASS)
