"""What the diagnostic tools answer."""

import json
from pathlib import Path

from handrail import __version__
from handrail.core.verdicts import Verdict
from handrail.decide.authorisation import explain
from handrail.decide.decider import Decided, Tally
from handrail.decide.failures import EXPLANATIONS
from handrail.decide.settings import DecideSettings

_ADVICE = {
    "allow": "This is advice, never a permission. A real call is checked again.",
    "ask": "It is uncertain: look further or ask the person.",
    "deny": "Do not go ahead on this basis.",
    "decided": "This is advice, never a permission.",
    "unavailable": "Use your own judgement, and ask the person before anything risky.",
}


def decision(decided: Decided) -> str:
    question, outcome, answer = decided.question, decided.outcome, decided.outcome.answer
    if question.channel == "authorize":
        reason = explain(decided).en
    else:
        reason = EXPLANATIONS[outcome.failure].en if outcome.failure else "the backend answered"
    return _json(
        channel=question.channel,
        primitive=question.primitive,
        verdict=decided.finding,
        reason=reason,
        backend=outcome.backend,
        model=outcome.model or None,
        cached=outcome.cached,
        ms=outcome.ms,
        probability=answer and answer.probability,
        confidence=answer and answer.confidence,
        **{"level" if question.primitive == "score" else "value": answer and answer.value},
        distribution=answer and answer.distribution,
        cuts=decided.cuts and decided.cuts._asdict(),
        advice=_ADVICE[decided.finding],
    )


def ruled_out(verdict: Verdict) -> str:
    """For an action that the guard's own rules stop, whatever a backend would say."""
    return _json(
        channel="authorize",
        primitive="rule",
        verdict=verdict.decision,
        reason=f"[{verdict.rule}] {verdict.reason.en}",
        backend="none",
        cached=False,
        ms=0,
        advice=_ADVICE[verdict.decision],
    )


def status(settings: DecideSettings, tally: Tally, ledger: Path) -> str:
    asked = tally.channels.total()
    return _json(
        version=__version__,
        backend=settings.backend,
        shadow=settings.shadow,
        reads={how: tally.reads[how] for how in ("code", "model", "fallback", "reused")},
        selectorMs=tally.selector_ms,
        decisions=tally.channels,
        cacheHits=tally.cache_hits,
        unavailable=tally.unavailable,
        failureRate=round(tally.unavailable / asked, 2) if asked else 0,
        tokens={"input": tally.input_tokens, "output": tally.output_tokens},
        gate={verdict: tally.gate[verdict] for verdict in ("allow", "ask", "deny")},
        remaining={
            "decisions": max(settings.max_decisions - tally.spent, 0),
            "gateChecks": max(settings.max_gate_checks - tally.spent_at_gate, 0),
        },
        ledger=str(ledger) if settings.ledger else "off",
    )


def _json(**fields: object) -> str:
    return json.dumps({name: value for name, value in fields.items() if value is not None}, ensure_ascii=False)
