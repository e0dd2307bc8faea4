"""The rules of `rules.toml`, and what it means for one to apply."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from handrail.core.effects import Delete, Effect, Target
from handrail.core.language import Text
from handrail.core.verdicts import Decision

Classification = Literal["catastrophic", "storage", "custom", "irreversible", "broad", "local"]


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    decision: Decision
    classification: Classification
    reason: Text
    """What the call would do to `{target}`."""
    advice: Text | None = None
    waivable: bool = True
    """Whether `/guard allow` can let it through."""


@dataclass(frozen=True, slots=True)
class Finding:
    """A rule that applies to one effect."""

    rule: Rule
    subject: Text | str
    effect: Effect | None = None
    backup: tuple[str, ...] = ()
    """What has to be copied before the call may run."""
    sealed: bool = False
    """It changes `sessions/` or `storages/`, which no code can let through."""


def _load() -> dict[str, Rule]:
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    rules = {}
    for name, row in data["rules"].items():
        advice = data["advice"][row["advice"]] if isinstance(row.get("advice"), str) else row.get("advice")
        rules[name] = Rule(name, **{**row, "reason": Text(**row["reason"]), "advice": advice and Text(**advice)})
    return rules


RULES = _load()

EXCEPTABLE = (
    *(rule.id for rule in RULES.values() if rule.classification in ("irreversible", "broad")),
    "unknown-action",
    "rename-many",
)
"""The rules to which a user's exception can apply."""

_TO_TRASH = Text("It would remove {target}, which stays in the trash.", "它会移除 {target}，该内容会保留在回收站中。")


def in_general(rule: str) -> Text | None:
    """What a built-in rule is about, with no target."""
    return RULES[rule].reason.format(target="…") if rule in RULES else None


def found(rule: str, subject: Target | Text | str, effect: Effect | None = None) -> Finding:
    applied = RULES[rule]
    if rule == "destructive-delete" and isinstance(effect, Delete) and effect.to_trash:
        applied = replace(applied, reason=_TO_TRASH)
    return Finding(applied, str(subject) if isinstance(subject, Target) else subject, effect)
