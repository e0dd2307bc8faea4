"""Did the person ask for this? The answer takes the place of the guard's question to them."""

import dataclasses
import hashlib
from typing import Literal

from cachetools import LRUCache

from handrail.core.authoriser import Risk
from handrail.core.calls import ToolCall
from handrail.core.events import CallSettled
from handrail.core.language import Text
from handrail.core.modes import Conversations, Transcript
from handrail.core.verdicts import PASS, Decision, Verdict
from handrail.decide.decider import FINDINGS, Decided, Decider
from handrail.decide.failures import EXPLANATIONS, Unanswered
from handrail.decide.ledger import Hashed, Ledger
from handrail.decide.payload import action_of, build_payload
from handrail.decide.questions import Question
from handrail.decide.settings import DecideSettings
from handrail.decide.transport import Outcome

_REMEMBERED_DENIALS = 1000
_DECISIONS: dict[str, Decision] = {finding: decision for decision, finding in FINDINGS.items()}
_REASONS: dict[Decision, Text] = {
    "pass": Text(
        "Decision mode found that the person asked for it (p = {p}).", "决策模式判断用户要求过此操作（p = {p}）。"
    ),
    "ask": Text(
        "Decision mode is not sure that the person asked for it (p = {p}).",
        "决策模式不能确定用户是否要求过此操作（p = {p}）。",
    ),
    "deny": Text(
        "Decision mode found that the person did not ask for it (p = {p}).",
        "决策模式判断用户没有要求此操作（p = {p}）。",
    ),
}
_MAY_NOT_ALLOW = Text(
    "It seems that the person asked for it (p = {p}), but this backend may not allow calls ({backend}MayAllow).",
    "用户似乎要求过此操作（p = {p}），但该后端无权放行（{backend}MayAllow）。",
)
_UNCHECKED = Text(
    "Decision mode could not check whether the person asked for it: {why}.",
    "决策模式无法判断用户是否要求过此操作：{why}。",
)
_ADD_A_KEY = Text(
    'Save a key on the TypeSafe card in Settings, Models, or set "backend": "model" in jev.config.json.',
    '请在“设置 → 模型”的 TypeSafe 卡片中保存密钥，或在 jev.config.json 中设置 "backend": "model"。',
)
_VOID = Verdict(
    "deny",
    "authorisation-void",
    Text("The conversation changed after this call was authorised.", "此调用获得授权之后，对话发生了变化。"),
    Text("read the person's newest message first.", "请先阅读用户的最新消息。"),
)


def explain(decided: Decided) -> Text:
    """Why the authorisation question ended as it did."""
    outcome = decided.outcome
    if outcome.answer is None or decided.cuts is None:
        return _UNCHECKED.format(why=EXPLANATIONS[outcome.failure or "bad-answer"])
    p, decision = outcome.answer.probability, _DECISIONS[decided.finding]
    reason = _REASONS[decision] if decision == decided.cuts.decide(p) else _MAY_NOT_ALLOW
    return reason.format(p=p, backend=outcome.backend)


def unchecked(outcome: Outcome) -> Decided:
    return Decided(Question.of("authorize"), outcome, "unavailable", None)


class Authorisation:
    def __init__(self, conversations: Conversations, decider: Decider, ledger: Ledger) -> None:
        self._conversations = conversations
        self._decider = decider
        self._ledger = ledger
        self._allowed: dict[tuple[str, str], tuple[ToolCall, Transcript]] = {}
        """Calls in flight, with what their allow rests on."""
        self._checked: set[tuple[str, str]] = set()
        self._denied = LRUCache[str, None](_REMEMBERED_DENIALS)
        """Actions that the person may yet let through with a code."""

    async def consult(
        self, settings: DecideSettings, call: ToolCall, risk: Risk | None, seconds: float, target: str | None = None
    ) -> tuple[Decided, Transcript]:
        """`target` is given only by the diagnostic tools, whose questions are no gate checks."""
        transcript = await self._conversations.transcript(call.session)
        try:
            state = build_payload(call, risk, transcript, target or "")
        except Unanswered as failure:
            return unchecked(Outcome(settings.backend, failure=failure.cause)), transcript
        question, at_gate = Question.of("authorize"), target is None
        decided = await self._decider.decide(settings, call.session, question, state, seconds, at_gate=at_gate)
        if decided.outcome.answer and await self._conversations.transcript(call.session) != transcript:
            return unchecked(dataclasses.replace(decided.outcome, answer=None, failure="changed")), transcript
        return decided, transcript

    def expect(self, call: ToolCall) -> None:
        """Record what the person makes of this call, if they are asked."""
        self._checked.add(_identity(call))

    async def check(self, settings: DecideSettings, call: ToolCall, risk: Risk) -> Verdict:
        decided, transcript = await self.consult(settings, call, risk, settings.gate_timeout_ms / 1000)
        verdict = self.conclude(settings, call, risk, decided)
        if verdict.decision == "pass" and not settings.shadow:
            self._allowed[_identity(call)] = call, transcript
        return verdict

    def conclude(self, settings: DecideSettings, call: ToolCall, risk: Risk, decided: Decided) -> Verdict:
        outcome, reason, tally = decided.outcome, explain(decided), self._decider.tally(call.session)
        decision = _DECISIONS.get(decided.finding) or ("deny" if settings.on_gate_failure == "deny" else "ask")
        if outcome.failure == "no-key" and "no-key" not in tally.told and not settings.shadow:
            tally.told.add("no-key")
            reason = Text.lines(reason, _ADD_A_KEY, separator=" ")
        self._denied.pop(_digest(call), None)
        if decision != "pass" and not settings.shadow:
            self._denied[_digest(call)] = None
        self._record(
            settings,
            call,
            decision,
            risk=risk.level,
            code="backend_unavailable" if outcome.failure else f"authorization_{decided.finding}",
            cause=outcome.failure,
            backend=outcome.backend,
            model=outcome.model or None,
            probability=outcome.answer and outcome.answer.probability,
            ms=outcome.ms,
            reason=Hashed(reason.en),
            shadow=settings.shadow or None,
        )
        return Verdict(decision, reason=reason)

    def witness(self, settings: DecideSettings, call: ToolCall) -> None:
        self._record(settings, call, "deny", risk=3, code="hard_rule")

    async def confirm(self, call: ToolCall) -> Verdict:
        """A checkpoint or another feature's prompt may have come between the allow and the call."""
        if not (allowed := self._allowed.pop(_identity(call), None)):
            return PASS
        return PASS if allowed == (call, await self._conversations.transcript(call.session)) else _VOID

    def settle(self, settings: DecideSettings, event: CallSettled) -> None:
        call, ran = event.call, event.outcome in ("ran", "failed")
        was_checked = _identity(call) in self._checked
        if not (was_checked or (self._denied and event.verdict.rule)):
            return
        self._checked.discard(_identity(call))
        self._allowed.pop(_identity(call), None)
        choice: Literal["approved", "rejected", "overrode"] | None = None
        if was_checked and event.verdict.decision == "ask" and (ran or event.outcome == "rejected"):
            choice = "approved" if ran else "rejected"
        elif ran and not was_checked and _digest(call) in self._denied:
            choice = "overrode"
        if choice and ran:
            self._denied.pop(_digest(call), None)
        if choice:
            self._ledger.record(settings, "choice", call.session, choice=choice, action=Hashed(action_of(call)))

    def _record(self, settings: DecideSettings, call: ToolCall, decision: Decision, **fields: object) -> None:
        self._decider.tally(call.session).gate[FINDINGS[decision]] += 1
        action = Hashed(action_of(call))
        self._ledger.record(
            settings, "gate", call.session, tool=call.tool, verdict=FINDINGS[decision], action=action, **fields
        )


def _identity(call: ToolCall) -> tuple[str, str]:
    return call.session.id, call.id


def _digest(call: ToolCall) -> str:
    return hashlib.sha256(f"{call.session.conversation} {action_of(call)}".encode(errors="replace")).hexdigest()
