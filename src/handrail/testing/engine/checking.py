"""A step's checks: binding each to what will be read, what may then be read, and the verdicts."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import JsonValue

from handrail.core.language import Text
from handrail.core.support.masking import MASK
from handrail.testing.assertions.expectations import Expectation, Observations
from handrail.testing.assertions.fitting import require_fitting
from handrail.testing.assertions.observations import STEP_ID, Reference
from handrail.testing.assertions.values import as_text
from handrail.testing.engine.arguments import Bind, Evidence, Read
from handrail.testing.engine.run import Run
from handrail.testing.errors import Refused
from handrail.testing.plan.checks import PlannedCheck
from handrail.testing.plan.quoting import currency_in, is_quoted
from handrail.testing.plan.rendering import rendered
from handrail.testing.secrets.vault import SECRET_KEY
from handrail.testing.store.results import Binding, Call, Check, InstanceResult, Step

_LONGEST_OPERAND = 2000
_DEEPEST_OPERAND = 100
_OF_AN_INSTANCE = re.compile(rf"c\d+(r\d+)?\.{STEP_ID}\.")

_FOREIGN = Text("{reference} belongs to another instance.", "{reference} 属于另一个实例。")
_UNOBSERVABLE = Text("A browser or a request cannot observe this: {subject}.", "无法通过浏览器或请求观测：{subject}。")
_INFERRED = Text("inferred from: {evidence}", "推断依据：{evidence}")
_CONTRARY = Text("The page or the reply shows that it did not happen.", "页面或响应表明它没有发生。")
_SHOWN = {True: Text("shown", "显示"), False: Text("not shown", "未显示")}
_PLACES = {
    "url": Text("the address", "页面地址"),
    "title": Text("the page's title", "页面标题"),
    "notice": Text("a notice", "提示消息"),
    "errors": Text("an error message", "错误提示"),
    "dialog": Text("the dialog", "对话框"),
    "": Text("the page", "页面"),
}


def expectation_of(
    check: PlannedCheck, bind: Bind, step: str, params: Mapping[str, str], reveal: Callable[[str], str]
) -> Expectation:
    """`check` has its row's values, and `reveal` fills in secrets and generated ones."""
    actual, *others = (Reference.parse(text, step) for text in (bind.actual, bind.expected_from) if text)
    inference: Any = ""
    if check.is_inferred:
        evidence = bind.evidence or Evidence()
        inference = "contrary" if evidence.disproves else "new" if check.comparator == "inferred" else "unchanged"
        changes = evidence.model_dump(exclude={"disproves"}) | {"compared_with": bind.expected_from}
        check = check.model_copy(update=changes)
    literal = as_text(check.expected)
    if re.fullmatch(r"\$\{today[+\d-]*\}", literal):
        check = check.model_copy(update={"read_as": "date"})
    is_text = is_quoted(check.quote, literal) or (inference and isinstance(check.expected, str))
    is_untyped = literal in params.values() or "${" in literal
    source: Any = "quoted" if is_text else "row" if is_untyped else "bare"
    if not check.unit and not is_text:
        check = check.model_copy(update={"unit": currency_in(check.quote, check.expected)})
    other = others[0] if others else None
    return Expectation(check.with_texts(reveal), actual, other, source, inference, bind.any_case, tuple(bind.asides))


@dataclass(slots=True)
class Checking:
    run: Run
    instance: InstanceResult
    step: Step
    observations: Observations
    reads: Mapping[tuple[str, str], Read]
    """How each of the instance's observations was made."""
    reveal: Callable[[str], str]
    timezone: str
    bound: dict[int, Expectation] = field(default_factory=dict)
    """By the check's number."""
    has_failed: bool = False
    """A required check was computed and did not hold. One that is only in doubt lets the instance go on."""

    @property
    def unbound(self) -> list[Check]:
        return [
            check
            for check in self.step.checks
            if check.binding is None and check.status == "NOT_RUN" and _planned(check).comparator != "unobservable"
        ]

    @property
    def holds(self) -> bool:
        return all(
            expectation.inference != "contrary" and expectation.compute(self.observations).status == "PASS"
            for expectation in self.bound.values()
        )

    def of(self, output: str) -> list[Expectation]:
        key = (self.step.id, output)
        return [
            expectation
            for expectation in self.bound.values()
            if any(each.key == key for each in expectation.references)
        ]

    def bind(self, call: Call | None, bind: Bind) -> Check:
        """A check that is given another instance's observation gets no binding, and is an ERROR."""
        check = self._open_check(bind)
        own = f"{self.instance.id}."
        bind = bind.model_copy(
            update={side: getattr(bind, side).removeprefix(own) for side in ("actual", "expected_from")}
        )
        if foreign := next(filter(_OF_AN_INSTANCE.match, (bind.actual, bind.expected_from)), None):
            check.status, check.reason = "ERROR", _FOREIGN.format(reference=foreign)
            self.has_failed |= check.required
            return check
        expectation = expectation_of(_planned(check), bind, self.step.id, self.instance.params, self.reveal)
        self._require_bindable(expectation := replace(expectation, timezone=self.timezone))
        self.bound[check.id], claim = expectation, expectation.claim
        check.binding = Binding(
            call=call.id if call else None,
            actual=str(expectation.actual),
            expected_from=str(expectation.other) if expectation.other else None,
            source="observation" if expectation.other else "row" if expectation.source == "row" else "text",
            expected=bind.evidence.expected if bind.evidence else _planned(check).expected,
            comparator=claim.comparator,
            plus=claim.plus,
            every=claim.every,
            tolerance=claim.tolerance or None,
            unit=_planned(check).unit or None,
        )
        return check

    def require_readable(self, read: Read) -> None:
        step = self.step
        if (step.id, read.output) in self.observations:
            raise Refused(f"{read.output} has been observed, and an observation is never replaced.")
        for (step_id, output), earlier in self.reads.items() if read.kind == "http" and step.checks else ():
            if step_id == step.id and earlier.request == read.request and not self._was_written_since(output):
                raise Refused(f"That was read as {output}, and is not read again for a better result. Use {output}.")
        for expectation in self.bound.values():
            if expectation.actual.key == (step.id, read.output):
                require_fitting(expectation, read)

    def require_complete(self) -> None:
        if unbound := self.unbound:
            raise Refused(f"Check {unbound[0].id} is not bound yet. Capture for it, or fail the step.")
        references = [reference for expectation in self.bound.values() for reference in expectation.references]
        if missing := [reference.output for reference in references if reference.key not in self.observations]:
            raise Refused(f"{missing[0]} has not been captured. Capture it, or fail the step.")

    def leave_open(self, checks: list[Check], reason: Text) -> None:
        """These can have no verdict."""
        for check in checks:
            self.bound.pop(check.id, None)
            check.status, check.reason = "INCONCLUSIVE", reason

    @property
    def undecided(self) -> list[Check]:
        return self.unbound + [
            check for check in self.step.checks if check.id in self.bound and not self._is_read(check)
        ]

    def evaluate(self, *, even_unobserved: bool) -> Iterator[Check]:
        """The checks in written order, each as it gets its verdict."""
        for check in self.step.checks:
            planned = _planned(check)
            if planned.comparator == "unobservable":
                self.leave_open([check], planned.doubt or _UNOBSERVABLE.format(subject=planned.subject))
            elif check.id in self.bound and (even_unobserved or self._is_read(check)):
                self._judge(check, self.bound[check.id])
            if check.status != "NOT_RUN":
                yield check

    def _is_read(self, check: Check) -> bool:
        return all(reference.key in self.observations for reference in self.bound[check.id].references)

    def _open_check(self, bind: Bind) -> Check:
        check = next((candidate for candidate in self.step.checks if candidate.id == bind.check), None)
        if check is None:
            raise Refused(f"The step {self.step.id} has no check {bind.check}.")
        planned, earlier = _planned(check), self.bound.get(check.id)
        if check.status != "NOT_RUN" or (earlier and earlier.actual.key in self.observations):
            raise Refused("That check has its value, and stays as it is.")
        if planned.comparator == "unobservable":
            raise Refused("That check cannot be observed, and takes no stand-in. Leave it, and finish the step.")
        if bind.evidence and not planned.is_inferred:
            raise Refused("That check was frozen with the plan. Leave `evidence` out, and only say where to read.")
        if planned.compared_with and not bind.expected_from:
            raise Refused(f"Give `expected_from`: the output that holds {planned.compared_with!r}.")
        if bind.expected_from and not (planned.compared_with or planned.is_inferred):
            raise Refused("That check states its value. Leave `expected_from` out.")
        return check

    def _require_bindable(self, expectation: Expectation) -> None:
        actual, other = expectation.actual, expectation.other
        if other and other.key == actual.key:
            raise Refused("The expected value cannot come from the observation under test.")
        for reference in expectation.references:
            if reference.step != self.step.id and reference.key not in self.observations:
                known = ", ".join(map(".".join, self.observations)) or "none"
                raise Refused(f"{reference.step}.{reference.output} was never observed. The outputs are: {known}.")
        require_fitting(expectation, read := self.reads.get(actual.key))
        claim = expectation.claim
        needs_a_look = expectation.is_negative or expectation.inference or claim.position or claim.is_about_presence
        if read and read.kind != "http" and needs_a_look and not claim.migrated:
            raise Refused("This check needs a capture of its own. Call test_capture with `check`.")
        if read and expectation.inference and (outcome := expectation.compute(self.observations)).status != "PASS":
            raise Refused(f"That evidence does not hold. {outcome.reason.en} Name what the reply does show.")

    def _was_written_since(self, output: str) -> bool:
        step = self.step
        call = self.observations[step.id, output].capture.call
        return any(operation.writes and operation.call > call for operation in step.operations)

    def _judge(self, check: Check, expectation: Expectation) -> None:
        observations = self.observations
        outcome = expectation.compute(observations)
        is_secret = any(SECRET_KEY.search(part) for reference in expectation.references for part in reference.path[-1:])
        check.status, check.reason = outcome.status, outcome.reason
        if expectation.inference:
            check.assertion = _INFERRED.format(evidence=self._evidence(expectation))
        if expectation.inference == "contrary":
            check.status, check.reason = (
                ("FAIL", _CONTRARY) if outcome.status == "PASS" else ("INCONCLUSIVE", outcome.reason)
            )
        self.has_failed |= check.required and check.status not in ("PASS", "INCONCLUSIVE")
        if (doubt := _planned(check).doubt) and check.status in ("PASS", "FAIL"):
            check.status, check.reason = "INCONCLUSIVE", doubt
        if self.run.settings.audit and check.status == "PASS":
            can_fail = expectation.can_fail(observations) and not self._is_one_reading(expectation)
            check.audit = "caught" if can_fail else "missed"
        check.actual, check.expected = (
            self._operand(operand, is_secret) for operand in (outcome.actual, outcome.expected)
        )
        if expectation.claim.is_about_presence and isinstance(outcome.actual, bool) and not expectation.claim.migrated:
            language = self.run.results.language
            check.actual, check.expected = (
                _SHOWN[bool(side)].of(language) for side in (outcome.actual, outcome.expected)
            )
        observed = [
            observations[reference.key] for reference in expectation.references if reference.key in observations
        ]
        check.evidence = [evidence for observation in observed for evidence in observation.capture.evidence]

    def _is_one_reading(self, expectation: Expectation) -> bool:
        """Both sides were read from the same place, and nothing was done in between."""
        if expectation.other is None or expectation.other.path != expectation.actual.path:
            return False
        first, second = sorted(
            (self.observations[reference.key].capture for reference in expectation.references),
            key=lambda capture: capture.id,
        )
        operations = (operation for step in self.instance.steps for operation in step.operations)
        is_same = (first.kind, first.source) == (second.kind, second.source)
        return is_same and not any(first.call < operation.call < second.call for operation in operations)

    def _evidence(self, expectation: Expectation) -> Text:
        read, claim = self.reads.get(expectation.actual.key), expectation.claim
        place = _PLACES.get(read.kind if read else "", _PLACES[""])
        if expectation.actual.path:
            place = Text.plain(".".join(expectation.actual.path))
        elif read and (target := read.target):
            said = target.name or target.text
            words = [target.role or target.css, f'"{said}"' if said and said != claim.expected else ""]
            place = Text.plain(" ".join(filter(None, words))) if any(words) else place
        english, chinese = (rendered(claim.model_copy(update={"subject": name})) for name in (place.en, place.zh))
        return Text(english.en, chinese.zh)

    def _operand(self, value: JsonValue, is_secret: bool) -> JsonValue:
        if is_secret and value and value is not True:
            return MASK
        value = self.run.vault.redact(value)  # Cutting first could leave half a secret.
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        is_small = len(text) <= _LONGEST_OPERAND and (text is value or sum(map(text.count, "[{")) <= _DEEPEST_OPERAND)
        return value if is_small else f"{text[:_LONGEST_OPERAND]}…"


def _planned(check: Check) -> PlannedCheck:
    assert check.planned
    return check.planned
