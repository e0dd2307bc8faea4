"""A ruling as the gate hears it: with what exactly the person would be saying yes to."""

import dataclasses

from handrail.core.calls import ToolCall
from handrail.core.effects import Read, changed_targets
from handrail.core.language import Text
from handrail.core.requests.terms import losses, whole_call
from handrail.core.verdicts import Subject, Verdict
from handrail.guard.judging.policy import Ruling
from handrail.guard.judging.rules import Finding

_ONE_AT_A_TIME = ("unknown-action", "circuit-breaker")
"""These exist to have the person look at each call."""


def verdict_of(call: ToolCall, ruling: Ruling) -> Verdict:
    if not ruling.stops:
        return ruling.verdict
    stopped = [finding.effect for finding in ruling.stops if finding.effect]
    # The ruling has worked out which files a search selects. The rest of that folder may change freely.
    named = (
        effect
        for effect in stopped
        if not (ruling.doomed and any(target.selection for target in changed_targets(effect)))
    )
    return dataclasses.replace(
        ruling.verdict,
        subjects=tuple(dict.fromkeys(_subject(call, finding) for finding in ruling.stops)),
        at_stake=tuple(dict.fromkeys([*ruling.doomed, *losses(named)])),
        can_wait=ruling.waivable,
        can_be_overruled=ruling.waivable,
    )


def _subject(call: ToolCall, finding: Finding) -> Subject:
    """A path is its own subject. Anything else can come by a pipe or a variable, so only the whole call names it."""
    rule, effect, words = finding.rule.id, finding.effect, Text.lines(finding.subject).en
    if effect is None or rule in _ONE_AT_A_TIME:
        return Subject(rule, words, is_known=False)
    if targets := (effect.target,) if isinstance(effect, Read) else changed_targets(effect):
        return Subject(rule, words, all(target.path and not target.spelling for target in targets))
    whole = whole_call(rule, call)
    return whole._replace(is_known=False) if effect.origin.script else whole
