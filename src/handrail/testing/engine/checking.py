"""A step's checks: binding each to what will be read, what may then be read, and the verdicts."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from pydantic import JsonValue

from handrail.core.language import Text
from handrail.core.support.masking import MASK
from handrail.testing import tracing, wording
from handrail.testing.assertions import fitting
from handrail.testing.assertions.audit import can_fail
from handrail.testing.assertions.expectations import Expectation, Observations
from handrail.testing.assertions.observations import STEP_ID, Reference
from handrail.testing.engine.arguments import Bind, Read
from handrail.testing.engine.run import Run
from handrail.testing.errors import Refused
from handrail.testing.secrets.vault import SECRET_KEY
from handrail.testing.store.results import Binding, Call, Check, InstanceResult, Step

_LONGEST_OPERAND = 2000
_DEEPEST_OPERAND = 100
_OF_AN_INSTANCE = re.compile(rf"c\d+(r\d+)?\.{STEP_ID}\.")

_FOREIGN = Text("{reference} belongs to another instance.", "{reference} 属于另一个实例。")


@dataclass(slots=True)
class Checking:
    run: Run
    instance: InstanceResult
    step: Step
    observations: Observations
    reads: Mapping[tuple[str, str], Read]
    """How each of the instance's observations was made."""
    bound: dict[int, Expectation] = field(default_factory=dict)
    """By the check's number."""

    @property
    def has_unbound(self) -> bool:
        return any(check.binding is None and check.status == "NOT_RUN" for check in self.step.checks)

    @property
    def holds(self) -> bool:
        return all(expectation.compute(self.observations).status == "PASS" for expectation in self.bound.values())

    def of(self, output: str) -> list[Expectation]:
        key = (self.step.id, output)
        return [
            expectation
            for expectation in self.bound.values()
            if any(each.key == key for each in expectation.references)
        ]

    def bind(self, call: Call | None, bind: Bind) -> Check:
        """A check that is given another instance's observation gets no binding, and is an ERROR."""
        step = self.step
        check = next((candidate for candidate in step.checks if candidate.id == bind.check), None)
        if check is None or check.binding or check.status != "NOT_RUN":
            raise Refused("That check is bound, and stays as it is." if check else "The step has no such check.")
        own = f"{self.instance.id}."
        texts = [text.removeprefix(own) for text in (bind.actual, bind.expected_from) if text]
        if foreign := next(filter(_OF_AN_INSTANCE.match, texts), None):
            check.status, check.reason = "ERROR", _FOREIGN.format(reference=foreign)
            return check
        expectation = self._expectation(bind, check, [Reference.parse(text, step.id) for text in texts])
        self.bound[check.id] = expectation
        check.binding = Binding(
            call=call.id if call else None,
            actual=str(expectation.actual),
            expected_from=str(expectation.other) if expectation.other else None,
            unit=bind.unit or None,
            source="observation" if expectation.other else "row" if expectation.is_from_row else "text",
            **bind.model_dump(include={"comparator", "expected", "plus", "tolerance", "every"}),
        )
        return check

    def require_readable(self, read: Read) -> None:
        step = self.step
        if (step.id, read.output) in self.observations:
            raise Refused(f"{read.output} has been observed, and an observation is never replaced.")
        if read.kind != "http" and self.has_unbound and not self.of(read.output):
            raise Refused("Bind the step's checks first, each to the output that you will then capture.")
        for (step_id, output), earlier in self.reads.items():
            is_again = (
                step_id == step.id and earlier.model_copy(update={"output": read.output, "why": read.why}) == read
            )
            if step.checks and is_again and not self._was_written_since(output):
                raise Refused(f"That was read as {output}, and is not read again for a better result. Use {output}.")
        for number, expectation in self.bound.items():
            if expectation.actual.key == (step.id, read.output):
                fitting.require_well_formed(expectation.bind, expectation.actual, read)
                fitting.require_fitting(expectation.bind, self.run.vault.reveal(step.checks[number - 1].text), read)

    def require_complete(self) -> None:
        if self.has_unbound:
            unbound = next(check for check in self.step.checks if not check.binding)
            raise Refused(f"Check {unbound.id} is not bound yet.")
        references = [reference for expectation in self.bound.values() for reference in expectation.references]
        if missing := [reference.output for reference in references if reference.key not in self.observations]:
            raise Refused(f"{missing[0]} has not been captured. Capture it, or fail the step.")

    def evaluate(self, *, even_unobserved: bool) -> Iterator[Check]:
        """The bound checks in written order, each as it gets its verdict."""
        for check in self.step.checks:
            expectation = self.bound.get(check.id)
            if expectation and (
                even_unobserved or all(reference.key in self.observations for reference in expectation.references)
            ):
                self._judge(check, expectation)
                yield check

    def _expectation(self, bind: Bind, check: Check, references: list[Reference]) -> Expectation:
        if not bind.actual or (bind.expected_from and bind.expected is not None):
            raise Refused("Give `actual`, and exactly one of `expected` and `expected_from`.")
        reveal, (actual, *others) = self.run.vault.reveal, references
        if others and others[0].key == actual.key:
            raise Refused("The expected value cannot come from the observation under test.")
        for reference in references:
            if reference.step != self.step.id and reference.key not in self.observations:
                raise Refused(
                    f"{reference.step}.{reference.output} was never observed. Only the current step can capture."
                )
        if isinstance(bind.expected, str):
            bind = bind.model_copy(update={"expected": reveal(bind.expected)})
        literal, sentence, words = (
            tracing.as_text(bind.expected),
            reveal(check.text),
            reveal(self.run.words(self.instance)),
        )
        fitting.require_well_formed(bind, actual, read := self.reads.get(actual.key))
        tracing.require_faithful(bind, actual, sentence, words)
        if read:
            fitting.require_fitting(bind, sentence, read)
        is_quoted = any(form in words and form in sentence for form in wording.quoted_forms(literal))
        is_from_row = not others and literal in map(reveal, self.instance.params.values())
        return Expectation(bind, actual, others[0] if others else None, is_quoted, is_from_row)

    def _was_written_since(self, output: str) -> bool:
        step = self.step
        call = self.observations[step.id, output].capture.call
        return any(operation.writes and operation.call > call for operation in step.operations)

    def _judge(self, check: Check, expectation: Expectation) -> None:
        observations = self.observations
        outcome = expectation.compute(observations)
        is_secret = any(SECRET_KEY.search(part) for reference in expectation.references for part in reference.path[-1:])
        check.status, check.reason = outcome.status, outcome.reason
        if self.run.settings.audit and outcome.status == "PASS":
            check.audit = "caught" if can_fail(expectation, observations, outcome) else "missed"
        check.actual, check.expected = (
            self._operand(operand, is_secret) for operand in (outcome.actual, outcome.expected)
        )
        observed = [
            observations[reference.key] for reference in expectation.references if reference.key in observations
        ]
        check.evidence = [evidence for observation in observed for evidence in observation.capture.evidence]

    def _operand(self, value: JsonValue, is_secret: bool) -> JsonValue:
        if is_secret and value and value is not True:
            return MASK
        value = self.run.vault.redact(value)  # Cutting first could leave half a secret.
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        is_small = len(text) <= _LONGEST_OPERAND and (text is value or sum(map(text.count, "[{")) <= _DEEPEST_OPERAND)
        return value if is_small else f"{text[:_LONGEST_OPERAND]}…"
