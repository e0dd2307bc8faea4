"""What a feature says about a call."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from handrail.core.language import Text

Decision = Literal["pass", "ask", "deny"]

STRICTNESS: dict[Decision, int] = {"pass": 0, "ask": 1, "deny": 2}

_NOTHING = Text("", "")


class Subject(NamedTuple):
    """One rule, and one thing that it stops a call for."""

    rule: str
    target: str
    is_known: bool = True
    """It means the same in every call, so the person can allow it for a whole conversation."""


@dataclass(frozen=True, slots=True)
class Verdict:
    decision: Decision
    rule: str = ""
    reason: Text = _NOTHING
    """What the call would do, and to what."""
    advice: Text | None = None
    """A safer route, for the model."""
    subjects: tuple[Subject, ...] = ()
    """What a yes would be given to. With none, it is given to the reason, and only once."""
    at_stake: tuple[str, ...] = ()
    """With subjects, the paths that the call would destroy or replace. A yes is void once they have changed."""
    can_wait: bool = True
    """Off, an ask is answered while the call is held, or not at all."""
    can_be_overruled: bool = False
    """The person can let a denied call run all the same, although they are not asked."""
    is_waived: bool = False
    """It passes although its rule would have stopped it."""
    summary: Text | None = None
    """For the person, where the reason is worded for the model. It is stored, so it quotes no command."""


PASS = Verdict("pass")


def strictest(verdicts: Iterable[Verdict]) -> Verdict:
    """The first of the strictest."""
    return max(verdicts, key=lambda verdict: STRICTNESS[verdict.decision], default=PASS)
